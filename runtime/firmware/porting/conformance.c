/* SPDX-License-Identifier: 0BSD */
#include "conformance.h"

#ifndef MEMPROF_ENABLE
#define MEMPROF_ENABLE
#endif
#include <memprof/firmware.h>
#include <memprof/port.h>

#pragma weak memprof_port_clock
#pragma weak memprof_port_clock_rate
/* The runtime's stand-in for a clock that the port lacks; or null, as that is then. */
uint32_t memprof_no_clock(void) __attribute__((weak));

enum { LONGEST_WAIT = 1L << 24, PERIODS = 4 };

static volatile uint32_t ticks;
static volatile int tick_was_reentered;

void memprof_check_port_tick(void)
{
    static volatile int is_running;
    tick_was_reentered |= is_running;
    is_running = 1;
    memprof_port_unlock(memprof_port_lock());
    ticks++;
    is_running = 0;
}

/* Returns how many rounds passed before the next tick, or 0 if none came. */
static MEMPROF_UNPROBED uint32_t wait_for_tick(uint32_t rounds)
{
    uint32_t before = ticks;
    for (uint32_t round = 1; round <= rounds; round++)
        if (ticks != before)
            return round;
    return 0;
}

static MEMPROF_UNPROBED const char *check_lock(void)
{
    wait_for_tick(LONGEST_WAIT);
    uint32_t rounds = PERIODS * wait_for_tick(LONGEST_WAIT);
    if (!rounds)
        return "no interrupt calls memprof_check_port_tick";
    uintptr_t outer = memprof_port_lock();
    uint32_t came_while_locked = wait_for_tick(rounds);
    memprof_port_unlock(memprof_port_lock());
    uint32_t came_after_inner = wait_for_tick(rounds);
    memprof_port_unlock(outer);
    if (came_while_locked)
        return "memprof_port_lock lets interrupts in";
    if (came_after_inner || tick_was_reentered)
        return "memprof_port_unlock does not put back the state that lock returned";
    return wait_for_tick(rounds) ? NULL : "memprof_port_unlock leaves interrupts masked";
}

static uint32_t read_clock(void)
{
    uintptr_t state = memprof_port_lock();
    uint32_t now = memprof_port_clock();
    memprof_port_unlock(state);
    return now;
}

static const char *check_clock(void)
{
    int lacks_clock = memprof_port_clock == memprof_no_clock;
    if (lacks_clock != !memprof_port_clock_rate)
        return "a port needs both memprof_port_clock and its rate, or neither";
    if (lacks_clock)
        return NULL;
    if (!memprof_port_clock_rate())
        return "memprof_port_clock_rate is 0";
    uint32_t last = read_clock(), moved = 0;
    for (uint32_t start = ticks; ticks - start < PERIODS;) {
        uint32_t step = read_clock() - last;
        if (step > UINT32_MAX / 2)
            return "memprof_port_clock goes back: it must count up and fill 32 bits";
        last += step;
        moved |= step;
    }
    return moved ? NULL : "memprof_port_clock stands still";
}

const char *memprof_check_port(void)
{
    if (memprof_port_interrupt() != 0)
        return "memprof_port_interrupt is not 0 outside an interrupt";
    const char *fault = check_lock();
    if (!fault)
        fault = check_clock();
    /* The bytes that consoles like to change. */
    memprof_mark("port \n\r\021\023\032\177\377");
    memprof_flush();
    return fault;
}
