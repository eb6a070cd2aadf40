/* SPDX-License-Identifier: 0BSD */
/* memprof_record_event for Cortex-M3 and later. It takes the steps of events.c's put_quickly, in
   two thirds of the instructions. */
#include "arch/assembly.h"

#ifdef MEMPROF_HAS_QUICK_HEAP
#include "thumb2.inc"

#include "offsets.inc"

/* Whether the key in r2 and r3 is in the slot r0. */
        .macro compare_slot
        add     r1, r10, r0, lsl #3
        ldrd    r5, r6, [r1]
        cmp     r5, r2
        it      eq
        cmpeq   r6, r3
        .endm

/* Calls C under the lock, with the place to write in r1. */
        .macro encode function, argument
        mov     r10, r0
        mov     r0, r1
        mov     r1, \argument
        bl      \function
        mov     r1, r0
        mov     r0, r10
        .endm

        .macro keep_only_call
        str     r4, [sp]
        pop     {r3-r11, lr}
        push    {r3, lr}
        .endm

        .section .text.memprof_record_event, "ax", %progbits
        .align  1

/* The call stays in r4. Its frames' slots are found with interrupts on, from the innermost, and lr
   goes down through its room for them. r7 is the next frame, and r8 the level of the last. */
label memprof_record_event
        push    {r3-r11, lr}
        mov     r4, r0
        ldrd    r5, r7, [r0, #AT(allocator_call, context)]  /* and the top */
        ldr     r1, [r5, #AT(context, overflow)]
        ldrh    r8, [r5, #AT(context, tag_depth)]
        cmp     r8, #0
        bne     .Lby_job
        cmp     r1, r7
        beq     .Lby_job
        ldr     r0, =memprof_stream + AT(stream, definitions)
        ldm     r0, {r9-r11}  /* and the keys and their mask */
        add     ip, r4, #AT(allocator_call, slots)
        add     lr, ip, #MOST_QUICK_KEYS
        ldr     r2, [r4, #AT(allocator_call, caller)]
        movs    r3, #MEMPROF_KEY_RETURN
        ldr     r7, [r7, #AT(frame, previous)]
.Lfind_key:
        adds    r0, r2, r3
        and     r0, r11, r0, lsr #2
        compare_slot
        bne     .Lother_slot
.Lfound:
        strb    r0, [lr, #-1]!
        cbz     r7, .Loutermost
        ldm     r7, {r0-r3, r5-r7}
        subs    r0, r5
        cmp     r0, r8
        bcc     .Lby_job  /* a jump has left it */
        mov     r8, r0
        cbnz    r1, .Lhas_mark
.Lis_new:
        cmp     lr, ip
        bne     .Lfind_key
.Lby_job:
        mov     r0, r4
        pop     {r3-r11, lr}
        b       memprof_record_event_by_job

.Lother_slot:
        eor     r0, #1
        compare_slot
        beq     .Lfound
        and     r9, #1
        eor     r9, r0
        add     ip, #MOST_QUICK_KEYS
1:      cmp     lr, ip
        beq     .Ldefine
        ldrb    r0, [lr], #1
        cmp     r0, r9
        bne     1b
        b       .Lby_job  /* the event needs what is in that slot */

.Loutermost:
        ldr     r5, =memprof_stream
        ldr     r1, [r5, #AT(stream, epoch)]
        movs    r6, #0
        b       .Lis_known
.Lhas_mark:
        ldr     r5, =memprof_stream
        ldr     r6, [r5, #AT(stream, epoch)]
        subs    r6, r1, r6
        cmp     r6, #EPOCH_SPAN
        bcs     .Lis_new
/* From here, r5 is the stream, r6 the depth, r7 the next slot, r8 the mark and r11 the top. */
.Lis_known:
        mov     r7, lr
        mov     r8, r1
        ldrd    r0, r11, [r4, #AT(allocator_call, context)]
        ldrh    r0, [r0, #AT(context, index)]
        ldrb    r1, [r4, #AT(allocator_call, heap)]
        orr     r10, r0, r1, lsl #16
        bl      memprof_lock
        ldm     r5, {r1-r3, ip, lr}
        cmp     r1, r2
        bcs     .Lprepare
        cmp     lr, r9
        ldr     r9, [r4, #AT(allocator_call, address)]
        itt     eq
        cmpeq   r3, r10
        cmpeq   ip, r9, lsr #16
        bne     .Lprepare
        cmp     r6, #MEMPROF_MIRRORED_FEW_KEYS
        bcs     .Lgreat_depth
        adds    r6, #MEMPROF_MIRRORED_KEEP_FEW
        strb    r6, [r1], #1
.Lcopy_slots:
        add     r3, r4, #AT(allocator_call, slots) + MOST_QUICK_KEYS
        subs    r6, r3, r7
1:      ldrb    r2, [r7], #1
        strb    r2, [r1], #1
        cmp     r7, r3
        bne     1b
        ldr     r7, =memprof_state
        ldrb    r3, [r4, #AT(allocator_call, event)]
        cmp     r3, #MEMPROF_MIRRORED_ALLOCATE
        bne     .Lput_address
        ldrd    r2, r3, [r4]  /* the block and the size */
        cbnz    r2, .Lhas_block
.Lclose:
        ldr     ip, [r4, #AT(allocator_call, context)]
        ldr     lr, [r4, #AT(allocator_call, outer)]
        str     lr, [ip, #AT(context, open_call)]
        str     r2, [r7, #AT(state, wrapper_stack_pointer)]
        str     r2, [r4, #AT(allocator_call, handle)]
        lsrs    r2, r3, #8
        adds    r2, #MEMPROF_MIRRORED_SMALL
        strb    r2, [r1], #1
.Lput_address:
        strb    r3, [r1], #3
        strb    r9, [r1, #-2]
        lsr     r2, r9, #8
        strb    r2, [r1, #-1]
        str     r1, [r5]
        ldrd    r2, r3, [r5, #AT(stream, start)]  /* and the count */
        subs    r1, r2
        str     r1, [r3]
        bl      memprof_unlock
        subs    r6, #1
        beq     2f
1:      ldr     r11, [r11, #AT(frame, previous)]
        add     r0, r8, r6
        str     r0, [r11, #AT(frame, path)]
        subs    r6, #1
        bne     1b
2:      mov     r0, r9
        ldrb    r1, [r7, #AT(state, is_due)]
        cbnz    r1, 3f
        pop     {r3-r11, pc}
3:      pop     {r3-r11, lr}
        movs    r1, #MEMPROF_RUNNING
        b       memprof_send

.Lhas_block:
        encode  memprof_encode_block, r4
        movs    r2, #0
        ldr     r3, [r4, #AT(allocator_call, size)]
        b       .Lclose
.Lgreat_depth:
        encode  memprof_encode_great_depth, r6
        b       .Lcopy_slots

/* These two call C with little on the stack, and then start again. */
.Ldefine:
        mov     r0, r2
        mov     r1, r3
        mov     r2, r9
        keep_only_call
        bl      memprof_define_key
        b       1f
.Lprepare:
        bl      memprof_unlock
        mov     r0, r4
        keep_only_call
        bl      memprof_prepare_event
1:      cmp     r0, #0
        pop     {r0, lr}
        bne     memprof_record_event
        b       memprof_record_event_by_job
        .ltorg
#endif
