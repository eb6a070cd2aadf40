/* SPDX-License-Identifier: 0BSD */
/* A context's counter areas. A count is a load and a store, and a signal can come
   between them. So a handler counts in an area of its own, which is made when it
   first runs a probe. The reader adds all areas up. */
#ifndef MEMPROF_THREAD_COUNTERS_H
#define MEMPROF_THREAD_COUNTERS_H

#include "capture/storage.h"

#include <memprof/abi.h>
#include <ucontext.h>

struct memprof_context;

#define MEMPROF_NO_COUNTERS ((char *)(intptr_t)MEMPROF_NOT_YET)

/* The context's own code, then handlers that interrupt one another. */
enum { MEMPROF_COUNTER_LEVELS = 8 };

/* Where a handler came in: the top, and the instruction or 0. */
struct memprof_interruption {
    uintptr_t top;
    uintptr_t address;
    const ucontext_t *saved; /* or null */
};

struct memprof_counters {
    unsigned level;
    char *in_use; /* that level's area, or MEMPROF_NO_COUNTERS */
    struct memprof_table areas[MEMPROF_COUNTER_LEVELS];
    uintptr_t handler_frames[MEMPROF_COUNTER_LEVELS]; /* a stack address above each handler */
    struct memprof_interruption interruptions[MEMPROF_COUNTER_LEVELS];
};

/* The offset after the last function's counters. Hold the lock. */
extern uint32_t memprof_counter_bytes_in_use MEMPROF_HIDDEN;

/* Sets the header's site_mask. Hold the lock, as for the next two. */
void memprof_counters_start(void);
/* Makes the first SIZE bytes of every area count. */
bool memprof_counters_admit(size_t size);
/* Gives back address space, as far as the counters in use allow. */
void memprof_counters_shrink(size_t divisor);

/* In a new child: empties the context's areas or, if it is abandoned, drops them. */
void memprof_counters_after_fork(struct memprof_context *context);

/* Probes read any function's counters in any area, so all have one size. */
MEMPROF_INLINE size_t memprof_counters_size(void)
{
    return ((size_t)memprof_header->site_mask | (MEMPROF_COUNTER_SIZE - 1)) + 1;
}

/* Gives the running code its area, if there is room. */
void memprof_counters_make(struct memprof_context *context);

/* Before a handler that interrupts ADDRESS and will run below FRAME.
   Returns the level to go back to. */
unsigned memprof_counters_interrupt(struct memprof_context *context, uintptr_t frame,
                                    uintptr_t address, const ucontext_t *saved);
void memprof_counters_return(struct memprof_context *context, unsigned level);
/* The level without the handlers that a jump to STACK_POINTER leaves. */
unsigned memprof_counters_level_at(const struct memprof_context *context, uintptr_t stack_pointer);

#endif
