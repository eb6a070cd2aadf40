/* SPDX-License-Identifier: 0BSD */
/* Counts what the system heap's allocator does. Every way in (interceptors and
   allocator probes) calls memprof_heap_enter, then the allocator, and ends with
   memprof_heap_allocated or _leave. */
#ifndef MEMPROF_HEAP_HEAP_H
#define MEMPROF_HEAP_HEAP_H

#include "core/port.h"
#include "record/paths.h"

/* How far apart malloc is known to keep its blocks: libc's figure, or the least. */
extern size_t memprof_malloc_spacing MEMPROF_HIDDEN;
enum { MEMPROF_LEAST_SPACING = 1 };

/* Set by memprof_stop: new blocks are not counted. */
extern bool memprof_is_paused MEMPROF_HIDDEN;
void memprof_heap_pause(bool is_paused);
/* Interceptors may take their fast path: see intercept/allocator.h. */
extern bool memprof_fast_path_enabled MEMPROF_HIDDEN;
/* MEMPROF_RECORD=off. The heap is not to be entered. */
extern bool memprof_is_off MEMPROF_HIDDEN;
extern bool memprof_skipped_blocks MEMPROF_HIDDEN; /* while paused */

struct memprof_context *memprof_heap_enter_rarely(struct memprof_caller caller);

/* The running context, or null if this call is not to be counted: one allocator
   calling another, mostly. The functions below take either. */
MEMPROF_INLINE struct memprof_context *memprof_heap_enter(struct memprof_caller caller)
{
    struct memprof_context *context = memprof_running_context;
    if (unlikely(context->in_allocator))
        return context == &memprof_no_context || context->interrupts_allocator
                   ? memprof_heap_enter_rarely(caller)
                   : NULL;
    context->in_allocator = caller.stack_pointer;
    return context;
}

MEMPROF_INLINE void memprof_heap_leave(struct memprof_context *context)
{
    if (likely(context))
        context->in_allocator = 0;
}

/* A null BLOCK is a failure. The allocator keeps its blocks at least SPACING
   bytes apart; give 0 if it may cut them from counted blocks. It has given the first FILLED
   bytes a value. Returns BLOCK. */
void *memprof_heap_allocated(struct memprof_context *context, void *block, size_t size,
                             size_t filled, struct memprof_caller caller, size_t spacing);
/* The same for an allocator that has probes, whose PATH was taken before it ran. */
void memprof_heap_allocated_at(struct memprof_context *context, void *block, size_t size,
                               struct memprof_cct_node *path);
/* The same for the context's heap_call, which the fast path has given up. Most such calls come from
   a library, and it has a fast path for those. */
void *memprof_count_block_of_library(struct memprof_context *context, void *block, size_t size);
/* The same with memprof_heap_enter, after libc's own allocator has run. */
void *memprof_heap_enter_allocated(void *block, size_t size, size_t filled,
                                   struct memprof_caller caller);
/* What may be left to do for a block that has been counted in TOTALS. It leaves the heap too. */
void *memprof_heap_finish_block(struct memprof_context *context, void *block, size_t size,
                                size_t filled, const struct memprof_totals *totals);
/* Before the allocator can hand BLOCK out again. BLOCK is not null. */
void memprof_heap_freeing(struct memprof_context *context, void *block,
                          struct memprof_caller caller);

/* The same for every block that starts in a range. */
void memprof_heap_freeing_range(struct memprof_context *context, void *start, size_t size,
                                struct memprof_caller caller);

/* A block that realloc is at work on. */
struct memprof_move {
    void *block;
    size_t size;
    struct memprof_totals *totals; /* null if it is not counted */
};
struct memprof_move memprof_heap_moving(struct memprof_context *context, void *block,
                                        struct memprof_caller caller);
/* Comes before memprof_heap_allocated, which gets the same RESULT and SIZE. */
void memprof_heap_moved(struct memprof_context *context, const struct memprof_move *move,
                        const void *result, size_t size);
/* After that. Until then the leak check takes the block for reachable. */
void memprof_heap_move_ends(const struct memprof_move *move);

/* Marks the capture incomplete if more bytes are live than the allocator holds. */
void memprof_heap_verify(void);

/* False if a block may have gone unseen. */
bool memprof_heap_saw_every_block(void);

/* Counts a failed allocation or a bad free, in any heap, at PATH. The caller
   sets the context's recording flag. */
void memprof_fault(struct memprof_context *context, struct memprof_cct_node *path,
                   enum memprof_key_kind kind, uint32_t heap, const void *block, size_t size);

/* Brackets changes to a context's paths and totals. */
MEMPROF_INLINE void memprof_set_recording(struct memprof_context *context, bool recording)
{
    memprof_keep_order();
    context->recording = recording;
    memprof_keep_order();
}

#endif
