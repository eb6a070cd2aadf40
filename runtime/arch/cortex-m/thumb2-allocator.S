/* SPDX-License-Identifier: 0BSD */
/* The usual case of memprof_open_call for Cortex-M3 and later: a task calls the C library's
   allocator, from a live frame and from inside no other. allocator.c does all the rest. */
#include "arch/assembly.h"

#ifdef MEMPROF_HAS_QUICK_HEAP
#include "thumb2.inc"

#include "offsets.inc"

        .section .text.memprof_open_call_quickly, "ax", %progbits
        .align  2

label memprof_open_call
        .weak   memprof_open_call  /* the guard and several cores have their own */
        mrs     r2, ipsr
        orrs    r2, r1
        bne     3f
        push    {r4-r7, lr}
        ldrd    r3, lr, 2f
        ldr     r6, [r3]
        ldrd    r7, r5, [r6, #AT(frame, previous)]  /* and the context */
        cbz     r7, 1f
        ldr     r2, [lr, #AT(state, outside_handlers)]
        ldrd    ip, r3, [r5, #AT(context, open_call)]  /* and its first record */
        subs    r2, r5
        orrs    r2, ip
        bne     1f
        cbz     r3, 1f
        ldr     r2, [r3, #AT(allocator_call, handle)]
        cbnz    r2, 1f
        ldr     r4, [r7]
        ldrd    r7, r2, [r7, #AT(frame, function)]  /* and the limit */
        subs    r4, r2
        adds    r4, #MEMPROF_TRAMPOLINE_STACK_BYTES
        ldr     r2, [r0]
        bic     r1, r2, #OPERATION_MASK
        cmp     r4, r1
        bcc     1f
        subs    r2, r1
        mov     r4, r0
        str     r3, [r0]
        add     r0, r3, #AT(allocator_call, stack_pointer)
        stm     r0, {r1, r2, r4-r7, ip}
        str     r3, [r5, #AT(context, open_call)]
        add     r1, sp, #20
        str     r1, [lr, #AT(state, wrapper_stack_pointer)]
        mov     r0, r3
        pop     {r4-r7, pc}
1:      pop     {r4-r7, lr}
        movs    r1, #0
3:      b       memprof_open_call_alone
        .align  2
2:      .word   __memprof_top_v2, memprof_state
#endif
