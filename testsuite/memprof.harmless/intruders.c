/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler allocates in the middle of the runtime's critical section: because main is
   unprivileged, because it is above the masked priority, or because it raises an NMI. Its period
   keeps changing, so it lands everywhere. */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-variants {{-Os -DUNPRIVILEGED} {-O2 -DUNPRIVILEGED -fplugin-arg-memprof-mode=heap} {-Os -DUNPRIVILEGED -DSTORM} {-Os -DURGENT} {-Os -DNMI}} } */
#include "cortex-m.h"

#include <memprof/port.h>

/* In a storm, the handler and its replay leave main little time to send. */
#ifdef STORM
enum { TICKS = 4000, PERIOD = BOARD_TICKS_IN_10000_INSTRUCTIONS / 3 };
#else
enum { TICKS = 400, PERIOD = BOARD_TICKS_IN_10000_INSTRUCTIONS };
#endif
static volatile unsigned ticks, intrusions;
DECLARE_POOL

#ifdef URGENT
MEMPROF_MASK_FROM(0x80);
#endif

NOINLINE void leaf(void)
{
    KEEP(0);
}

NOINLINE void ends_in_leaf(void)
{
    leaf();
    leaf();
}

NOINLINE void shared(uintptr_t address)
{
    ends_in_leaf();
    pool_give(pool_take(8, address));
    KEEP(0);
}

#ifdef NMI
/* The runtime reads the clock inside its critical section. */
static volatile unsigned reads, is_armed;
uint32_t memprof_port_clock(void)
{
    if (is_armed && ++reads % 7 == 0) {
        REGISTER(0xe000ed04) = 1U << 31;
        BARRIER();
    }
    return reads;
}
#define HANDLER NMI_Handler
#else
#define HANDLER SysTick_Handler
#endif

NOINLINE void serve(void)
{
    shared(0x100);
    ticks++;
}

void HANDLER(void)
{
    uint32_t mask;
    __asm__ volatile("mrs %0, basepri" : "=r"(mask));
    intrusions += mask != 0;
    serve();
#ifdef NMI
    is_armed = 0;
#else
    board_timer(NULL, ticks < TICKS ? PERIOD + ticks % 61 : 0);
#endif
}

#ifdef UNPRIVILEGED
void SVC_Handler(void)
{
    SET_CONTROL(0);
}
#endif

NOINLINE void work(void)
{
    shared(0x200);
    KEEP(0);
}

int main(void)
{
    unsigned rounds = 0;
#ifndef NMI
    board_timer(NULL, 100);
#endif
#ifdef UNPRIVILEGED
    SET_CONTROL(1);
#endif
    for (; ticks < TICKS; rounds++) {
#ifdef NMI
        is_armed = 1;
#endif
        work();
    }
#ifdef UNPRIVILEGED
    __asm__ volatile("svc 0" : : : "memory");
#elif defined URGENT
    CHECK(intrusions > TICKS / 10);
#endif
    board_print_number("rounds", rounds);
    board_print_number("ticks", ticks);
    return 0;
}

/* { dg-final { path-is {shared work main} allocations [printed rounds] live_bytes 0 } } */
/* { dg-final { path-is {shared serve ...} allocations [printed ticks] live_bytes 0 } } */
/* { dg-final { jq-is {.paths | length} 2 } } */
/* { dg-final { if {[counts-calls]} { calls-are serve [printed ticks]; arc-is ends_in_leaf leaf [expr {2 * ([printed ticks] + [printed rounds])}] } } } */
