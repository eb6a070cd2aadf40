/* SPDX-License-Identifier: 0BSD */
/* Runs a job on the recorder's stack, as firmware/jobs.c describes. The caller's registers wait at
   the top of that stack, so none of this takes any of the caller's own. */
        .syntax unified
        .thumb

        .macro label name
        .globl \name
        .type \name, %function
\name:
        .endm

#if __ARM_ARCH >= 8
#define LIMITS 8
#else
#define LIMITS 0
#endif

/* ARMv8-M faults if the stack pointer goes below its limit. This takes the top in r2. */
        .macro lift_limits
#if LIMITS
        subs    r2, #LIMITS
        mrs     r3, msplim
        str     r3, [r2]
        mrs     r3, psplim
        str     r3, [r2, #4]
        movs    r3, #0
        msr     msplim, r3
        msr     psplim, r3
#endif
        .endm

/* The limits are at r1. */
        .macro return_to_stack register
#if LIMITS
        ldm     r1!, {r2, r3}
#endif
        mov     sp, \register
#if LIMITS
        msr     msplim, r2
        msr     psplim, r3
#endif
        .endm

        .section .text.memprof_call_on_stack, "ax", %progbits
        .align  1
        .globl  memprof_with_own_stack
        .set    memprof_with_own_stack, 1
#ifdef __thumb2__
        .weak   memprof_coroutine /* the minimal build has no jobs */

/* The job gets the address of the caller's registers, which lets it pause. */
        .macro keep_caller
        lift_limits
        mov     ip, sp
        stmdb   r2!, {r4-r12, lr}
        ldr     r4, =memprof_coroutine
        .endm

label memprof_call_on_stack
        keep_caller
        str     r2, [r4]
        mov     sp, r2
        blx     r1
        mov     ip, sp
        movs    r2, #0
        b       1f

/* It pauses the second time that it is called. */
label memprof_pause_soon
        push    {r0, r1}
        ldr     r0, =memprof_coroutine
        ldr     r1, [r0, #8]
        cmp     r1, #0
        mov     r1, #0
        str     r1, [r0, #8]
        pop     {r0, r1}
        bne     2f
/* The stack pointer stays below the job's frames, as an NMI may come. */
label memprof_pause
        ldr     ip, =memprof_coroutine
        ldr     ip, [ip]
        cmp     ip, #0
        beq     2f
        push    {r0-r11, lr}
        mov     r2, sp
1:      ldr     r0, =memprof_coroutine
        movs    r1, #0
        stm     r0, {r1, r2, ip}
        mov     r1, ip
        ldm     r1!, {r4-r12, lr}
        return_to_stack ip
2:      bx      lr

label memprof_resume_job
        mov     r2, r0
        keep_caller
        ldr     sp, [r4, #4]
        movs    r3, #0
        stm     r4, {r2, r3}
        pop     {r0-r11, pc}
        .ltorg
#else
label memprof_call_on_stack
        lift_limits
        subs    r2, #8
        mov     r3, lr
        str     r3, [r2]
        mov     r3, sp
        str     r3, [r2, #4]
        mov     sp, r2
        blx     r1
        pop     {r0, r1}
        mov     lr, r0
        mov     r0, r1
        mov     r1, sp
        return_to_stack r0
        bx      lr
#endif
