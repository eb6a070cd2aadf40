/* SPDX-License-Identifier: 0BSD */
/* The system heap over time. The clock costs more than the rest of an update,
   so a busy context reads it only every few hundred blocks. */
#ifndef MEMPROF_HEAP_TIMELINE_H
#define MEMPROF_HEAP_TIMELINE_H

#include "containers/ranges.h"
#include "thread/context.h"

bool memprof_timeline_start(void);
/* Notes the heap as it is and returns the time. Hold the heap lock. */
uint64_t memprof_timeline_note(void);
void memprof_timeline_tick(struct memprof_context *context);
/* The same for a free. BLOCK is null if realloc has freed it, and has yet to show the new one. */
void memprof_timeline_tick_at_free(struct memprof_context *context, const void *block, size_t size);

/* Told of each tick. LEAVING, which may be empty, is about to be freed, and no longer counts. */
extern void (*memprof_timeline_observer)(uint64_t now, uint64_t live_bytes,
                                         struct memprof_range leaving) MEMPROF_HIDDEN;

/* The free of a block this large may give pages back to the system. */
enum { MEMPROF_LARGE_BLOCK = 128 << 10 };

/* What a block counts for besides its size. */
enum { MEMPROF_BLOCK_WEIGHT = 256 };

/* Counts an update. If false, call memprof_timeline_tick after it, outside the heap lock. */
MEMPROF_INLINE bool memprof_tick_can_wait(struct memprof_context *context, size_t size)
{
    return likely((context->until_tick -= (intptr_t)size + MEMPROF_BLOCK_WEIGHT) >= 0);
}

#endif
