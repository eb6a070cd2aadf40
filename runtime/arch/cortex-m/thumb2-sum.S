/* SPDX-License-Identifier: 0BSD */
/* Adler-32 a word at a time, for a little-endian Cortex-M3 or later. It adds up whole words, and
   their odd bytes; the differences are the sums of the even bytes. A run is so short that the sum
   of each byte's running sums stays within 16 bits. */
#include "arch/assembly.h"

#ifdef MEMPROF_HAS_QUICK_SUM
#include "thumb2.inc"

#define LONGEST_RUN 88

/* The running sums are in r4 and r5, and their sums in ip and lr. */
        .macro add_word
        ldr     r6, [r1], #4
        add     r4, r6
        add     ip, r4
        and     r6, #0xff00ff00
        add     r5, r5, r6, lsr #8
        add     lr, r5
        .endm

        .macro add_halves to, word, shift=0
        uxth    r6, \word
        add     r6, r6, \word, lsr #16
        add     \to, \to, r6, lsl #\shift
        .endm

        .macro reduce sum
        movw    r6, #65521
        udiv    ip, \sum, r6
        mls     \sum, ip, r6, \sum
        .endm

        .section .text.memprof_sum, "ax", %progbits
        .align  1
label memprof_sum
        push    {r4-r6, lr}
        lsrs    r3, r0, #16
        uxth    r0, r0
/* The low sum is in r0, and the high one in r3. */
1:      bics    r4, r2, #7
        beq     4f
        cmp     r4, #LONGEST_RUN
        it      hi
        movhi   r4, #LONGEST_RUN
        subs    r2, r4
        mla     r3, r4, r0, r3
        reduce  r3
        orr     r0, r0, r3, lsl #16
        adds    r3, r1, r4
        movs    r4, #0
        movs    r5, #0
        mov     ip, r4
        mov     lr, r4
2:      add_word
        add_word
        cmp     r1, r3
        bne     2b
        lsrs    r3, r0, #16
        uxth    r0, r0
        sub     r4, r4, r5, lsl #8
        sub     ip, ip, lr, lsl #8
        add_halves r3, ip, 2
        add_halves r3, lr, 2
        add     r4, r5
        add_halves r0, r4
        /* Each byte has been added once too often for each before it in its word. */
        lsrs    r4, #16
        lsls    r4, #1
        add_halves r4, r5
        subs    r3, r4
        reduce  r0
        b       1b
3:      ldrb    r6, [r1], #1
        add     r0, r6
        add     r3, r0
4:      subs    r2, #1
        bcs     3b
        reduce  r0
        reduce  r3
        orr     r0, r0, r3, lsl #16
        pop     {r4-r6, pc}
#endif
