/* SPDX-License-Identifier: 0BSD */
/* With a clock, totals take a job for every operation. This keeps their quick ways out of the link.
   multilib.mk says how the link chooses. */
#include "../state.h"

#pragma weak memprof_totals_begin_by_job
#pragma weak memprof_totals_end_by_job

const char memprof_clock_or_none = 0;

void memprof_totals_begin(struct memprof_allocator_call *call)
{
    memprof_totals_begin_by_job(call);
}

void *memprof_totals_end(void *result, struct memprof_allocator_call *call)
{
    return memprof_totals_end_by_job(result, call);
}
