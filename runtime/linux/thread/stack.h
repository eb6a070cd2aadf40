/* SPDX-License-Identifier: 0BSD */
/* The machine stack: its ends, and its peak. */
#ifndef MEMPROF_THREAD_STACK_H
#define MEMPROF_THREAD_STACK_H

#include "thread/frames.h"

/* Zeros, unless its creation was seen. Asking the kernel takes a time that grows with the
   number of threads. */
extern __thread struct memprof_stack_bounds memprof_thread_stack MEMPROF_HIDDEN;

/* For a new life of the context. Hold the lock. */
void memprof_stack_reset(struct memprof_context *context);

/* Moves the running context's peak, if a function with these counters and this frame is deeper.
   Returns COUNTERS. */
char *memprof_stack_note(char *counters, uintptr_t stack_pointer, uintptr_t frame_top);

/* Makes the next check come to memprof_stack_note: the outermost frame may have moved. */
MEMPROF_INLINE void memprof_stack_doubt(struct memprof_context *context)
{
    MEMPROF_ABI(thread).stack_limit = context->stack_limit = UINTPTR_MAX;
}

/* False on a signal stack, say. */
bool memprof_on_own_stack(struct memprof_context *context, uintptr_t address);

#endif
