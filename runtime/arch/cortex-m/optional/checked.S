/* SPDX-License-Identifier: 0BSD */
/* Thumb-2 probes that look before they take the fast path. They replace those of thumb2.S in
   firmware that has exclusives open across calls, or has unprivileged code. */
#if defined __thumb2__
#include "../thumb2.inc"

        .weak   memprof_with_mpu, memprof_without_exclusives

/* Code that may not write the runtime's RAM returns at once. Its frame is null, and its exit
   writes just below its stack pointer, if at all. */
        .macro leave_if_locked_out opens=0
        ldr     ip, =memprof_with_mpu
        cmp     ip, #0
        beq     1f
        mrs     ip, ipsr
        cmp     ip, #0
        bne     1f
        mrs     ip, control
        tst     ip, #1
        beq     1f
        .if     \opens
        movs    r4, #0
        sub     r5, sp, #4
        .endif
        bx      lr
1:
        .endm

        .macro go_on name
        ldr     ip, =memprof_without_exclusives
        cmp     ip, #0
        it      eq
        beq     memprof_fast_\name
        push    {SAVED, lr}
        b       memprof_slow_\name
        .endm

        .section .text.memprof_checked_probes, "ax", %progbits
        .align  1
label memprof_checked_probes
label __memprof_open_thumb2_v2
        leave_if_locked_out 1
        go_on   open
label __memprof_open_heap_thumb2_v2
        leave_if_locked_out 1
        b       memprof_fast_open_heap
label __memprof_leaf_thumb2_v2
        leave_if_locked_out
        go_on   leaf
label __memprof_tail_thumb2_v2
        cbnz    r4, 2f          /* it was entered without privilege */
        bx      lr
2:      leave_if_locked_out
        close_for_tail_call
label __memprof_forward_thumb2_v2
        leave_if_locked_out
        go_on   forward
        .ltorg
#endif
