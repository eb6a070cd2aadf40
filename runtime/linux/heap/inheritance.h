/* SPDX-License-Identifier: 0BSD */
/* A forked child counts only its own blocks. Those that it inherited stay in the map of blocks, so
   freeing one is no fault. They are known by their totals, which come before the child's own. */
#ifndef MEMPROF_HEAP_INHERITANCE_H
#define MEMPROF_HEAP_INHERITANCE_H

#include "heap/blocks.h"
#include "record/paths.h"

/* The lowest entry that a block of this process can have, in the lower half of a granule. */
extern int32_t memprof_lowest_own_entry MEMPROF_HIDDEN;

MEMPROF_INLINE uint32_t memprof_first_own_totals(void)
{
    return (uint32_t)(memprof_lowest_own_entry - MEMPROF_BLOCK_LIVE) >> MEMPROF_CODE_BITS;
}

/* At the start of an update. A child that a handler forked during the last one has no history yet.
 */
MEMPROF_INLINE void memprof_begin_history_if_due(struct memprof_context *context)
{
    if (unlikely(memprof_between_updates))
        memprof_between_updates(context);
}

MEMPROF_INLINE bool memprof_is_inherited(const struct memprof_totals *totals)
{
    return memprof_totals_number(totals) < memprof_first_own_totals();
}

/* Whether the entry is BLOCK's, and that is live, counted and not inherited. */
MEMPROF_INLINE bool memprof_entry_is_own(uint32_t entry, uintptr_t block)
{
    return likely((int32_t)(entry ^ memprof_half_of(block)) >= memprof_lowest_own_entry) &&
           likely(memprof_entry_code(entry) <= MEMPROF_CODE_LARGE);
}

/* True in a child that has no live block of its own, and so no leak to look for. */
bool memprof_holds_only_inherited_blocks(void);

/* Hold the heap lock. */
void memprof_inherited_block_freed(uint32_t heap, size_t size);

/* The context's next allocation finds its path afresh. */
void memprof_forget_paths(struct memprof_context *context);

/* In a new child: what the heaps hold becomes its inheritance, and its own paths start. */
void memprof_inherit(struct memprof_heap *heaps, uint32_t count);

#endif
