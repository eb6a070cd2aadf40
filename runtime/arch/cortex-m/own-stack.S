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
#define CALLERS 40

        .macro keep_caller
        lift_limits
        mov     ip, sp
        stmdb   r2!, {r4-r12, lr}
        .endm

label memprof_call_on_stack
        keep_caller
        mov     sp, r2
        blx     r1
        movs    r0, #0
        mov     r1, sp
1:      ldm     r1!, {r4-r12, lr}
        return_to_stack ip
        bx      lr

/* The stack pointer stays below the job's frames, as an NMI may come. */
label memprof_leave_job
        push    {r4-r11, lr}
        sub     r1, r0, #CALLERS + LIMITS
        mov     r0, sp
        b       1b

label memprof_resume_job
        mov     r2, r1
        keep_caller
        mov     sp, r0
        pop     {r4-r11, pc}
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
        movs    r0, #0
        bx      lr
#endif
