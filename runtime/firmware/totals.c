/* SPDX-License-Identifier: 0BSD */
/* Keeps sums for each path, and a map from live blocks to their paths. */
#include "paths.h"

struct memprof_live_block {
    struct memprof_live_block *next;
    struct memprof_totals *totals;
    uintptr_t address;
    uintptr_t arena;
    memprof_count size;
};

#include "core/block_table.h"
#include "core/snapshot.h"
#include "core/timeline.h"

enum {
    SIZE_CLASSES = 8 * sizeof(memprof_count) + 1,
    TIMELINE_BUCKETS = 16,
    FIRST_BUCKET_TICKS = 1024,
    SHORTENED_FRAMES = 3
};

struct totals_link {
    struct totals_link *next;
    struct memprof_totals *totals;
};

static struct {
    struct memprof_live_block **block_buckets, *free_block;
    struct totals_link **totals_buckets, *free_link;
    memprof_count *sizes;
    struct memprof_timeline *timeline;
    uint32_t unmapped; /* live blocks that found no room */
    struct memprof_timeline_cursor cursor;
} kept;

MEMPROF_INLINE unsigned block_mask(void)
{
    return 2U * memprof_layout.bucket_mask + 1;
}

void memprof_totals_start(void)
{
    unsigned buckets = memprof_layout.bucket_mask + 1U;
    kept.sizes = memprof_add_table(MEMPROF_SIZES, 0, SIZE_CLASSES * sizeof(memprof_count));
    if (HAS_CLOCK) {
        kept.timeline = memprof_add_table(MEMPROF_TIMELINE, 0,
                                          8 + TIMELINE_BUCKETS * sizeof kept.timeline->buckets[0]);
        kept.timeline->bucket_ticks = FIRST_BUCKET_TICKS;
    }
    kept.totals_buckets =
        memprof_add_table(MEMPROF_PRIVATE, 0, 3 * buckets * (unsigned)sizeof(void *));
    kept.block_buckets = (struct memprof_live_block **)(kept.totals_buckets + buckets);
    memprof_layout.header->flags = MEMPROF_HAS_TOTALS;
    memprof_start_slabs();
    /* The last of the RAM is for live blocks, which keep the totals exact. */
    struct memprof_table *tables = memprof_state.tables;
    tables[TABLE_PATHS].reserve = memprof_state.few_slabs;
    tables[TABLE_ARCS].reserve = memprof_state.free_slabs / 2;
    tables[TABLE_SNAPSHOT].reserve = memprof_state.few_slabs / 2;
}

/* COUNT is in the totals or the sizes. */
void memprof_count_wrapped(const memprof_count *count)
{
    const struct memprof_chunk *table = (struct memprof_chunk *)kept.sizes - 1;
    FOR_EACH_SLAB (slab)
        if ((uintptr_t)slab < (uintptr_t)count)
            table = slab;
    memprof_state.changes++;
    memprof_add_call(table->offset + (uint32_t)((uintptr_t)count - (uintptr_t)(table + 1)),
                     MEMPROF_CARRY, table->kind);
}

static struct memprof_known_heap *heap_of(const struct memprof_allocator_call *call)
{
    struct memprof_known_heap *heap = &memprof_state.system_heap;
    for (unsigned left = call->heap; left > 0; left--)
        heap = heap->next;
    return heap;
}

/* PATH is the first word of the record. Returns null if there is no room. */
static struct memprof_totals *find_totals(const struct memprof_allocator_call *call, uint32_t path)
{
    uint32_t caller = (uint32_t)call->caller;
    struct totals_link **bucket =
        &kept.totals_buckets[(path + caller / 2) & memprof_layout.bucket_mask];
    struct totals_link *link = *bucket;
    for (; link; link = link->next)
        if (link->totals->path == path && link->totals->caller == caller)
            return link->totals;
    struct memprof_known_heap *heap = heap_of(call);
    if (!heap->rest && (heap->rest = memprof_take(TABLE_TOTALS, sizeof *heap->rest)) != NULL)
        heap->rest->path = (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT | MEMPROF_NO_PATH;
    if (!kept.free_link)
        kept.free_link = memprof_take(TABLE_PRIVATE, sizeof *link);
    if ((uint16_t)path == MEMPROF_NO_PATH || !(link = kept.free_link) ||
        !(link->totals = memprof_take(TABLE_TOTALS, sizeof *link->totals)))
        return NULL;
    kept.free_link = NULL;
    link->next = *bucket;
    *bucket = link;
    link->totals->path = path;
    link->totals->caller = caller;
    return link->totals;
}

/* For a call whose whole path finds no room: that of its innermost frames, or of the call alone.
   These may use RAM that whole paths leave. */
static MEMPROF_NOINLINE struct memprof_totals *
shortened_totals(const struct memprof_allocator_call *call, uint32_t heap_and_fault)
{
    memprof_want_path(call);
    memprof_state.tables[TABLE_PATHS].reserve = memprof_state.few_slabs / 2;
    const struct memprof_frame *top = memprof_live_top(memprof_call_floor(call)), *frame = top;
    for (unsigned left = SHORTENED_FRAMES; left > 0 && frame->previous; left--)
        frame = frame->previous;
    unsigned root = memprof_extend_path(PATH_FROM(call->context->root, MEMPROF_KEY_CUT), 0, 0);
    unsigned path = root;
    for (; frame != top; frame = frame->next)
        if (!memprof_frame_is_site(frame))
            path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_FUNCTION),
                                       path == root ? 0 : (uint32_t)frame->caller,
                                       (uint32_t)frame->function);
    memprof_state.tables[TABLE_PATHS].reserve = memprof_state.few_slabs;
    struct memprof_totals *totals = find_totals(call, path | heap_and_fault);
    return totals || root == MEMPROF_NO_PATH ? totals : find_totals(call, root | heap_and_fault);
}

MEMPROF_INLINE struct memprof_totals *totals_of(const struct memprof_allocator_call *call,
                                                unsigned path, unsigned fault)
{
    uint32_t heap_and_fault =
        (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT | fault << MEMPROF_PATH_FAULT_SHIFT;
    struct memprof_totals *totals = find_totals(call, path | heap_and_fault);
    return likely(totals) ? totals : shortened_totals(call, heap_and_fault);
}

static MEMPROF_NOINLINE void count_fault(const struct memprof_allocator_call *call, unsigned fault)
{
    struct memprof_totals *totals = totals_of(call, memprof_find_call_path(call), fault);
    if (!totals)
        return;
    memprof_ledger_fault(totals, call->size);
    if (totals->allocations == 1 && fault == MEMPROF_KEY_FAILED)
        memprof_mark_failure(call->context, memprof_extend_path(PATH_FROM((uint16_t)totals->path,
                                                                          MEMPROF_KEY_FAILED),
                                                                totals->caller, 0));
}

void memprof_totals_mark(struct memprof_marker *marker)
{
    const struct memprof_heap *heap = memprof_state.system_heap.record;
    marker->live_bytes = heap->peak_bytes - heap->headroom;
    memprof_state.tables[TABLE_SNAPSHOT].slab = NULL;
    FOR_EACH_SLAB (slab) {
        if (slab->kind != MEMPROF_TOTALS || !memprof_has_snapshot(marker->kind))
            continue;
        const struct memprof_totals *totals = (const struct memprof_totals *)(slab + 1);
        for (; (uintptr_t)totals < (uintptr_t)(slab + 1) + slab->length; totals++) {
            if (!memprof_holds_blocks(totals))
                continue;
            struct memprof_holding *holding = memprof_take(TABLE_SNAPSHOT, sizeof *holding);
            if (holding)
                memprof_copy_holdings(holding, 1, totals, 1);
            else
                memprof_want(memprof_layout.header->lost[MEMPROF_LOST_STORAGE], sizeof *holding,
                             MEMPROF_LOST_STORAGE);
        }
    }
}

static MEMPROF_NOINLINE void lose_block(void)
{
    if (++kept.unmapped > memprof_room()->most_unmapped)
        memprof_room()->most_unmapped = kept.unmapped;
    memprof_lose(LOSS(BLOCKS, FULL_RAM));
}

MEMPROF_INLINE struct memprof_live_block *
new_block(__attribute__((unused)) const struct memprof_allocator_call *call, uintptr_t address)
{
    struct memprof_live_block *block = kept.free_block;
    if (likely(block)) {
        kept.free_block = block->next;
    } else if (!(block = memprof_take(TABLE_PRIVATE, sizeof *block))) {
        lose_block();
        return NULL;
    }
    block->address = address;
    return block;
}

MEMPROF_INLINE void discard_block(struct memprof_live_block *block)
{
    block->next = kept.free_block;
    kept.free_block = block;
}

MEMPROF_INLINE uintptr_t address_of(const struct memprof_live_block *block)
{
    return block->address;
}

MEMPROF_INLINE bool is_counted(__attribute__((unused)) const struct memprof_live_block *block)
{
    return true;
}

MEMPROF_INLINE struct memprof_live_block **bucket_of(uintptr_t address)
{
    return &kept.block_buckets[(address ^ address >> 6) >> 3 & block_mask()];
}

MEMPROF_INLINE bool is_of_heap(const struct memprof_live_block *block, unsigned heap)
{
    return (uint8_t)(block->totals->path >> MEMPROF_PATH_HEAP_SHIFT) == heap;
}

/* Returns the link to the block, which is null if there is none. */
MEMPROF_INLINE struct memprof_live_block **find_block(uintptr_t address, unsigned heap)
{
    struct memprof_live_block **link = bucket_of(address);
    while (*link && ((*link)->address != address || !is_of_heap(*link, heap)))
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
    struct memprof_heap *heap =
        likely(!call->heap) ? memprof_state.system_heap.record : heap_of(call)->record;
    return (struct memprof_account){call->heap, heap, &heap->headroom, &call->context->latest,
                                    kept.sizes};
}

static MEMPROF_NOINLINE void note_time(const struct memprof_allocator_call *call, bool is_peak)
{
    memprof_read_clock();
    uint64_t now = memprof_layout.header->duration;
    struct memprof_heap *heap = heap_of(call)->record;
    if (is_peak)
        heap->peak_time = now;
    memprof_count live_bytes = heap->peak_bytes - heap->headroom;
    if (!call->heap)
        memprof_timeline_add(kept.timeline, TIMELINE_BUCKETS, &kept.cursor, now, live_bytes,
                             live_bytes);
}

MEMPROF_INLINE void note_change(const struct memprof_allocator_call *call, enum memprof_event event,
                                __attribute__((unused)) const struct memprof_live_block *block,
                                bool is_peak)
{
    /* Shares of a peak add up only if it stood still while they were sent. */
    if (is_peak)
        memprof_state.changes++;
    if (event != MEMPROF_EVENT_MOVING && event != MEMPROF_EVENT_UNMOVED && HAS_CLOCK)
        note_time(call, is_peak);
}

static MEMPROF_NOINLINE void release_unknown(const struct memprof_allocator_call *call)
{
    if (kept.unmapped) {
        kept.unmapped--;
        memprof_lose(MEMPROF_LOST_BLOCKS);
    } else if (!memprof_room()->was_stopped) {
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
    for (unsigned bucket = 0; bucket <= block_mask(); bucket++) {
        for (struct memprof_live_block **link = &kept.block_buckets[bucket], *block;
             (block = *link) != NULL;) {
            if (is_of_heap(block, call->heap) && memprof_free_all_covers(call, block)) {
                *link = block->next;
                memprof_block_table_free(call, block, MEMPROF_EVENT_FREE);
            } else {
                link = &block->next;
            }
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
    struct memprof_totals *totals = totals_of(call, memprof_call_path(call), 0);
    if (likely(totals) || (totals = heap_of(call)->rest) != NULL)
        memprof_block_table_add(call, totals, address, arena);
    else
        lose_block();
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    if (!memprof_state.stopped && call != call->context->failed_call)
        count_fault(call, MEMPROF_KEY_FAILED);
}

void memprof_totals_begin(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_lock();
    memprof_bracket_begin(call);
    memprof_unlock(lock);
}

void *memprof_totals_end(void *result, struct memprof_allocator_call *call)
{
    if (call->is_ignored)
        return memprof_end_ignored_call(result, call);
    uintptr_t lock = memprof_lock();
    memprof_bracket_end(call, (uintptr_t)result);
    memprof_close_call(call);
    memprof_unlock(lock);
    return result;
}
