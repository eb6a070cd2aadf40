/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Linked into a program for mps2-an385, this times each stretch in which the runtime masks
   interrupts. With -icount shift=7, the timer moves 3.2 times in an instruction. lint: GCC only */
#include "board.h"

#include <memprof/port.h>

#define TIMER ((volatile uint32_t *)0x40000000)

static uint32_t start, longest, masks;

uintptr_t memprof_port_lock(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(state) : : "memory");
    if (!state)
        start = TIMER[1];
    return state;
}

void memprof_port_unlock(uintptr_t state)
{
    uint32_t ticks = start - TIMER[1];
    if (!state && ticks > longest)
        longest = ticks;
    masks++;
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}

#ifdef HAS_CLOCK
uint32_t memprof_port_clock(void)
{
    return ~TIMER[1];
}
#endif

/* Before the runtime's constructor. */
static UNPROBED void start_timer(void)
{
    TIMER[2] = TIMER[1] = UINT32_MAX;
    TIMER[0] = 1;
}
__attribute__((section(".preinit_array"), used)) static void (*const starts)(void) = start_timer;

__attribute__((destructor)) static UNPROBED void print_masks(void)
{
    board_print_number("masks", masks);
    board_print_number("longest", longest * 10 / 32);
}
