/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs the conformance test of ports. */
#include "../../../runtime/firmware/porting/conformance.h"
#include "../../boards/bare/board.h"

#include <memprof/port.h>

#ifdef FLAT_LOCK
void memprof_port_unlock(uintptr_t state)
{
    (void)state;
    __asm__ volatile("cpsie i" ::: "memory");
}
#endif

#ifdef CLOCK_STEP
uint32_t memprof_port_clock(void)
{
    static uint32_t now;
    return now += (uint32_t)CLOCK_STEP;
}

uint64_t memprof_port_clock_rate(void)
{
    return 1000;
}
#endif

int main(void)
{
    board_timer(memprof_check_port_tick, BOARD_TICKS_IN_10000_INSTRUCTIONS);
    const char *fault = memprof_check_port();
    board_timer(NULL, 0);
    board_print(fault ? fault : "conforms");
    return 0;
}
