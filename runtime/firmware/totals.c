/* SPDX-License-Identifier: 0BSD */
/* Keeps sums for each path, and a map from live blocks to their paths. */
#include "paths.h"

#include "core/ledger.h"

/* COUNT, in the totals or the sizes, has wrapped. */
static __attribute__((noinline, cold)) void carry(const memprof_count *count)
{
    unsigned kind = MEMPROF_SIZES;
    uintptr_t table = (uintptr_t)memprof_layout.sizes;
    if ((uintptr_t)count < table) {
        kind = MEMPROF_TOTALS;
        table = (uintptr_t)memprof_layout.totals;
    }
    memprof_add_call((uint32_t)((uintptr_t)count - table), MEMPROF_CARRY, kind);
}

INLINE void count_one(memprof_count *count)
{
    if (__builtin_expect(++*count == 0, 0))
        carry(count);
}

/* LINK is the end of the path's list of totals. */
static __attribute__((noinline)) struct memprof_totals *add_totals(uint32_t path, uint32_t caller,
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
    totals->context = caller;
    return totals;
}

/* Takes the first two words of the record. Returns null for a fault that finds no room. */
static struct memprof_totals *find_totals(uint32_t path, uint32_t caller)
{
    uint16_t *link = &memprof_layout.paths[(uint16_t)path].totals;
    for (unsigned index; (index = *link) != 0; link = &memprof_layout.next_totals[index]) {
        struct memprof_totals *totals = &memprof_layout.totals[index];
        if (totals->path == path && totals->context == caller)
            return totals;
    }
    return add_totals(path, caller, link);
}

static __attribute__((noinline)) void carry_sums(const struct memprof_totals *totals,
                                                 memprof_count size)
{
    if (totals->bytes_allocated < size)
        carry(&totals->bytes_allocated);
    if (totals->allocations == 0)
        carry(&totals->allocations);
}

static __attribute__((noinline)) void count_fault(const struct memprof_allocator_call *call,
                                                  unsigned fault)
{
    struct memprof_totals *totals =
        find_totals(memprof_find_call_path(call) | (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT |
                        fault << MEMPROF_PATH_FAULT_SHIFT,
                    (uint32_t)call->caller);
    if (!totals)
        return;
    totals->bytes_allocated += (memprof_count)call->size;
    totals->frees = ++totals->allocations;
    carry_sums(totals, (memprof_count)call->size);
    if (totals->allocations == 1 && fault == MEMPROF_KEY_FAILED && memprof_layout.note_failure)
        memprof_layout.note_failure(
            call->context,
            memprof_extend_path(STEP_FROM((uint16_t)totals->path, MEMPROF_KEY_FAILED),
                                totals->context, 0),
            0);
}

INLINE struct memprof_block **bucket_of(uintptr_t address, unsigned heap)
{
    return &memprof_layout.block_buckets[(((address ^ address >> 6) >> 3) + heap) &
                                         memprof_layout.block_mask];
}

INLINE void map_block(struct memprof_block *block, uintptr_t address, unsigned heap)
{
    struct memprof_block **bucket = bucket_of(address, heap);
    block->next = *bucket;
    *bucket = block;
}

/* Returns the link to the block, which is null if there is none. */
INLINE struct memprof_block **find_block(uintptr_t address, unsigned heap)
{
    struct memprof_block **link = bucket_of(address, heap);
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

static void release_block(const struct memprof_allocator_call *call, struct memprof_block *block)
{
    block->next = memprof_state.free_block;
    memprof_state.free_block = block;
    struct memprof_heap *heap = &memprof_layout.heaps[call->heap];
    struct memprof_totals *totals = block->totals;
    memprof_ledger_free(heap, &heap->headroom, totals, block->size);
    if (call->context->newest_block == block->address)
        count_one(&totals->temporaries);
    if (memprof_port_clock)
        memprof_note_live_bytes(heap);
}

INLINE void release_all(const struct memprof_allocator_call *call)
{
    struct memprof_block *block = memprof_layout.blocks;
    for (unsigned left = memprof_state.blocks; left > 0; left--, block++) {
        if (call->size ? block->address - call->block >= call->size
                       : call->block && block->arena != call->block)
            continue;
        struct memprof_block **link = find_block(block->address, call->heap);
        if (*link == block) {
            *link = block->next;
            release_block(call, block);
        }
    }
}

/* All but the free of a known block. */
static __attribute__((noinline)) void before_others(struct memprof_allocator_call *call,
                                                    struct memprof_block **link)
{
    struct memprof_block *block = *link;
    if (call->operation == MEMPROF_OP_FREE_ALL) {
        release_all(call);
    } else if (block) {
        *link = block->next;
        call->block = (uintptr_t)block;
        call->own = 1;
    } else if (!call->block) {
        return;
    } else if (memprof_state.unmapped) {
        memprof_state.unmapped--;
        memprof_lose(MEMPROF_LOST_BLOCKS);
    } else if (!memprof_state.ever_stopped) {
        count_fault(call, MEMPROF_KEY_UNKNOWN_FREE);
    }
}

/* A block leaves the map before the allocator can give its address to another. */
void memprof_totals_before(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_port_lock();
    struct memprof_block **link = find_block(call->block, call->heap), *block = *link;
    if (__builtin_expect(block && call->operation == MEMPROF_OP_FREE, 1)) {
        *link = block->next;
        release_block(call, block);
    } else {
        before_others(call, link);
    }
    memprof_port_unlock(lock);
}

INLINE void add_block(const struct memprof_allocator_call *call, uintptr_t address)
{
    struct memprof_block *block = memprof_state.free_block;
    if (__builtin_expect(block != NULL, 1)) {
        memprof_state.free_block = block->next;
    } else if (memprof_state.blocks < memprof_layout.max_blocks) {
        block = &memprof_layout.blocks[memprof_state.blocks++];
    } else {
        memprof_state.unmapped++;
        memprof_lose(LOSS(BLOCKS, FULL_BLOCKS));
        return;
    }
    unsigned index = call->heap;
    memprof_count size = (memprof_count)call->size;
    block->arena = call->block;
    block->size = size;
    block->address = call->context->newest_block = address;
    map_block(block, address, index);
    if (!index)
        count_one(memprof_layout.sizes + 32 - (size ? __builtin_clz((uint32_t)size) : 32));

    struct memprof_totals *totals = block->totals = find_totals(
        memprof_call_path(call) | index << MEMPROF_PATH_HEAP_SHIFT, (uint32_t)call->caller);
    if (!totals) /* only a fault gets none */
        __builtin_unreachable();
    struct memprof_heap *heap = &memprof_layout.heaps[index];
    memprof_ledger_allocate(heap, &heap->headroom, totals, size);
    if (__builtin_expect(totals->bytes_allocated < size || totals->allocations == 0, 0))
        carry_sums(totals, size);
    if (memprof_port_clock)
        memprof_note_live_bytes(heap);
}

INLINE void end_move(struct memprof_allocator_call *call, uintptr_t result)
{
    struct memprof_block *block = (struct memprof_block *)call->block;
    call->block = block->arena;
    if (memprof_call_failed(call, result))
        map_block(block, block->address, call->heap);
    else
        release_block(call, block);
}

void *memprof_totals_after(void *result, struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_port_lock();
    if (__builtin_expect(call->own, 0)) {
        if (!call->context)
            goto unlock;
        end_move(call, (uintptr_t)result);
    }
    if (!memprof_state.stopped) {
        if (result)
            add_block(call, (uintptr_t)result);
        else if (call->size)
            count_fault(call, MEMPROF_KEY_FAILED);
    }
    memprof_end_call(call);
unlock:
    memprof_port_unlock(lock);
    return result;
}
