/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Nested handlers that only memprof_interrupt_enter tells of, as on every
   architecture but Cortex-M. They come in the middle of an allocator. */
/* { dg-do run } */
/* { dg-variants {-Os {-O2 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

static NOINLINE UNPROBED void interrupt(void (*handler)(void))
{
    memprof_interrupt_enter();
    handler();
    memprof_interrupt_exit();
}

NOINLINE MEMPROF_ALLOC(1) void *take(size_t size, void (*handler)(void))
{
    if (handler)
        interrupt(handler);
    return (void *)(size * 64);
}

NOINLINE void urgent(void)
{
    char buffer[300];
    KEEP(buffer);
    KEEP(take(1, NULL));
}

NOINLINE void routine(void)
{
    KEEP(take(2, urgent));
}

int main(void)
{
    KEEP(take(4, routine));
    KEEP(take(8, NULL));
    return 0;
}

/* { dg-final { path-is urgent live_bytes 1; path-is routine live_bytes 2; path-is main live_bytes 12 } } */
/* { dg-final { calls-are take 4 urgent 1 routine 1; arc-is take routine 0; arc-is take urgent 0 } } */
/* { dg-final { stack-is "interrupt 2" {take urgent} 300 450; stack-is "interrupt 1" {take routine} 16 150 } } */
/* { dg-final { stack-is main {take main} 16 150 } } */
