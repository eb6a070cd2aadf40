/* SPDX-License-Identifier: 0BSD */
/* The common case of heap/heap.h: one thread or a quota, no events, and a path that is in
   the cache. It is inline, and leaves any other case untouched. */
#ifndef MEMPROF_HEAP_FAST_PATH_H
#define MEMPROF_HEAP_FAST_PATH_H

#include "core/ledger.h"
#include "heap/blocks.h"
#include "heap/heap.h"
#include "heap/old_pointers.h"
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

/* Where the context counts without a lock, or null. Close its quota afterwards. */
MEMPROF_INLINE memprof_count *memprof_own_headroom(struct memprof_context *context, size_t needed)
{
    if (likely(*memprof_single_threaded))
        return &memprof_system_heap->headroom;
    return memprof_quota_open(context, needed) ? &context->quota : NULL;
}

/* If it counts the block, IS_YOUNG says whether the path was: see heap/old_pointers.h. */
MEMPROF_INLINE bool memprof_allocate_quickly(struct memprof_context *context, void *block,
                                             size_t size, uint32_t number, size_t spacing,
                                             bool *is_young)
{
    uintptr_t address = (uintptr_t)block;
    const struct memprof_leaf *leaf = memprof_find_leaf(address);
    if (unlikely(!leaf))
        return false;
    uint32_t *entry = memprof_main_entry(leaf, address);
    if (memprof_goes_aside(address, MAX(size, spacing)) &&
        !(entry = memprof_side_entry(leaf, address)))
        return false;
    memprof_count *headroom;
    if (unlikely(*entry & MEMPROF_BLOCK_LIVE || !memprof_tick_can_wait(context, size) ||
                 !(headroom = memprof_own_headroom(context, size))))
        return false;
    memprof_prefetch_around(entry);
    memprof_block_write(entry, address, number, size);
    struct memprof_totals *totals = memprof_numbered_totals(number);
    /* To read the totals again after their update would stall. */
    *is_young = memprof_path_is_young(totals->bytes_allocated);
    memprof_book_allocation(context, headroom, totals, block, size);
    memprof_quota_close(context);
    return true;
}

MEMPROF_INLINE bool memprof_free_entry_quickly(struct memprof_context *context, void *block,
                                               uint32_t *entry)
{
    struct memprof_move freed = {block, memprof_block_size(entry),
                                 memprof_numbered_totals(memprof_entry_number(*entry))};
    memprof_count *headroom;
    /* The totals of an inherited block are zeros, and so no context's. */
    if (unlikely(freed.totals->context != context->index) ||
        !memprof_tick_can_wait(context, freed.size) ||
        unlikely(!(headroom = memprof_own_headroom(context, 0))))
        return false;
    memprof_prefetch_around(entry);
    memprof_block_erase(entry, freed.size);
    memprof_book_free(context, headroom, freed);
    memprof_quota_close(context);
    return true;
}

MEMPROF_INLINE bool memprof_free_quickly(struct memprof_context *context, void *block,
                                         size_t spacing)
{
    uintptr_t address = (uintptr_t)block;
    const struct memprof_leaf *leaf = memprof_find_leaf(address);
    if (unlikely(!leaf))
        return false;
    uint32_t *entry = memprof_main_entry(leaf, address);
    /* Apart, so that the commonest blocks are tested for their size only once. */
    if (memprof_entry_matches(*entry, address, MEMPROF_LARGEST_SMALL))
        return memprof_free_entry_quickly(context, block, entry);
    return (memprof_entry_matches(*entry, address, MEMPROF_CODE_LARGE) ||
            (memprof_goes_aside(address, spacing) && (entry = memprof_side_entry(leaf, address)) &&
             memprof_entry_matches(*entry, address, MEMPROF_CODE_LARGE))) &&
           memprof_free_entry_quickly(context, block, entry);
}

/* Leaves the heap, after memprof_allocate_quickly has counted the block. */
MEMPROF_INLINE void *memprof_finish_quickly(struct memprof_context *context, void *block,
                                            size_t size, size_t filled, uint32_t number,
                                            bool is_young)
{
    memprof_keep_order();
    if (unlikely(is_young || context->has_deferred_signals))
        return memprof_heap_finish_block(context, block, size, filled,
                                         memprof_numbered_totals(number));
    context->in_allocator = 0;
    return block;
}

/* For a context that has entered the heap and may count. BLOCK is not null, and the allocator has
   given its first FILLED bytes a value. */
MEMPROF_INLINE void *memprof_count_block(struct memprof_context *context, void *block, size_t size,
                                         size_t filled, struct memprof_caller caller,
                                         size_t spacing)
{
    uint64_t hash = memprof_hash_records(context, caller.stack_pointer);
    uint32_t number;
    bool is_young;
    if (unlikely(!memprof_path_cache_find(context, hash, &number) ||
                 !memprof_allocate_quickly(context, block, size, number, spacing, &is_young))) {
        context->heap_call = (struct memprof_heap_call){caller, NULL, hash, filled, spacing};
        return memprof_count_block_of_library(context, block, size);
    }
    return memprof_finish_quickly(context, block, size, filled, number, is_young);
}

/* These two do all that memprof_heap_allocated and _freeing do, the quick way if they can. */
MEMPROF_INLINE void *memprof_count_allocation(struct memprof_context *context, void *block,
                                              size_t size, size_t filled,
                                              struct memprof_caller caller, size_t spacing)
{
    return unlikely(!context || !block || memprof_is_paused || context->recording)
               ? memprof_heap_allocated(context, block, size, filled, caller, spacing)
               : memprof_count_block(context, block, size, filled, caller, spacing);
}

MEMPROF_INLINE void memprof_count_free(struct memprof_context *context, void *block,
                                       struct memprof_caller caller)
{
    if (unlikely(!context || context->recording || !memprof_free_quickly(context, block, 0)))
        memprof_heap_freeing(context, block, caller);
    else
        memprof_take_any_signals(context);
}

#endif
