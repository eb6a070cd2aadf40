/* SPDX-License-Identifier: 0BSD */
/* The common case of heap.h: one thread, no events, a small block and a path
   that has a shortcut. It calls nothing, and leaves any other case untouched. */
#ifndef MEMPROF_QUICK_HEAP_H
#define MEMPROF_QUICK_HEAP_H

#include "blocks.h"
#include "heap.h"
#include "ledger.h"
#include "rooms.h"
#include "timeline.h"

MEMPROF_INLINE struct memprof_totals *memprof_numbered_totals(uint32_t number)
{
    return (struct memprof_totals *)memprof_totals_table.base + number;
}

MEMPROF_INLINE void memprof_book_allocation(struct memprof_strand *strand, memprof_count *room,
                                            struct memprof_totals *totals, void *block, size_t size)
{
    strand->latest_block = memprof_disguise(block);
    strand->sizes[63 ^ (uint64_t)__builtin_clzll(2 * (uint64_t)size + 1)]++;
    memprof_ledger_allocate(memprof_system_heap, room, totals, size);
}

MEMPROF_INLINE void memprof_book_free(struct memprof_strand *strand, memprof_count *room,
                                      struct memprof_move block)
{
    if (memprof_disguise(block.block) == strand->latest_block) {
        block.totals->temporaries++;
        strand->latest_block = NULL;
    }
    memprof_ledger_free(memprof_system_heap, room, block.totals, block.size);
}

/* BLOCK is not null. */
MEMPROF_INLINE bool memprof_allocate_quickly(struct memprof_strand *strand, void *block,
                                             size_t size, struct memprof_caller caller,
                                             size_t spacing)
{
    uintptr_t address = (uintptr_t)block;
    const struct memprof_leaf *leaf = memprof_find_leaf(address);
    if (unlikely(!leaf || size > MEMPROF_LARGEST_SMALL ||
                 (spacing <= MEMPROF_HALF_GRANULE && size <= MEMPROF_HALF_GRANULE)))
        return false;
    uint32_t *entry = memprof_main_entry(leaf, address), number;
    if (unlikely(*entry & MEMPROF_BLOCK_LIVE) || !memprof_take_shortcut(strand, caller, &number) ||
        !memprof_tick_can_wait(strand, 0))
        return false;
    memprof_prefetch_around(entry);
    *entry = memprof_live_entry(address, number, (uint32_t)size);
    memprof_book_allocation(strand, &memprof_system_heap->room, memprof_numbered_totals(number),
                            block, size);
    return true;
}

MEMPROF_INLINE bool memprof_free_quickly(struct memprof_strand *strand, void *block)
{
    uintptr_t address = (uintptr_t)block;
    const struct memprof_leaf *leaf = memprof_find_leaf(address);
    if (unlikely(!leaf))
        return false;
    uint32_t *entry = memprof_main_entry(leaf, address), old = *entry;
    if (!memprof_entry_matches(old, address, MEMPROF_LARGEST_SMALL) ||
        !memprof_tick_can_wait(strand, 0))
        return false;
    memprof_prefetch_around(entry);
    *entry = memprof_freed_entry(address);
    memprof_book_free(strand, &memprof_system_heap->room,
                      (struct memprof_move){block, memprof_entry_code(old),
                                            memprof_numbered_totals(memprof_entry_number(old))});
    return true;
}

#endif
