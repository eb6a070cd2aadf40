/* SPDX-License-Identifier: 0BSD */
/* Keeps sums for each path, and a map from live blocks to their paths. */
#include "paths.h"

#include "core/block_table.h"

/* COUNT is in the totals or the sizes. */
void memprof_count_wrapped(const memprof_count *count)
{
    unsigned kind = MEMPROF_SIZES;
    uintptr_t table = (uintptr_t)memprof_layout.sizes;
    if ((uintptr_t)count < table) {
        kind = MEMPROF_TOTALS;
        table = (uintptr_t)memprof_layout.totals;
    }
    memprof_add_call((uint32_t)((uintptr_t)count - table), MEMPROF_CARRY, kind);
}

/* LINK is the end of the path's list of totals. */
static MEMPROF_NOINLINE struct memprof_totals *add_totals(uint32_t path, uint32_t caller,
                                                          uint16_t *link)
{
    unsigned index = memprof_state.totals;
    if ((uint16_t)path == MEMPROF_NO_PATH || index == memprof_layout.max_totals) {
        memprof_lose((uint16_t)path == MEMPROF_NO_PATH ? LOSS(PATHS, FULL_STEPS)
                                                       : LOSS(PATHS, FULL_PATHS));
        if (path >> MEMPROF_PATH_FAULT_SHIFT)
            return NULL;
        index = path >> MEMPROF_PATH_HEAP_SHIFT;
        path = index << MEMPROF_PATH_HEAP_SHIFT | MEMPROF_NO_PATH;
    } else {
        *link = memprof_state.totals++;
    }
    struct memprof_totals *totals = &memprof_layout.totals[index];
    totals->path = path;
    totals->caller = caller;
    return totals;
}

/* Takes the first two words of the record. Returns null for a fault that finds no room. */
static struct memprof_totals *find_totals(uint32_t path, uint32_t caller)
{
    uint16_t *link = &memprof_layout.paths[(uint16_t)path].totals;
    for (unsigned index; (index = *link) != 0; link = &memprof_layout.next_totals[index]) {
        struct memprof_totals *totals = &memprof_layout.totals[index];
        if (totals->path == path && totals->caller == caller)
            return totals;
    }
    return add_totals(path, caller, link);
}

static MEMPROF_NOINLINE void count_fault(const struct memprof_allocator_call *call, unsigned fault)
{
    struct memprof_totals *totals =
        find_totals(memprof_find_call_path(call) | (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT |
                        fault << MEMPROF_PATH_FAULT_SHIFT,
                    (uint32_t)call->caller);
    if (!totals)
        return;
    memprof_ledger_fault(totals, call->size);
    if (totals->allocations == 1 && fault == MEMPROF_KEY_FAILED && memprof_layout.mark_failure)
        memprof_layout.mark_failure(
            call->context,
            memprof_extend_path(PATH_FROM((uint16_t)totals->path, MEMPROF_KEY_FAILED),
                                totals->caller, 0));
}

MEMPROF_INLINE struct memprof_live_block *
new_block(__attribute__((unused)) const struct memprof_allocator_call *call, uintptr_t address)
{
    struct memprof_live_block *block = memprof_state.free_block;
    if (likely(block)) {
        memprof_state.free_block = block->next;
    } else if (memprof_state.blocks < memprof_layout.max_blocks) {
        block = &memprof_layout.blocks[memprof_state.blocks++];
    } else {
        memprof_state.unmapped++;
        memprof_lose(LOSS(BLOCKS, FULL_BLOCKS));
        return NULL;
    }
    block->address = address;
    return block;
}

MEMPROF_INLINE void discard_block(struct memprof_live_block *block)
{
    block->next = memprof_state.free_block;
    memprof_state.free_block = block;
}

MEMPROF_INLINE uintptr_t address_of(const struct memprof_live_block *block)
{
    return block->address;
}

MEMPROF_INLINE bool is_counted(__attribute__((unused)) const struct memprof_live_block *block)
{
    return true;
}

MEMPROF_INLINE struct memprof_live_block **bucket_of(uintptr_t address, unsigned heap)
{
    return &memprof_layout.block_buckets[(((address ^ address >> 6) >> 3) + heap) &
                                         memprof_layout.block_mask];
}

/* Returns the link to the block, which is null if there is none. */
MEMPROF_INLINE struct memprof_live_block **find_block(uintptr_t address, unsigned heap)
{
    struct memprof_live_block **link = bucket_of(address, heap);
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

MEMPROF_INLINE struct memprof_live_block *put_block(const struct memprof_allocator_call *call,
                                                    struct memprof_live_block *block)
{
    struct memprof_live_block **link = find_block(block->address, call->heap), *old = *link;
    block->next = old ? old->next : NULL;
    *link = block;
    return old;
}

MEMPROF_INLINE struct memprof_live_block *take_block(const struct memprof_allocator_call *call,
                                                     uintptr_t address)
{
    struct memprof_live_block **link = find_block(address, call->heap), *block = *link;
    if (block)
        *link = block->next;
    return block;
}

MEMPROF_INLINE struct memprof_account account_of(const struct memprof_allocator_call *call)
{
    struct memprof_heap *heap = &memprof_layout.heaps[call->heap];
    return (struct memprof_account){call->heap, heap, &heap->headroom, &call->context->latest,
                                    memprof_layout.sizes};
}

MEMPROF_INLINE void note_change(const struct memprof_allocator_call *call, enum memprof_event event,
                                __attribute__((unused)) const struct memprof_live_block *block,
                                bool is_peak)
{
    if (event != MEMPROF_EVENT_MOVING && event != MEMPROF_EVENT_UNMOVED && HAS_CLOCK)
        memprof_note_heap(call->heap, is_peak);
}

static MEMPROF_NOINLINE void release_unknown(const struct memprof_allocator_call *call)
{
    if (memprof_state.unmapped) {
        memprof_state.unmapped--;
        memprof_lose(MEMPROF_LOST_BLOCKS);
    } else if (!memprof_state.ever_stopped) {
        count_fault(call, MEMPROF_KEY_UNKNOWN_FREE);
    }
}

MEMPROF_INLINE void record_release(struct memprof_allocator_call *call, bool is_moving)
{
    if (unlikely(!memprof_block_table_release(call, is_moving)))
        release_unknown(call);
}

static void record_free_all(struct memprof_allocator_call *call)
{
    struct memprof_live_block *block = memprof_layout.blocks;
    for (unsigned left = memprof_state.blocks; left > 0; left--, block++) {
        struct memprof_live_block **link;
        if (memprof_free_all_covers(call, block) &&
            *(link = find_block(block->address, call->heap)) == block) {
            *link = block->next;
            memprof_block_table_free(call, block, MEMPROF_EVENT_FREE);
        }
    }
}

MEMPROF_INLINE uintptr_t record_move_end(struct memprof_allocator_call *call, bool has_failed)
{
    return memprof_block_table_end_move(call, has_failed);
}

MEMPROF_INLINE void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                                      uintptr_t arena)
{
    if (memprof_state.stopped)
        return;
    uint32_t path = memprof_call_path(call) | (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT;
    memprof_block_table_add(call, find_totals(path, (uint32_t)call->caller), address, arena);
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    if (!memprof_state.stopped)
        count_fault(call, MEMPROF_KEY_FAILED);
}

void memprof_totals_begin(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_port_lock();
    memprof_bracket_begin(call);
    memprof_port_unlock(lock);
}

void *memprof_totals_end(void *result, struct memprof_allocator_call *call)
{
    if (call->is_ignored)
        return result;
    uintptr_t lock = memprof_port_lock();
    memprof_bracket_end(call, (uintptr_t)result);
    memprof_close_call(call);
    memprof_port_unlock(lock);
    return result;
}
