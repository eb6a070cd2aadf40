/* SPDX-License-Identifier: 0BSD */
/* Xtensa, with either calling convention. */
#include <memprof/port.h>

__attribute__((weak)) unsigned memprof_port_interrupt(void)
{
    return 0;
}

/* No interrupt that can be masked has a level above 15. */
uintptr_t memprof_mask_interrupts(void)
{
    uintptr_t state;
    __asm__ volatile("rsil %0, 15" : "=a"(state) : : "memory");
    return state;
}

/* The runtime tells by the other name whether the firmware has a lock of its own. */
uintptr_t memprof_port_lock(void) __attribute__((weak, alias("memprof_mask_interrupts")));

__attribute__((weak)) void memprof_port_unlock(uintptr_t state)
{
    __asm__ volatile("wsr %0, ps; rsync" : : "a"(state) : "memory");
}

/* As firmware/jobs.c describes it. With register windows, jobs stay on their caller's stack. */
#ifdef __XTENSA_CALL0_ABI__
__asm__(".pushsection .text.memprof_call_on_stack, \"ax\"\n"
        ".globl memprof_call_on_stack\n"
        ".type memprof_call_on_stack, @function\n"
        ".align 4\n"
        "memprof_call_on_stack:\n"
        "addi a4, a4, -16\n"
        "s32i a0, a4, 0\n"
        "s32i a1, a4, 4\n"
        "mov a1, a4\n"
        "callx0 a3\n"
        "l32i a0, a1, 0\n"
        "l32i a1, a1, 4\n"
        "ret\n"
        ".popsection");
#endif
