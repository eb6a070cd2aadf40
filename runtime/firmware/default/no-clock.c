/* SPDX-License-Identifier: 0BSD */
/* Keeps the code for times out of a firmware that has no clock.
   multilib.mk says how the link chooses. */
#include "../state.h"

/* Stands in for the clock, and is never called. */
uint32_t memprof_no_clock(void)
{
    return 0;
}
__typeof__(memprof_port_clock) memprof_port_clock __attribute__((weak, alias("memprof_no_clock")));
__typeof__(memprof_port_clock) memprof_clock_or_none __attribute__((alias("memprof_no_clock")));

void memprof_read_clock(void) {}

void memprof_put_time(void) {}

void memprof_note_time(__attribute__((unused)) const struct memprof_allocator_call *call,
                       __attribute__((unused)) bool is_peak)
{
}
