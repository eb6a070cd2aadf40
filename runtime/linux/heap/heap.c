/* SPDX-License-Identifier: 0BSD */
#include "heap/heap.h"

#include "arch.h"
#include "heap/events.h"
#include "heap/fast_path.h"
#include "heap/inheritance.h"
#include "sys/runtime_stack.h"
#include "thread/stack_peak.h"
#include "thread/stack_records.h"
#include "thread/stack_saving.h"

_Static_assert((int)MEMPROF_MOST_TOTALS == MEMPROF_BLOCK_NUMBERS, "an entry holds the number");

bool memprof_is_paused, memprof_is_off, memprof_fast_path_enabled, memprof_skipped_blocks;
size_t memprof_malloc_spacing = MEMPROF_LEAST_SPACING;

/* Blocks have come from elsewhere too, or a bad free may have damaged the allocator. */
static bool cannot_ask_libc;

void memprof_heap_pause(bool is_paused)
{
    memprof_is_paused = is_paused;
    memprof_fast_path_enabled =
        !is_paused && !memprof_is_off && memprof_malloc_spacing == MEMPROF_LIBC_SPACING;
}

struct memprof_context *memprof_heap_enter_rarely(struct memprof_caller caller)
{
    if (memprof_running_context->interrupts_allocator) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return NULL;
    }
    struct memprof_context *context = memprof_context_attach();
    if (!context && !memprof_holds_lock())
        memprof_lose(MEMPROF_LOST_BLOCKS);
    if (!context || context->in_allocator)
        return NULL;
    context->in_allocator = caller.stack_pointer;
    return context;
}

static void write_event_alone(const struct memprof_context *context,
                              struct memprof_event_record event)
{
    if (!memprof_records_events)
        return;
    memprof_heap_lock(context);
    memprof_events_write(context, event);
    memprof_heap_unlock();
}

bool memprof_heap_saw_every_block(void)
{
    const uint32_t *lost = memprof_header->lost;
    return !(memprof_header->flags & MEMPROF_JOINED_LATE) && !lost[MEMPROF_LOST_BLOCKS] &&
           !lost[MEMPROF_LOST_OWN_MALLOC] && !lost[MEMPROF_LOST_INTERCEPTORS];
}

void memprof_fault(struct memprof_context *context, struct memprof_cct_node *path,
                   enum memprof_key_kind kind, uint32_t heap, const void *block, size_t size)
{
    if (memprof_is_paused || (kind == MEMPROF_KEY_UNKNOWN_FREE && !memprof_heap_saw_every_block()))
        return;
    struct memprof_cct_node *node = memprof_extend_path(context, path, kind, 0);
    struct memprof_totals *totals = node != path ? memprof_totals_of(context, node) : NULL;
    if (!totals)
        return;
    memprof_ledger_fault(totals, size);
    write_event_alone(
        context, (struct memprof_event_record){MEMPROF_EVENT_FAULT, heap, node->path, block, size});
}

/* At the context's heap_call. */
static MEMPROF_COLD void fault_here(struct memprof_context *context, enum memprof_key_kind kind,
                                    const void *block, size_t size)
{
    const struct memprof_heap_call *call = &context->heap_call;
    if (context->recording)
        return;
    memprof_set_recording(context, true);
    memprof_fault(context, call->path ? call->path : memprof_path_here(context, call->caller), kind,
                  0, block, size);
    memprof_set_recording(context, false);
}

MEMPROF_INLINE struct memprof_move take_block(void *block, uint32_t *entry)
{
    struct memprof_move taken = {block, memprof_block_size(entry),
                                 memprof_numbered_totals(memprof_entry_number(*entry))};
    memprof_block_erase(entry, taken.size);
    return taken;
}

/* Its event is written all the same, as it may end a move. */
static MEMPROF_COLD void free_inherited(struct memprof_context *context, struct memprof_move block,
                                        enum memprof_event event)
{
    memprof_heap_lock(context);
    memprof_inherited_block_freed(0, block.size);
    if (memprof_records_events)
        memprof_events_write(context, (struct memprof_event_record){event, .block = block.block});
    memprof_heap_unlock();
}

MEMPROF_INLINE void count_free(struct memprof_context *context, struct memprof_move block,
                               enum memprof_event event)
{
    /* The totals of an inherited block are zeros, and so no context's. */
    if (unlikely(block.totals->context != context->index)) {
        if (memprof_is_inherited(block.totals)) {
            free_inherited(context, block, event);
            return;
        }
        if (!(block.totals = memprof_share_of(context, block.totals->path))) {
            memprof_lose(MEMPROF_LOST_BLOCKS);
            return;
        }
    }
    memprof_count *headroom = memprof_headroom_open(context, 0);
    memprof_book_free(context, headroom, block);
    if (unlikely(memprof_records_events))
        memprof_events_write(context, (struct memprof_event_record){event, .block = block.block});
    memprof_headroom_close(context, headroom);
    if (!memprof_tick_can_wait(context, block.size))
        memprof_timeline_tick_at_free(context, event == MEMPROF_EVENT_FREE ? block.block : NULL,
                                      block.size);
}

MEMPROF_INLINE void count_allocation(struct memprof_context *context, struct memprof_totals *totals,
                                     void *block, size_t size)
{
    memprof_count *headroom = memprof_headroom_open(context, size);
    memprof_book_allocation(context, headroom, totals, block, size);
    if (unlikely(memprof_records_events))
        memprof_events_write(context, (struct memprof_event_record){MEMPROF_EVENT_ALLOCATE, 0,
                                                                    totals->path, block, size});
    memprof_headroom_close(context, headroom);
}

/* Whether a block of SIZE bytes may have been cut from a counted one of OLD_SIZE. */
static bool may_be_a_part(size_t size, size_t old_size, size_t spacing)
{
    return spacing == 0 || (spacing != MEMPROF_LIBC_SPACING && old_size / 2 > size);
}

/* A counted block that has the entry was freed by a way that we do not see, or
   an allocator is cutting it up. In that case its free is yet to come. */
static MEMPROF_COLD void clear_the_way(struct memprof_context *context, uintptr_t block,
                                       const uint32_t *entry, size_t size, size_t spacing)
{
    uintptr_t old = memprof_block_in_the_way(block, entry);
    uint32_t *old_entry = old ? memprof_counted_block(old) : NULL;
    if (!old_entry)
        return;
    if (!may_be_a_part(size, memprof_block_size(old_entry), spacing))
        memprof_lose(MEMPROF_LOST_FREES);
    count_free(context, take_block((void *)old, old_entry), MEMPROF_EVENT_FREE);
    if (old < block)
        *memprof_block_place(old, 0) = memprof_uncounted_entry(old);
}

/* A block that an inner allocator made, or that there is no room to count. */
static MEMPROF_NOINLINE void *leave_uncounted(struct memprof_context *context, void *block,
                                              size_t extent)
{
    uint32_t *entry = block ? memprof_block_place((uintptr_t)block, extent) : NULL;
    if (entry &&
        (!(*entry & MEMPROF_BLOCK_LIVE) || memprof_entry_code(*entry) == MEMPROF_CODE_UNCOUNTED))
        *entry = memprof_uncounted_entry((uintptr_t)block);
    if (context && memprof_is_paused)
        memprof_skipped_blocks = true;
    else if (context)
        memprof_lose(MEMPROF_LOST_BLOCKS);
    memprof_heap_leave(context);
    return block;
}

MEMPROF_INLINE struct memprof_totals *totals_of_call(struct memprof_context *context, bool is_tick)
{
    const struct memprof_heap_call *call = &context->heap_call;
    uint32_t number;
    if (call->path) {
        memprof_begin_history_if_due(context);
        return memprof_totals_of(context, call->path);
    }
    /* Going the long way now and then keeps the walks short. Large blocks make many ticks. */
    enum { TICKS_BETWEEN_WALKS = 8 };
    bool walks = is_tick && ++context->ticks % TICKS_BETWEEN_WALKS == 0;
    if (!walks && memprof_path_cache_find(context, call->hash, &number))
        return memprof_numbered_totals(number);
    /* That goes deep every time, and takes long anyway. */
    bool is_saved = memprof_stack_save(context);
    struct memprof_totals *totals =
        memprof_path_cache_fill(context, call->caller, call->hash, walks);
    if (memprof_malloc_spacing == MEMPROF_LIBC_SPACING)
        memprof_peak_allow(context, call->caller.stack_pointer + MEMPROF_BELOW_CALLER,
                           MEMPROF_ARCH_MALLOC_BYTES);
    if (is_saved)
        memprof_stack_restore(context);
    return totals;
}

void *memprof_heap_finish_block(struct memprof_context *context, void *block, size_t size,
                                size_t filled, const struct memprof_totals *totals)
{
    if (filled < size && memprof_may_keep_block(totals, size))
        memprof_clear_old_pointers(context, block, filled, size);
    memprof_keep_order();
    context->in_allocator = 0;
    memprof_take_any_signals(context);
    return block;
}

static MEMPROF_NOINLINE void *record_allocation(struct memprof_context *context, void *block,
                                                size_t size)
{
    if (unlikely(!block)) {
        if (size > 0)
            fault_here(context, MEMPROF_KEY_FAILED, NULL, size);
        memprof_heap_leave(context);
        return NULL;
    }
    memprof_set_recording(context, true);
    bool is_tick = !memprof_tick_can_wait(context, size);
    struct memprof_totals *totals = totals_of_call(context, is_tick);
    size_t spacing = context->heap_call.spacing, extent = MAX(size, spacing);
    uint32_t *entry = memprof_block_place((uintptr_t)block, extent);
    if (unlikely(!totals || !entry)) {
        memprof_set_recording(context, false);
        return leave_uncounted(context, block, extent);
    }
    if (unlikely(*entry & MEMPROF_BLOCK_LIVE) &&
        *entry != memprof_uncounted_entry((uintptr_t)block))
        clear_the_way(context, (uintptr_t)block, entry, size, spacing);
    if (spacing != MEMPROF_LIBC_SPACING && *memprof_single_threaded)
        cannot_ask_libc = true;
    memprof_block_write(entry, (uintptr_t)block, memprof_totals_number(totals), size);
    count_allocation(context, totals, block, size);
    if (unlikely(is_tick))
        memprof_timeline_tick(context);
    memprof_set_recording(context, false);
    return memprof_heap_finish_block(context, block, size, context->heap_call.filled, totals);
}

static uintptr_t record_allocation_elsewhere(uintptr_t block, uintptr_t size)
{
    return (uintptr_t)record_allocation(memprof_running_context, (void *)block, size);
}

static MEMPROF_NOINLINE void *record_allocation_saved(struct memprof_context *context, void *block,
                                                      size_t size)
{
    bool is_saved = memprof_stack_save_at_first(context);
    record_allocation(context, block, size);
    if (is_saved)
        memprof_stack_restore(context);
    return block;
}

MEMPROF_INLINE bool must_leave_stack(const struct memprof_context *context)
{
    return unlikely(!context->recording && memprof_stack_is_nearly_full(context));
}

/* For the context's heap_call, whose block is to be counted. */
static MEMPROF_NOINLINE void *end_call(struct memprof_context *context, void *block, size_t size)
{
    if (must_leave_stack(context))
        return (void *)memprof_on_runtime_stack(record_allocation_elsewhere, (uintptr_t)block,
                                                size);
    return memprof_stack_may_need_saving(context) ? record_allocation_saved(context, block, size)
                                                  : record_allocation(context, block, size);
}

void *memprof_count_block_of_library(struct memprof_context *context, void *block, size_t size)
{
    const struct memprof_heap_call *call = &context->heap_call;
    uint32_t number;
    bool is_young;
    return memprof_path_cache_find_by_layout(context, call->caller, call->hash, &number) &&
                   memprof_allocate_quickly(context, block, size, number, call->spacing, &is_young)
               ? memprof_finish_quickly(context, block, size, call->filled, number, is_young)
               : end_call(context, block, size);
}

static bool may_count(const struct memprof_context *context, const void *block)
{
    return context && !(block && (context->recording || memprof_is_paused));
}

void *memprof_heap_allocated(struct memprof_context *context, void *block, size_t size,
                             size_t filled, struct memprof_caller caller, size_t spacing)
{
    if (!may_count(context, block))
        return leave_uncounted(context, block, MAX(size, spacing));
    context->heap_call = (struct memprof_heap_call){
        caller, NULL, memprof_hash_records(context, caller.stack_pointer), filled, spacing};
    return end_call(context, block, size);
}

void memprof_heap_allocated_at(struct memprof_context *context, void *block, size_t size,
                               struct memprof_cct_node *path)
{
    if (!may_count(context, block)) {
        leave_uncounted(context, block, size);
        return;
    }
    context->heap_call = (struct memprof_heap_call){.path = path, .filled = size};
    end_call(context, block, size);
}

void *memprof_heap_enter_allocated(void *block, size_t size, size_t filled,
                                   struct memprof_caller caller)
{
    return memprof_heap_allocated(memprof_heap_enter(caller), block, size, filled, caller,
                                  MEMPROF_LIBC_SPACING);
}

static MEMPROF_NOINLINE void release_uncounted(struct memprof_context *context, void *block,
                                               uint32_t *entry)
{
    if (!entry && context && *memprof_single_threaded)
        cannot_ask_libc = true;
    if (entry)
        memprof_block_erase(entry, 0);
    else if (context)
        fault_here(context,
                   memprof_block_was_freed((uintptr_t)block) ? MEMPROF_KEY_DOUBLE_FREE
                                                             : MEMPROF_KEY_UNKNOWN_FREE,
                   block, 0);
}

static MEMPROF_NOINLINE void record_free(struct memprof_context *context, void *block)
{
    uint32_t *entry = memprof_block_find((uintptr_t)block);
    if (unlikely(!entry || !memprof_entry_is_counted(*entry))) {
        release_uncounted(context, block, entry);
        return;
    }
    /* Even inside an allocator a counted block can go: a new-handler frees them. */
    context = memprof_running_context;
    struct memprof_move taken = take_block(block, entry);
    if (unlikely(context->recording)) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    memprof_set_recording(context, true);
    memprof_begin_history_if_due(context);
    count_free(context, taken, MEMPROF_EVENT_FREE);
    memprof_set_recording(context, false);
}

static uintptr_t record_free_elsewhere(uintptr_t block, MEMPROF_UNUSED uintptr_t second)
{
    record_free(memprof_running_context, (void *)block);
    return 0;
}

static MEMPROF_NOINLINE void record_free_saved(struct memprof_context *context, void *block)
{
    bool is_saved = memprof_stack_save_at_first(context);
    record_free(context, block);
    if (is_saved)
        memprof_stack_restore(context);
}

void memprof_heap_freeing(struct memprof_context *context, void *block,
                          struct memprof_caller caller)
{
    if (context)
        context->heap_call = (struct memprof_heap_call){.caller = caller};
    if (context && must_leave_stack(context))
        memprof_on_runtime_stack(record_free_elsewhere, (uintptr_t)block, 0);
    else if (context && memprof_stack_may_need_saving(context))
        record_free_saved(context, block);
    else
        record_free(context, block);
}

void memprof_heap_freeing_range(struct memprof_context *context, void *start, size_t size,
                                struct memprof_caller caller)
{
    uintptr_t end = (uintptr_t)start + size;
    /* Each remainder has leaves of its own, and most have none. */
    for (uintptr_t first = (uintptr_t)start; first < (uintptr_t)start + MEMPROF_HALF_GRANULE;
         first++)
        for (uintptr_t at = first; at < end; at += MEMPROF_HALF_GRANULE) {
            if (!memprof_find_leaf(at))
                at = memprof_leaf_key(at);
            else if (memprof_block_find(at))
                memprof_heap_freeing(context, (void *)at, caller);
        }
}

/* libc's answer takes a cache miss for each free chunk. A program that has freed most of a large
   heap has many of those, and so cannot have many frees missing. */
static bool is_worth_verifying(const struct memprof_context *context, memprof_count live_bytes)
{
    enum { FEW_CHUNKS = 4096, LIVE_BYTES_FOR_A_CHUNK = 256 };
    memprof_count allocations = 0;
    for (size_t i = 0; i < MEMPROF_SIZE_CLASSES; i++)
        allocations += context->sizes[i];
    memprof_count affordable = FEW_CHUNKS + live_bytes / LIVE_BYTES_FOR_A_CHUNK;
    return allocations <= affordable ||
           memprof_system_heap->headroom / MEMPROF_LIBC_SPACING <= affordable;
}

/* Only libc's allocator says what it holds without being asked to keep count. */
void memprof_heap_verify(void)
{
    const struct memprof_context *context = memprof_running_context;
    /* Its lists must be at rest: no other thread, and no signal handler. */
    if (memprof_malloc_spacing != MEMPROF_LIBC_SPACING || cannot_ask_libc ||
        !*memprof_single_threaded || context->in_allocator || context->counters.level > 0 ||
        memprof_header->flags & MEMPROF_FORKED)
        return;
    memprof_count live_bytes = memprof_system_heap->peak_bytes - memprof_system_heap->headroom;
    if (is_worth_verifying(context, live_bytes) && live_bytes > memprof_libc_bytes_held())
        memprof_lose(MEMPROF_LOST_FREES);
}

struct memprof_move memprof_heap_moving(struct memprof_context *context, void *block,
                                        struct memprof_caller caller)
{
    uint32_t *entry = block ? memprof_counted_block((uintptr_t)block) : NULL;
    if (!context || context->recording || !entry) {
        if (block)
            memprof_heap_freeing(context, block, caller);
        return (struct memprof_move){.block = block};
    }
    memprof_set_recording(context, true);
    memprof_begin_history_if_due(context);
    memprof_note_moving(block, memprof_block_size(entry), false);
    struct memprof_move move = take_block(block, entry);
    /* The lock also keeps the block in place while the leak check reads it. */
    if (!*memprof_single_threaded) {
        memprof_count *headroom = memprof_headroom_open(context, 0);
        if (memprof_records_events)
            memprof_events_write(
                context, (struct memprof_event_record){MEMPROF_EVENT_MOVING, .block = block});
        memprof_note_moving(block, move.size, true);
        memprof_headroom_close(context, headroom);
    }
    memprof_set_recording(context, false);
    return move;
}

void memprof_heap_moved(struct memprof_context *context, const struct memprof_move *move,
                        const void *result, size_t size)
{
    bool failed = !result && size > 0;
    if (move->totals) {
        memprof_note_moving(failed ? move->block : result,
                            failed || move->size < size ? move->size : size, false);
        memprof_set_recording(context, true);
        if (failed) {
            uintptr_t block = (uintptr_t)move->block;
            memprof_block_write(memprof_block_place(block, move->size), block,
                                memprof_totals_number(move->totals), move->size);
            write_event_alone(context,
                              (struct memprof_event_record){.event = MEMPROF_EVENT_UNMOVED});
        } else {
            count_free(context, *move, MEMPROF_EVENT_MOVED);
        }
        memprof_set_recording(context, false);
    } else if (failed) {
        leave_uncounted(NULL, move->block, 0);
    }
}

void memprof_heap_move_ends(const struct memprof_move *move)
{
    if (move->totals)
        memprof_note_moving(NULL, 0, false);
}
