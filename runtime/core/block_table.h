/* SPDX-License-Identifier: 0BSD */
/* Follows live blocks by heap and address: those of declared heaps, and in firmware all of them.
   Blocks of different heaps may lie inside one another.

   The port's struct memprof_live_block comes first, with an arena (hidden), a size and
   totals. Its call has the block that is moving, or null. */
#ifndef MEMPROF_CORE_BLOCK_TABLE_H
#define MEMPROF_CORE_BLOCK_TABLE_H

#include "bracket.h"
#include "ledger.h"

/* The including file defines these. Each works on the heap of CALL. */

/* Returns a block that is not in the table yet; or null, and counts the loss. */
static struct memprof_live_block *new_block(const struct memprof_allocator_call *call,
                                            uintptr_t address);
static void discard_block(struct memprof_live_block *block);
static uintptr_t address_of(const struct memprof_live_block *block);
static bool is_counted(const struct memprof_live_block *block);
/* Returns the block that is left out of the table: the one that had the same address, or null. If
   there is no room, that is BLOCK itself, and the loss is counted. */
static struct memprof_live_block *put_block(const struct memprof_allocator_call *call,
                                            struct memprof_live_block *block);
/* Takes a block out of the table. Null if there is none. */
static struct memprof_live_block *take_block(const struct memprof_allocator_call *call,
                                             uintptr_t address);
static struct memprof_account account_of(const struct memprof_allocator_call *call);
/* Told of each change, once it has been counted. */
static void note_change(const struct memprof_allocator_call *call, enum memprof_event event,
                        const struct memprof_live_block *block, bool is_peak);

/* For a block that is out of the table. */
MEMPROF_INLINE void memprof_block_table_count_free(const struct memprof_allocator_call *call,
                                                   struct memprof_live_block *block,
                                                   enum memprof_event event)
{
    if (is_counted(block))
        memprof_account_free(account_of(call), block->totals, address_of(block), block->size);
    note_change(call, event, block, false);
    discard_block(block);
}

/* The same, out of line. */
static MEMPROF_NOINLINE void memprof_block_table_free(const struct memprof_allocator_call *call,
                                                      struct memprof_live_block *block,
                                                      enum memprof_event event)
{
    memprof_block_table_count_free(call, block, event);
}

/* False if the heap has no such block. */
MEMPROF_INLINE bool memprof_block_table_release(struct memprof_allocator_call *call, bool is_moving)
{
    struct memprof_live_block *block = take_block(call, call->block);
    if (unlikely(!block || is_moving)) {
        call->moving = block;
        if (block)
            note_change(call, MEMPROF_EVENT_MOVING, block, false);
        return block != NULL;
    }
#ifdef __OPTIMIZE_SIZE__
    memprof_block_table_free(call, block, MEMPROF_EVENT_FREE);
#else
    memprof_block_table_count_free(call, block, MEMPROF_EVENT_FREE);
#endif
    return true;
}

/* False if there is no room. */
MEMPROF_INLINE bool memprof_block_table_put(const struct memprof_allocator_call *call,
                                            struct memprof_live_block *block)
{
    struct memprof_live_block *old = put_block(call, block);
    if (likely(!old))
        return true;
    /* A pool that was reset by hand gives the same address again. */
    if (old != block)
        memprof_block_table_free(call, old, MEMPROF_EVENT_FREE);
    return old != block;
}

/* Returns the block's arena. */
MEMPROF_INLINE uintptr_t memprof_block_table_end_move(const struct memprof_allocator_call *call,
                                                      bool has_failed)
{
    struct memprof_live_block *block = call->moving;
    if (!block)
        return 0;
    uintptr_t arena = memprof_hide_address(block->arena);
    if (!has_failed)
        memprof_block_table_free(call, block, MEMPROF_EVENT_MOVED);
    else if (memprof_block_table_put(call, block))
        note_change(call, MEMPROF_EVENT_UNMOVED, block, false);
    return arena;
}

/* TOTALS is null for a block that is not to be counted. */
MEMPROF_INLINE void memprof_block_table_add(const struct memprof_allocator_call *call,
                                            struct memprof_totals *totals, uintptr_t address,
                                            uintptr_t arena)
{
    struct memprof_live_block *block = new_block(call, address);
    if (unlikely(!block))
        return;
    block->arena = memprof_hide_address(arena);
    block->size = call->size;
    block->totals = totals;
    if (memprof_block_table_put(call, block) && is_counted(block))
        note_change(call, MEMPROF_EVENT_ALLOCATE, block,
                    memprof_account_allocation(account_of(call), totals, address, block->size));
}

/* Whether a call of FREE_ALL frees this block of its heap. */
MEMPROF_INLINE bool memprof_free_all_covers(const struct memprof_allocator_call *call,
                                            const struct memprof_live_block *block)
{
    if (call->size)
        return address_of(block) - call->block < call->size;
    return !call->block || memprof_hide_address(block->arena) == call->block;
}

#endif
