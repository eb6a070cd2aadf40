/* SPDX-License-Identifier: 0BSD */
/* The common case of heap/heap.h: one thread or a quota, no events, and a path that is in
   the cache. It is inline, and leaves any other case untouched. */
#ifndef MEMPROF_HEAP_FAST_PATH_H
#define MEMPROF_HEAP_FAST_PATH_H

#include "core/ledger.h"
#include "heap/blocks.h"
#include "heap/heap.h"
#include "heap/inheritance.h"
#include "heap/quotas.h"
#include "heap/timeline.h"

MEMPROF_INLINE struct memprof_account memprof_system_account(struct memprof_context *context,
                                                             memprof_count *headroom)
{
    return (struct memprof_account){0, memprof_system_heap, headroom, &context->latest,
                                    context->sizes};
}

/* The clock is not read here: the timeline's next note finds that the peak has risen. */
MEMPROF_INLINE void memprof_book_allocation(struct memprof_context *context,
                                            memprof_count *headroom, struct memprof_totals *totals,
                                            void *block, size_t size)
{
    context->record->last_path = totals->path;
    memprof_account_allocation(memprof_system_account(context, headroom), totals, (uintptr_t)block,
                               size);
}

MEMPROF_INLINE void memprof_book_free(struct memprof_context *context, memprof_count *headroom,
                                      struct memprof_move block)
{
    memprof_account_free(memprof_system_account(context, headroom), block.totals,
                         (uintptr_t)block.block, block.size);
}

/* BLOCK is not null. */
MEMPROF_INLINE bool memprof_allocate_quickly(struct memprof_context *context, void *block,
                                             size_t size, struct memprof_caller caller,
                                             size_t spacing, bool is_alone)
{
    uintptr_t address = (uintptr_t)block;
    const struct memprof_leaf *leaf = memprof_find_leaf(address);
    if (unlikely(!leaf || size >= MEMPROF_BLOCK_NUMBERS))
        return false;
    uint32_t *entry = memprof_main_entry(leaf, address), number;
    if (memprof_goes_aside(address, size > spacing ? size : spacing) &&
        !(entry = memprof_side_entry(leaf, address)))
        return false;
    if (unlikely(*entry & MEMPROF_BLOCK_LIVE) ||
        !memprof_path_cache_find(context, caller, &number) ||
        !memprof_tick_can_wait(context, size) || (!is_alone && !memprof_quota_open(context, size)))
        return false;
    memprof_prefetch_around(entry);
    memprof_block_write(entry, address, number, size);
    memprof_book_allocation(context, is_alone ? &memprof_system_heap->headroom : &context->quota,
                            memprof_numbered_totals(number), block, size);
    if (!is_alone)
        memprof_quota_close(context);
    return true;
}

MEMPROF_INLINE bool memprof_free_quickly(struct memprof_context *context, void *block,
                                         size_t spacing, bool is_alone)
{
    uintptr_t address = (uintptr_t)block;
    const struct memprof_leaf *leaf = memprof_find_leaf(address);
    if (unlikely(!leaf))
        return false;
    uint32_t *entry = memprof_main_entry(leaf, address), old = *entry;
    if (!memprof_entry_is_own(old, address) &&
        (!memprof_goes_aside(address, spacing) || !(entry = memprof_side_entry(leaf, address)) ||
         !memprof_entry_is_own(old = *entry, address)))
        return false;
    struct memprof_totals *totals = memprof_numbered_totals(memprof_entry_number(old));
    size_t size = memprof_block_size(entry);
    if (!memprof_tick_can_wait(context, size) ||
        (!is_alone && (totals->context != context->index || !memprof_quota_open(context, 0))))
        return false;
    memprof_prefetch_around(entry);
    memprof_block_erase(entry);
    memprof_book_free(context, is_alone ? &memprof_system_heap->headroom : &context->quota,
                      (struct memprof_move){block, size, totals});
    if (!is_alone)
        memprof_quota_close(context);
    return true;
}

/* These two do all that memprof_heap_allocated and _freeing do, the quick way if they can. */
MEMPROF_INLINE void *memprof_count_allocation(struct memprof_context *context, void *block,
                                              size_t size, struct memprof_caller caller,
                                              size_t spacing)
{
    if (!context || !block || memprof_is_paused || context->recording ||
        !memprof_allocate_quickly(context, block, size, caller, spacing, *memprof_single_threaded))
        return memprof_heap_allocated(context, block, size, caller, spacing);
    memprof_keep_order();
    memprof_heap_leave(context);
    return block;
}

MEMPROF_INLINE void memprof_count_free(struct memprof_context *context, void *block,
                                       struct memprof_caller caller)
{
    if (!context || context->recording ||
        !memprof_free_quickly(context, block, 0, *memprof_single_threaded))
        memprof_heap_freeing(context, block, caller);
}

#endif
