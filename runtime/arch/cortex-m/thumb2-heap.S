/* SPDX-License-Identifier: 0BSD */
/* The fast path of mode=heap, for Cortex-M3 and later. */
#if defined __thumb2__
#include "thumb2.inc"

function open_heap
        push    {SAVED, lr}
        ldr     r1, =memprof_state
        ldr     r2, [r1, #4]
        cmp     r1, r2
        bne     5f
        ldr     r5, =__memprof_top_v2
        ldr     r4, [r5]
        ldrd    r1, r0, [r4, #MEMPROF_FRAME_LIMIT_AT]
        cbz     r1, 5f
        ldr     r2, [r4, #MEMPROF_FRAME_CONTEXT_AT]
        ldr     r2, [r2]
        mrs     r6, ipsr
        subs    r2, r6
        bne     5f
        add     r1, sp
        str     r0, [r5]
        stm     r4, {r1, r2, r3, lr}
        pop     {r0, r1, r2, r3, r6, pc}    /* r5 is a result, so its old value goes to r3 */
5:      open_slowly MEMPROF_FRAME_ONLY
        mov     r4, r0
        ldr     r5, =__memprof_top_v2
        pop     {r0, r1, r2, pc}
        .ltorg
#endif
