/* SPDX-License-Identifier: 0BSD */
/* What the Thumb-2 probes share. */
#include <memprof/compact.h>

        .syntax unified
        .thumb

#define SAVED r0, r1, r2, r5, r6

        .macro label name
        .globl \name
        .type \name, %function
\name:
        .endm

/* optional/checked.S may take the first name, and go on at the second. */
        .macro entry name
        label __memprof_\name\()_thumb2_v2
        .weak __memprof_\name\()_thumb2_v2
        label memprof_fast_\name
        .endm

        .macro function name
        .section .text.memprof_fast_\name, "ax", %progbits
        .align 1
        entry \name
        .endm

/* Leaves what the forward probe takes. */
        .macro close_for_tail_call
        ldr     ip, =__memprof_top_v2
        str     r4, [ip]
        ldr     ip, [r4, #MEMPROF_FRAME_CALLER_AT]
        subs    r4, r3, #1
        mov     r3, ip
        .endm

/* Keeps only what C may change. */
        .macro leave_fast_path
        pop     {SAVED, lr}
        push    {r0, r1, r2, lr}
        .endm

/* Calls frames.h's memprof_open, on as little stack as can be. */
        .macro open_slowly omit=0
        leave_fast_path
        mov     r0, r3
        mov     r1, lr
        add     r3, sp, #16
        .if     \omit
        mov     r2, r3
        adds    r3, #\omit
        .else
        lsls    ip, r0, #31
        it      ne
        movne   r2, r3
        .endif
        bl      memprof_open
        .endm
