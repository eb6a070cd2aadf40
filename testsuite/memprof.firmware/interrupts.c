/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler and main share functions, call sites and a heap. The period keeps
   changing, so the interrupt lands on every instruction of the probes. */
/* { dg-do run } */
/* { dg-variants {-Os {-O2 -DEVENTS -fplugin-arg-memprof-mode=heap}} } */
#include "heap.h"

#ifdef EVENTS
#define MEMPROF_KEEP_EVENTS 1
#else
#define MEMPROF_KEEP_EVENTS 0
#endif
#include <memprof/storage.h>

enum { TICKS = 500 };
static volatile unsigned ticks;
DECLARE_POOL

NOINLINE void leaf(void)
{
    KEEP(0);
}

NOINLINE void shared(uintptr_t address)
{
    for (int i = 0; i < 4; i++)
        leaf();
    pool_give(pool_take(8, address));
    KEEP(0);
}

NOINLINE void tick(void)
{
    shared(0x100);
    ticks++;
    board_timer(tick, ticks < TICKS ? BOARD_TICKS_IN_10000_INSTRUCTIONS + ticks % 61 : 0);
}

NOINLINE void work(void)
{
    shared(0x200);
    KEEP(0);
}

int main(void)
{
    unsigned rounds = 0;
    for (board_timer(tick, 100); ticks < TICKS; rounds++)
        work();
    board_print_number("rounds", rounds);
    /* One more is pending if the last one outlasted its period, as when it sent the events. */
    board_print_number("ticks", ticks);
    return 0;
}

/* { dg-final { path-is {shared work main} allocations [printed rounds] live_bytes 0 } } */
/* { dg-final { path-is [list shared tick {*}[board-setting memprof,timer_frames]] allocations [printed ticks] } } */
/* { dg-final { jq-is {.paths | length} 2 } } */
/* { dg-final { if {[counts-calls]} { calls-are tick [printed ticks] leaf [expr {4 * ([printed ticks] + [printed rounds])}] } } } */
/* { dg-final { if {[counts-calls]} { arc-is work tick 0; arc-is leaf tick 0 } } } */
/* { dg-final { jq-is {.threads | length} 2 } } */
