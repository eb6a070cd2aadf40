/* SPDX-License-Identifier: 0BSD */
/* The fast paths of mode=profile, for Cortex-M3 and later. compact.h has
   their calling convention; whatever they cannot do, frames.h's C does whole. */
#if defined __thumb2__
#include "thumb2.inc"

/* An arc's first chance of an earlier place. The others come every 256 calls. */
#define CALLS_BEFORE_MOVE 32

/* Starts the search for the arc (r3, lr), or for a tail call (r3, lr, r4), as arcs.c does. Leaves
   the first place in r0, its position in ip and the top's address in r5. */
        .macro first_place is_tail=0
        ldr     r0, =memprof_layout + MEMPROF_LAYOUT_PROBE_AT
        ldm     r0, {r0, r1, r5}
        .if     \is_tail
        bic     ip, r1, r3
        .else
        and     ip, r1, r3
        .endif
        add     r0, r0, ip, lsl #2
        .endm

/* The next two compare the place's key, and a borrow makes each comparison fail as well. No key is
   one more than a probe's: a call takes four bytes, and a function's callers agree in bit 0. */

/* Leaves the new countdown in r6 and the place's caller in r2. Goes on with the search if it is
   another callee's, or if the count would wrap. A match also proves that RAM is set up. */
        .macro match_callee
1:      ldrex   r6, [r0, #MEMPROF_ARC_COUNTDOWN_AT] /* first: an interrupt may evict the arc */
        ldrd    r2, r1, [r0]
        subs    r6, #1
        sbcs    r1, lr
        bne     3f
        .endm

/* Takes a carry that says that the stack is no deeper than before. Counts the call, and leaves 0 in
   r2. Goes to 2 for another caller or a deeper stack, and to the slow path after an interrupt. */
        .macro count
        sbcs    r2, r3
        bne     2f
        strex   r2, r6, [r0, #MEMPROF_ARC_COUNTDOWN_AT]
        cbnz    r2, 5f
        .endm

        .macro leave_if_only_deeper
2:      adds    r2, #1
        beq     5f
        .endm

        .macro check_stack
        ldr     r1, [r5]
        ldr     r1, [r1, #MEMPROF_FRAME_LIMIT_AT]
        cmn     sp, r1
        .endm

/* Goes to the next place of the search, with the low byte of its countdown in r2; or to 4, if there
   is none. */
        .macro step_on is_tail=0
3:      ldr     r0, =memprof_layout + MEMPROF_LAYOUT_PROBE_AT
        ldm     r0, {r0, r1}
        .if     \is_tail
        eor     r2, lr, r4
        ands    r2, r1
        .else
        and     r2, lr, r1
        .endif
        orr     r2, #MEMPROF_ARC_STEP_BITS
        adds    ip, ip, r2
        and     r1, ip
        add     r0, r0, r1, lsl #2
        bcs     4f
        ldrb    r2, [r0, #MEMPROF_ARC_COUNTDOWN_LOW_AT]
        .endm

/* The rest of the search, out of line. It ends at the slow path. */
        .macro find_next_arc is_tail=0, keeps_position=0
        step_on \is_tail
        .if     \keeps_position
        str     ip, [sp, #12]
        .endif
        cmp     r2, #255 - CALLS_BEFORE_MOVE
        bne     1b
        ldr     r2, [r0]        /* now and then, the slow path moves it to an earlier place */
        cmp     r2, r3
        bne     1b
        cmp     ip, #0          /* from the second, only if it has more calls than the first */
        blt     5f
        ldr     r2, [r0, #MEMPROF_ARC_COUNTDOWN_AT]
        cmp     r2, r6
        bhi     1b
        b       5f
4:      mov     r6, r3
        mov     r0, r3
        mov     r1, lr
        .if     \is_tail
        mov     r2, r4
        .else
        movs    r2, #0
        .endif
        bl      memprof_admit_arc
        mov     r3, r6
        ldr     lr, [sp, #MEMPROF_TRAMPOLINE_STACK_BYTES - 4]
        cmp     r0, #0
        bne     1b              /* if that fails too, any ip ends the search soon */
5:
        .endm

/* All are in one section, to share their literals. */
function open
        push    {SAVED, lr}
        first_place
        match_callee
        ldr     r4, [r5]
        ldrd    r1, ip, [r4, #MEMPROF_FRAME_LIMIT_AT]
        adds    r1, sp, r1
        count
        str     ip, [r5]
        stm     r4, {r1, r2, r3, lr}
        pop     {r0, r1, r2, r3, r6, pc}    /* r5 is a result, so its old value goes to r3 */
        leave_if_only_deeper
/* The position is that of the first place, or else it has been kept where r5 was saved. */
        ldr     r1, =memprof_layout + MEMPROF_LAYOUT_PROBE_AT
        ldm     r1, {r1, r2}
        and     ip, r2, r3
        add     r1, r1, ip, lsl #2
        cmp     r1, r0
        it      ne
        ldrne   ip, [sp, #12]
        find_next_arc keeps_position=1
label memprof_slow_open
        open_slowly
        mov     r4, r0
        ldr     r5, =__memprof_top_v2
        pop     {r0, r1, r2, pc}

entry tail
        close_for_tail_call
entry forward
        push    {SAVED, lr}
        first_place 1
        match_callee
        ldr     r1, [r0, #8]
        cmp     r1, r4
        bne     3f
        check_stack
        count
        pop     {SAVED, pc}
        leave_if_only_deeper
        find_next_arc 1
label memprof_slow_forward
        leave_fast_path
        mov     r0, r3
        mov     r1, lr
        mov     r2, r4
        bl      memprof_count_tail_call
        ldr     r1, [sp, #12]
        add     r3, sp, #16
        lsls    r2, r4, #31     /* a tail call keeps the base of the stack */
        it      ne
        movne   r2, r3
        adds    r3, #MEMPROF_NO_COUNT
        bl      memprof_open
        b       6f

entry leaf
        push    {SAVED, lr}
        first_place
        match_callee
        check_stack
        count
        pop     {SAVED, pc}
        leave_if_only_deeper
        find_next_arc
label memprof_slow_leaf
        open_slowly
6:      ldr     r1, =__memprof_top_v2
        str     r0, [r1]
        pop     {r0, r1, r2, pc}
        .ltorg
#endif
