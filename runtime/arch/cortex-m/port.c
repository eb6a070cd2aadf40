/* SPDX-License-Identifier: 0BSD */
/* Cortex-M, in privileged mode. */
#include <memprof/port.h>

/* Brings own-stack.S into a link that has it. */
__asm__(".globl memprof_with_own_stack");

__attribute__((weak)) unsigned memprof_port_interrupt(void)
{
    unsigned exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    return exception;
}

uintptr_t memprof_mask_interrupts(void)
{
    uintptr_t mask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(mask) : : "memory");
    return mask;
}

/* The guard tells by the other name whether the firmware has a lock of its own. */
uintptr_t memprof_port_lock(void) __attribute__((weak, alias("memprof_mask_interrupts")));

__attribute__((weak)) void memprof_port_unlock(uintptr_t state)
{
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}
