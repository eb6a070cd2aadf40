/* SPDX-License-Identifier: 0BSD */
/* A forked child counts only its own blocks. Those that it inherited stay in the map of blocks, so
   freeing one is no fault. They are known by their totals, which come before the child's own. */
#ifndef MEMPROF_HEAP_INHERITANCE_H
#define MEMPROF_HEAP_INHERITANCE_H

#include "heap/blocks.h"
#include "record/paths.h"

extern uint32_t memprof_inherited_totals MEMPROF_HIDDEN; /* how many */

MEMPROF_INLINE uint32_t memprof_first_own_totals(void)
{
    return memprof_inherited_totals;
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

/* True in a child that has no live block of its own, and so no leak to look for. */
bool memprof_holds_only_inherited_blocks(void);

/* Hold the heap lock. */
void memprof_inherited_block_freed(uint32_t heap, size_t size);

/* The context's next allocation finds its path afresh. */
void memprof_forget_paths(struct memprof_context *context);

/* In a new child: what the heaps hold becomes its inheritance, and its own paths start. */
void memprof_inherit(struct memprof_heap *heaps, uint32_t count);

#endif
