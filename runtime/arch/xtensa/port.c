/* SPDX-License-Identifier: 0BSD */
/* Xtensa, with either calling convention. */
#include <memprof/port.h>

__attribute__((weak)) unsigned memprof_port_interrupt(void)
{
    return 0;
}

/* No interrupt that can be masked has a level above 15. */
__attribute__((weak)) uintptr_t memprof_port_lock(void)
{
    uintptr_t state;
    __asm__ volatile("rsil %0, 15" : "=a"(state) : : "memory");
    return state;
}

__attribute__((weak)) void memprof_port_unlock(uintptr_t state)
{
    __asm__ volatile("wsr %0, ps; rsync" : : "a"(state) : "memory");
}
