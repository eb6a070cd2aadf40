/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each of two nested handlers has its own paths and its own deepest stack. */
/* { dg-do run } */
/* { dg-require cortex-m } */
/* { dg-variants {-Os {-O2 -DMINIMAL -fplugin-arg-memprof-mode=heap -lmemprof-minimal}} } */
#include "heap.h"

#ifdef MINIMAL
#include <memprof/minimal.h>
#endif

#define REGISTER(address) (*(volatile uint32_t *)(address))

static inline __attribute__((always_inline)) void raise(uintptr_t address, uint32_t bit)
{
    REGISTER(address) = bit;
    __asm__ volatile("dsb; isb" ::: "memory");
}

ALLOCATING(take, 16)

void IRQ0_Handler(void)
{
    char scratch[300];
    KEEP(scratch);
    KEEP(take());
}

NOINLINE void serve(void)
{
    raise(0xe000e200, 1);
    KEEP(take());
}

void PendSV_Handler(void)
{
    serve();
    KEEP(0);
}

int main(void)
{
    REGISTER(0xe000ed20) = 0xff0000; /* PendSV's priority is the lowest */
    REGISTER(0xe000e100) = 1;
    for (int i = 0; i < 3; i++) {
        raise(0xe000ed04, 1 << 28);
        KEEP(take());
    }
    raise(0xe000e200, 1);
    return 0;
}

/* { dg-final { path-is {take IRQ0_Handler} allocations 4 } } */
/* { dg-final { path-is {take serve PendSV_Handler} allocations 3 } } */
/* { dg-final { path-is {take main} allocations 3 } } */
/* { dg-final { if {[counts-calls]} { stack-is "interrupt 16" {take IRQ0_Handler} 300 340 } } } */
/* { dg-final { if {[counts-calls]} { stack-is "interrupt 14" {take serve PendSV_Handler} 16 64 } } } */
