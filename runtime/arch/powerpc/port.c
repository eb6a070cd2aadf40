/* SPDX-License-Identifier: 0BSD */
/* 32-bit PowerPC, in supervisor mode. */
#include <memprof/port.h>

enum { MSR_EXTERNAL_INTERRUPTS = 0x8000 };

__attribute__((weak)) unsigned memprof_port_interrupt(void)
{
    return 0;
}

uintptr_t memprof_mask_interrupts(void)
{
    uintptr_t state;
    __asm__ volatile("mfmsr %0" : "=r"(state));
    __asm__ volatile("mtmsr %0" : : "r"(state & ~(uintptr_t)MSR_EXTERNAL_INTERRUPTS) : "memory");
    return state;
}

/* The runtime tells by the other name whether the firmware has a lock of its own. */
uintptr_t memprof_port_lock(void) __attribute__((weak, alias("memprof_mask_interrupts")));

__attribute__((weak)) void memprof_port_unlock(uintptr_t state)
{
    __asm__ volatile("mtmsr %0" : : "r"(state) : "memory");
}

/* As firmware/jobs.c describes it. */
__asm__(".pushsection .text.memprof_call_on_stack, \"ax\"\n"
        ".globl memprof_call_on_stack\n"
        ".type memprof_call_on_stack, @function\n"
        ".align 2\n"
        "memprof_call_on_stack:\n"
        "mflr 0\n"
        "stwu 1, -16(5)\n"
        "stw 0, 8(5)\n"
        "mr 1, 5\n"
        "mtctr 4\n"
        "bctrl\n"
        "lwz 0, 8(1)\n"
        "lwz 1, 0(1)\n"
        "mtlr 0\n"
        "blr\n"
        ".popsection");
