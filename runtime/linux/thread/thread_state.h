/* SPDX-License-Identifier: 0BSD */
/* The thread-local state that probes read. An executable may have a copy of its own, which the
   runtime keeps equal: see link/in_program.c. */
#ifndef MEMPROF_THREAD_THREAD_STATE_H
#define MEMPROF_THREAD_THREAD_STATE_H

#include "thread/counters.h"

/* Sends every push down its slow path. */
MEMPROF_EXPORT extern struct memprof_probe_state MEMPROF_ABI(no_context);

#define MEMPROF_NEW_THREAD_STATE                                                                   \
    {                                                                                              \
        &MEMPROF_ABI(no_context), MEMPROF_NO_COUNTERS                                              \
    }

/* Makes the thread's probes work in CONTEXT, and in the counters that it has now. */
void memprof_thread_state_set(struct memprof_probe_state *probes);

/* COPY is the calling thread's. */
MEMPROF_EXPORT void MEMPROF_ABI(keep_copy)(struct memprof_thread *copy);

#endif
