/* SPDX-License-Identifier: 0BSD */
/* Keeps sums for each path, and a map from live blocks to their paths. */
#include "concurrency/fence.h"
#include "frames.h"

#include "core/block_table.h"
#include "core/snapshot.h"

__asm__(".globl memprof_with_totals");

enum { SHORTENED_FRAMES = 3 };

struct totals_link {
    struct totals_link *next;
    struct memprof_totals *totals;
};

static struct {
    struct memprof_live_block **block_buckets, *free_block;
    struct totals_link **totals_buckets, *free_link;
    uint32_t block_mask, block_changes;
    uint32_t unmapped; /* live blocks that found no room */
} kept;

void memprof_totals_start(void)
{
    unsigned buckets = memprof_layout.bucket_mask + 1U;
    memprof_state.system_heap.sizes = memprof_add_table(MEMPROF_SIZES, 0, SIZES_BYTES);
    memprof_state.header->flags = MEMPROF_HAS_TOTALS;
    memprof_start_slabs();
    memprof_start_path_table();
    kept.totals_buckets = memprof_take_private(3 * buckets * (unsigned)sizeof(void *));
    kept.block_buckets = (struct memprof_live_block **)(kept.totals_buckets + buckets);
    kept.block_mask = 2 * buckets - 1;
}

/* COUNT is in the totals or the sizes. */
static void *add_carry(void *count, __attribute__((unused)) uintptr_t number)
{
    const struct memprof_chunk *table = (struct memprof_chunk *)memprof_state.system_heap.sizes - 1;
    FOR_EACH_SLAB (slab) {
        memprof_pause();
        if ((uintptr_t)slab < (uintptr_t)count)
            table = slab;
    }
    memprof_pause();
    memprof_state.changes++;
    memprof_add_call(table->offset + (uint32_t)((uintptr_t)count - (uintptr_t)(table + 1)),
                     MEMPROF_CARRY, table->kind);
    memprof_pause();
    return NULL;
}

/* The caller holds the lock, so the job need not be on its stack. */
void memprof_count_wrapped(const memprof_count *count)
{
    static struct memprof_job job;
    if (memprof_state.job_depth) {
        add_carry((void *)count, 0);
        return;
    }
    job.work = add_carry;
    job.object = (void *)count;
    memprof_run_job(&job);
}

/* PATH is the first word of a record. */
MEMPROF_INLINE struct totals_link **totals_bucket(uint32_t path, uint32_t caller)
{
    return &kept.totals_buckets[(path + caller / 2) & memprof_layout.bucket_mask];
}

MEMPROF_INLINE bool is_for(const struct totals_link *link, uint32_t path, uint32_t caller)
{
    return link->totals->path == path && link->totals->caller == caller;
}

/* Returns null if there is no room. */
static struct memprof_totals *find_totals(const struct memprof_allocator_call *call, uint32_t path)
{
    uint32_t caller = (uint32_t)call->caller;
    struct totals_link **bucket = totals_bucket(path, caller), *link = *bucket;
    for (memprof_pause(); link; link = link->next, memprof_pause_soon())
        if (is_for(link, path, caller))
            return link->totals;
    memprof_pause();
    struct memprof_known_heap *heap = call->known_heap;
    if (!heap->rest && (heap->rest = memprof_take(TABLE_TOTALS, sizeof *heap->rest)) != NULL)
        heap->rest->path = (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT | MEMPROF_NO_PATH;
    if (!kept.free_link)
        kept.free_link = memprof_take_private(sizeof *link);
    if ((uint16_t)path == MEMPROF_NO_PATH || !(link = kept.free_link) ||
        !(link->totals = memprof_take(TABLE_TOTALS, sizeof *link->totals)))
        return NULL;
    kept.free_link = NULL;
    link->totals->path = path;
    link->totals->caller = caller;
    link->next = *bucket;
    memprof_fence(); /* known_totals searches with no lock */
    *bucket = link;
    return link->totals;
}

/* Tells the call's path from others, and adds each step that has no record to what RAM lacks. */
MEMPROF_INLINE uint32_t sketch_path(const struct memprof_allocator_call *call,
                                    const struct memprof_frame *top)
{
    const struct memprof_context *context = top->context;
    uint32_t hash = 0;
    memprof_pause();
    for (const struct memprof_frame *frame = &context->first; frame != top; frame = frame->next) {
        memprof_pause_soon();
        hash = (hash + (frame->previous ? (uint32_t)frame->caller : 0)) * 0x9e3779b1 +
               (uint32_t)frame->function;
        if (frame->path == MEMPROF_NO_PATH)
            memprof_sketch(memprof_room()->wanted, hash + context->index);
    }
    if (context->tag_depth)
        hash = memprof_hash_tags(hash, context);
    return hash * 31 + (uint32_t)call->caller + call->heap + context->index;
}

/* A call whose whole path finds no room gets that of its innermost frames, or of the call alone. */
static struct memprof_totals *totals_of(const struct memprof_allocator_call *call, unsigned fault)
{
    memprof_pause();
    uint32_t heap_and_fault =
        (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT | fault << MEMPROF_PATH_FAULT_SHIFT;
    struct memprof_frame *top = memprof_call_top(call);
    struct memprof_totals *totals = find_totals(call, memprof_call_path(top) | heap_and_fault);
    if (!totals)
        memprof_want(sketch_path(call, top), 2 * sizeof *totals, MEMPROF_LOST_PATHS);
    for (int frames = SHORTENED_FRAMES; !totals && frames >= 0; frames -= SHORTENED_FRAMES)
        totals = find_totals(call, memprof_shortened_path(top, (unsigned)frames) | heap_and_fault);
    memprof_pause();
    return totals;
}

static MEMPROF_NOINLINE void count_fault(const struct memprof_allocator_call *call, unsigned fault)
{
    struct memprof_totals *totals = totals_of(call, fault);
    if (!totals)
        return;
    memprof_ledger_fault(totals, call->size);
    if (totals->allocations == 1 && fault == MEMPROF_KEY_FAILED)
        memprof_add_marker(
            memprof_context_of(call),
            memprof_extend_path(PATH_FROM((uint16_t)totals->path, MEMPROF_KEY_FAILED),
                                totals->caller, 0),
            0, MEMPROF_MARK_FAILURE);
}

void memprof_totals_mark(struct memprof_marker *marker)
{
    const struct memprof_heap *heap = memprof_state.system_heap.record;
    marker->live_bytes = heap->peak_bytes - heap->headroom;
    memprof_state.tables[TABLE_SNAPSHOT].slab = NULL;
    memprof_state.tables[TABLE_SNAPSHOT].used = 0;
    FOR_EACH_SLAB (slab) {
        memprof_pause_soon();
        if (slab->kind != MEMPROF_TOTALS || !memprof_has_snapshot(marker->kind))
            continue;
        const struct memprof_totals *totals = (const struct memprof_totals *)(slab + 1);
        for (; (uintptr_t)totals < (uintptr_t)(slab + 1) + slab->length; totals++) {
            memprof_pause();
            if (!memprof_holds_blocks(totals))
                continue;
            struct memprof_holding *holding =
                memprof_take_sparing(TABLE_SNAPSHOT, sizeof *holding, 2);
            memprof_pause();
            if (holding)
                memprof_copy_holdings(holding, 1, totals, 1);
            else
                memprof_want(memprof_state.header->lost[MEMPROF_LOST_STORAGE], sizeof *holding,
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
    } else if (!(block = memprof_take_private(sizeof *block))) {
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

/* The core asks this just before it changes the totals. */
MEMPROF_INLINE bool is_counted(__attribute__((unused)) const struct memprof_live_block *block)
{
    memprof_pause();
    return true;
}

MEMPROF_INLINE struct memprof_live_block **bucket_of(uintptr_t address)
{
    return &kept.block_buckets[(address ^ address >> 6) >> 3 & kept.block_mask];
}

MEMPROF_INLINE bool is_of_heap(const struct memprof_live_block *block, unsigned heap)
{
    return (uint8_t)(block->totals->path >> MEMPROF_PATH_HEAP_SHIFT) == heap;
}

MEMPROF_INLINE bool is_block(const struct memprof_live_block *block, uintptr_t address,
                             unsigned heap)
{
    return block->address == address && is_of_heap(block, heap);
}

struct memprof_live_block **memprof_find_block(uintptr_t address, unsigned heap)
{
    memprof_pause();
    struct memprof_live_block **link = bucket_of(address);
    for (; *link && !is_block(*link, address, heap); link = &(*link)->next)
        memprof_pause_soon();
    memprof_pause();
    return link;
}

MEMPROF_INLINE struct memprof_live_block *put_block(const struct memprof_allocator_call *call,
                                                    struct memprof_live_block *block)
{
    struct memprof_live_block **link = memprof_find_block(block->address, call->heap), *old = *link;
    block->next = old ? old->next : NULL;
    *link = block;
    return old;
}

MEMPROF_INLINE struct memprof_live_block *take_block(const struct memprof_allocator_call *call,
                                                     uintptr_t address)
{
    struct memprof_live_block **link = memprof_find_block(address, call->heap), *block = *link;
    if (block)
        *link = block->next;
    return block;
}

MEMPROF_INLINE struct memprof_account account_of(const struct memprof_allocator_call *call)
{
    struct memprof_heap *heap = call->known_heap->record;
    return (struct memprof_account){call->heap, heap, &heap->headroom, &call->context->latest,
                                    call->known_heap->sizes};
}

/* default/no-clock.c replaces this. */
__attribute__((weak)) void memprof_note_time(const struct memprof_allocator_call *call,
                                             bool is_peak)
{
    struct memprof_known_heap *known = call->known_heap;
    struct memprof_chunk *slab;
    if (!known->timeline && (!call->heap || memprof_has_room_for_history()) &&
        (slab = memprof_take_slab(MEMPROF_TIMELINE, call->heap, 0, TIMELINE_BYTES)) != NULL) {
        known->timeline = (struct memprof_timeline *)(slab + 1);
        known->timeline->bucket_ticks = FIRST_BUCKET_TICKS;
    }
    memprof_read_clock();
    memprof_pause();
    uint64_t now = memprof_state.header->duration;
    struct memprof_heap *heap = known->record;
    if (is_peak)
        heap->peak_time = now;
    memprof_count live_bytes = heap->peak_bytes - heap->headroom;
    memprof_pause();
    if (known->timeline)
        memprof_timeline_add(known->timeline, TIMELINE_BUCKETS, &known->cursor, now, live_bytes,
                             live_bytes);
}

/* Shares of a peak add up only if it stood still while they were sent. */
MEMPROF_INLINE void count_peak(bool is_peak)
{
    if (is_peak)
        memprof_state.changes++;
}

MEMPROF_INLINE void note_change(const struct memprof_allocator_call *call, enum memprof_event event,
                                __attribute__((unused)) const struct memprof_live_block *block,
                                bool is_peak)
{
    memprof_pause();
    count_peak(is_peak);
    if (event != MEMPROF_EVENT_MOVING && event != MEMPROF_EVENT_UNMOVED && HAS_CLOCK)
        memprof_note_time(call, is_peak);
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
    memprof_pause();
    for (unsigned bucket = 0; bucket <= kept.block_mask; bucket++, memprof_pause_soon()) {
        for (struct memprof_live_block **link = &kept.block_buckets[bucket], *block;
             (block = *link) != NULL;) {
            memprof_pause();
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
    struct memprof_totals *totals = totals_of(call, 0);
    if (likely(totals) || (totals = call->known_heap->rest) != NULL)
        memprof_block_table_add(call, totals, address, arena);
    else
        lose_block();
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    if (!memprof_state.stopped && !call->has_failed)
        count_fault(call, MEMPROF_KEY_FAILED);
}

__attribute__((weak)) void *memprof_count_totals(void *object, uintptr_t result)
{
    struct memprof_allocator_call *call = object;
    call->known_heap = &memprof_state.system_heap;
    if (result != MEMPROF_BEGINS(call))
        memprof_bracket_end_allocation(call, result, 0);
    else if (call->block)
        record_release(call, false);
    kept.block_changes++;
    return NULL;
}

void *memprof_count_any_totals(void *object, uintptr_t result)
{
    struct memprof_allocator_call *call = object;
    call->known_heap = memprof_known_heap(call->heap);
    if (result == MEMPROF_BEGINS(call))
        memprof_bracket_begin(call);
    else
        memprof_bracket_end(call, result);
    kept.block_changes++;
    return NULL;
}

/* The rest counts a plain allocation or free with no job, if that takes nothing rare or long. */

/* With interrupts on, so what it finds holds only while the table has no change. */
MEMPROF_INLINE struct memprof_live_block **guess_block(struct memprof_allocator_call *call,
                                                       uintptr_t address)
{
    call->known_heap = memprof_known_heap(call->heap);
    call->block_changes = kept.block_changes;
    memprof_fence();
    struct memprof_live_block **link = bucket_of(address), *block;
    while ((block = *link) != NULL && !is_block(block, address, call->heap))
        link = &block->next;
    return link;
}

/* Inside the critical section. It counts a change, which the caller may then make. */
MEMPROF_INLINE bool guess_holds(const struct memprof_allocator_call *call)
{
    return kept.block_changes++ == call->block_changes && !HAS_PAUSED_JOB;
}

MEMPROF_INLINE struct memprof_totals *known_totals(const struct memprof_allocator_call *call)
{
    struct memprof_frame *top = memprof_call_top(call);
    const struct memprof_frame *innermost = top->previous;
    if (unlikely(!innermost || top == top->context->overflow || top->context->tag_depth))
        return NULL;
    if (!innermost->path)
        memprof_recall_path(top);
    uint32_t path = (uint32_t)innermost->path | (uint32_t)call->heap << MEMPROF_PATH_HEAP_SHIFT;
    for (const struct totals_link *link = *totals_bucket(path, (uint32_t)call->caller); link;
         link = link->next)
        if (is_for(link, path, (uint32_t)call->caller))
            return link->totals;
    return NULL;
}

void memprof_totals_begin_by_job(struct memprof_allocator_call *call)
{
    memprof_run(call, MEMPROF_BEGINS(call), memprof_count_totals);
}

MEMPROF_NOINLINE void *memprof_totals_end_by_job(void *result, struct memprof_allocator_call *call)
{
    memprof_run(call, (uintptr_t)result, memprof_count_totals);
    memprof_free_call(call);
    return result;
}

static MEMPROF_NOINLINE void *end_quickly(void *result, struct memprof_allocator_call *call,
                                          struct memprof_totals *totals)
{
    uintptr_t address = (uintptr_t)result;
    struct memprof_live_block **link = guess_block(call, address);
    uintptr_t lock = memprof_lock();
    struct memprof_live_block *block = kept.free_block;
    if (unlikely(!guess_holds(call) || *link || !block)) {
        memprof_unlock(lock);
        return memprof_totals_end_by_job(result, call);
    }
    kept.free_block = block->next;
    *block = (struct memprof_live_block){NULL, totals, address, call->block, call->size};
    *link = block;
    count_peak(memprof_account_allocation(account_of(call), totals, address, call->size));
    memprof_unlock(lock);
    memprof_free_call(call);
    return result;
}

MEMPROF_INLINE bool free_quickly(struct memprof_allocator_call *call)
{
    struct memprof_live_block **link = guess_block(call, call->block), *block;
    uintptr_t lock = memprof_lock();
    if (unlikely(!guess_holds(call) || !(block = *link))) {
        memprof_unlock(lock);
        return false;
    }
    *link = block->next;
    discard_block(block);
    memprof_account_free(account_of(call), block->totals, block->address, block->size);
    memprof_unlock(lock);
    return true;
}

/* optional/with-clock.c replaces these two. */
__attribute__((weak)) void memprof_totals_begin(struct memprof_allocator_call *call)
{
    if (unlikely(call->operation != MEMPROF_OP_FREE ||
                 (call->block && (HAS_CLOCK || !free_quickly(call)))))
        memprof_totals_begin_by_job(call);
}

__attribute__((weak)) void *memprof_totals_end(void *result, struct memprof_allocator_call *call)
{
    struct memprof_totals *totals;
    if (unlikely(!result || call->operation != MEMPROF_OP_ALLOCATE || memprof_state.stopped ||
                 HAS_CLOCK || !(totals = known_totals(call))))
        return memprof_totals_end_by_job(result, call);
    return end_quickly(result, call, totals);
}
