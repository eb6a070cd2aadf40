/* SPDX-License-Identifier: 0BSD */
/* What the Thumb-2 probes share. */
#include <memprof/compact.h>

        .syntax unified
        .thumb

#define SAVED r0, r1, r2, r5, r6

        .macro entry name
        .globl \name
        .type \name, %function
\name:
        .endm

        .macro function name
        .section .text.\name, "ax", %progbits
        .align 1
        entry \name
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
