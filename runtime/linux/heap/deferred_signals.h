/* SPDX-License-Identifier: 0BSD */
/* Other threads may wait for the heap lock or for a quota, and a handler may wait for them, as when
   a garbage collector stops the world. So a signal that finds either in use is raised again, and
   stays blocked until that is over. Whoever ends such a use takes the signals. */
#ifndef MEMPROF_HEAP_DEFERRED_SIGNALS_H
#define MEMPROF_HEAP_DEFERRED_SIGNALS_H

#include "thread/context.h"

bool memprof_may_defer(int signal);
/* For a handler, under the guard. MASK is the one that it returns to. */
void memprof_defer_signals(struct memprof_context *context, sigset_t *mask);
void memprof_take_signals(struct memprof_context *context);

MEMPROF_INLINE void memprof_take_any_signals(struct memprof_context *context)
{
    memprof_keep_order();
    if (unlikely(context->has_deferred_signals))
        memprof_take_signals(context);
}

#endif
