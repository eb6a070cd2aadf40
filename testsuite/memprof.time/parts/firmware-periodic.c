/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A control loop with the sampling timer's own period, split 70, 20 and 10. lint: GCC only */
#include "../../memprof.trace/firmware/clock.h"

void start_sampling(void);
void stop_sampling(void);

static uint32_t deadline;

static NOINLINE UNPROBED __attribute__((flatten)) void spin(uint32_t ticks)
{
    for (deadline += ticks; (int32_t)(deadline - memprof_port_clock()) > 0;)
        SPEND(100);
}

#define PHASE(name, tenths)                                                                        \
    static NOINLINE void name(void)                                                                \
    {                                                                                              \
        spin(BOARD_TICKS_IN_10000_INSTRUCTIONS / 10 * (tenths));                                   \
        KEEP(0);                                                                                   \
    }

PHASE(most, 7)
PHASE(some, 2)
PHASE(least, 1)

int main(void)
{
    deadline = memprof_port_clock();
    start_sampling();
    for (int round = 0; round < 4000; round++) {
        most();
        some();
        least();
    }
    stop_sampling();
    return 0;
}
