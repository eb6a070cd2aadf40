/* SPDX-License-Identifier: 0BSD */
/* The thread-local state that probes work with. An executable may define it in the runtime's
   place: see link/in_program.c. */
#ifndef MEMPROF_THREAD_THREAD_STATE_H
#define MEMPROF_THREAD_THREAD_STATE_H

#include "thread/counters.h"

/* Sends every probe down its slow path. */
#define MEMPROF_NEW_THREAD_STATE                                                                   \
    {                                                                                              \
        MEMPROF_LINK_EXTERNAL, UINTPTR_MAX, MEMPROF_NO_COUNTERS, MEMPROF_THREAD_SIGNATURE          \
    }

MEMPROF_EXPORT extern __thread struct memprof_thread MEMPROF_ABI(thread);

/* Gives the probes the running context's counters and stack limit. */
void memprof_thread_state_update(void);

extern atomic_bool memprof_saw_thread_storage MEMPROF_HIDDEN;
bool memprof_look_for_thread_storage(void);

/* False while libc has yet to set up thread-local storage. Probes can then go on, in a stand-in,
   but the runtime must touch none. */
MEMPROF_INLINE bool memprof_has_thread_storage(void)
{
    return likely(atomic_load_explicit(&memprof_saw_thread_storage, memory_order_relaxed)) ||
           memprof_look_for_thread_storage();
}

#endif
