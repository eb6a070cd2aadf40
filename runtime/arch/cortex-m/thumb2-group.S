/* SPDX-License-Identifier: 0BSD */
/* The fast path of a group of calls, whose address is in ip. groups.c has the rest. */
#if defined __thumb2__
#include "thumb2.inc"

        .weak   memprof_checked_probes

        .section .text.memprof_fast_group, "ax", %progbits
        .align  1
label __memprof_group_thumb2_v2
        push    {r0-r3, lr}
        ldrd    r0, r1, 2f
        cbnz    r1, 1f
        ldm     r0, {r0, r1}
        and     lr, r1, ip
        add     r0, r0, lr, lsl #2
4:      ldrex   r3, [r0, #MEMPROF_ARC_COUNTDOWN_AT]
        ldm     r0, {r1, r2}
        cmp     r1, ip
        it      eq
        cmneq   r2, #3          /* MEMPROF_GROUP */
        bne     5f
        subs    r3, #1
        it      cs
        strexcs r2, r3, [r0, #MEMPROF_ARC_COUNTDOWN_AT]
        cbnz    r2, 1f
        pop     {r0-r3, pc}
/* A group's search steps back by one place. */
5:      ldr     r0, 2f
        ldm     r0, {r0, r1}
        sub     lr, #4
        and     lr, r1
        add     r0, r0, lr, lsl #2
        sub     r2, ip, lr
        ands    r2, r1
        cmp     r2, #4 * MEMPROF_ARC_WAYS
        beq     1f
        ldrb    r2, [r0, #MEMPROF_ARC_COUNTDOWN_LOW_AT]
        cmp     r2, #0          /* now and then, the slow path moves it to the first place */
        bne     4b
1:      mov     r0, ip
3:      bl      memprof_count_group
        cmp     r0, #0
        bne     3b
        pop     {r0-r3, pc}
        .align  2
2:      .word   memprof_layout + MEMPROF_LAYOUT_PROBE_AT, memprof_checked_probes
#endif
