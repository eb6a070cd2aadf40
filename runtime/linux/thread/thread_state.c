/* SPDX-License-Identifier: 0BSD */
#include "thread/thread_state.h"

static struct memprof_slot no_slots[2] = {[1].stack_limit = UINTPTR_MAX};
struct memprof_probe_state MEMPROF_ABI(no_context) = {&no_slots[1], &no_slots[1],
                                                      MEMPROF_NO_COUNTERS, 0};
MEMPROF_EXPORT __thread struct memprof_thread MEMPROF_ABI(thread) = MEMPROF_NEW_THREAD_STATE;

/* The same in every thread, since both are in static TLS. */
static uintptr_t distance_to_copy;

void memprof_thread_state_set(struct memprof_probe_state *probes)
{
    struct memprof_thread *own = &MEMPROF_ABI(thread);
    *own = (struct memprof_thread){probes, probes->counters};
    *(struct memprof_thread *)((uintptr_t)own + distance_to_copy) = *own;
}

void MEMPROF_ABI(keep_copy)(struct memprof_thread *copy)
{
    distance_to_copy = (uintptr_t)copy - (uintptr_t)&MEMPROF_ABI(thread);
    *copy = MEMPROF_ABI(thread);
}
