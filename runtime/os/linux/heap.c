/* SPDX-License-Identifier: 0BSD */
#include "heap.h"

#include "events.h"
#include "heap_hooks.h"

bool memprof_is_paused, memprof_is_off, memprof_skipped_blocks;

static const char never = 0;
const char *memprof_goes_directly = &never;

void memprof_heap_pause(bool is_paused)
{
    memprof_is_paused = is_paused;
    bool may_go = !is_paused && !memprof_is_off && memprof_malloc_spacing == MEMPROF_GLIBC_SPACING;
    memprof_goes_directly = may_go ? memprof_alone : &never;
}

struct memprof_strand *memprof_heap_enter_rarely(struct memprof_caller caller)
{
    if (memprof_strand->interrupts_allocator) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return NULL;
    }
    struct memprof_strand *strand = memprof_strand_attach();
    if (!strand && !memprof_holds_lock())
        memprof_lose(MEMPROF_LOST_BLOCKS);
    if (!strand || strand->in_allocator)
        return NULL;
    strand->in_allocator = caller.stack_pointer;
    return strand;
}

static void write_event_alone(const struct memprof_strand *strand,
                              struct memprof_event_record event)
{
    if (!memprof_records_events)
        return;
    memprof_heap_lock(strand);
    memprof_events_write(strand, event);
    memprof_heap_unlock();
}

bool memprof_heap_saw_every_block(void)
{
    const uint32_t *lost = memprof_header->lost;
    return !(memprof_header->flags & MEMPROF_JOINED_LATE) && !lost[MEMPROF_LOST_BLOCKS] &&
           !lost[MEMPROF_LOST_OWN_MALLOC] && !lost[MEMPROF_LOST_HOOKS];
}

void memprof_fault(struct memprof_strand *strand, struct memprof_node *path,
                   enum memprof_step_kind kind, uint32_t heap, const void *block, size_t size)
{
    if (memprof_is_paused || (kind == MEMPROF_STEP_UNKNOWN_FREE && !memprof_heap_saw_every_block()))
        return;
    struct memprof_node *node = memprof_step(strand, path, kind, 0);
    struct memprof_totals *totals = node != path ? memprof_totals_of(strand, node) : NULL;
    if (!totals)
        return;
    totals->allocations++;
    totals->bytes_allocated += size;
    write_event_alone(
        strand, (struct memprof_event_record){MEMPROF_EVENT_FAULT, heap, node->path, block, size});
}

static MEMPROF_COLD void fault_here(struct memprof_strand *strand, enum memprof_step_kind kind,
                                    const void *block, size_t size, struct memprof_caller caller)
{
    if (strand->recording)
        return;
    memprof_set_recording(strand, true);
    memprof_fault(strand, memprof_path_here(strand, caller), kind, 0, block, size);
    memprof_set_recording(strand, false);
}

MEMPROF_INLINE struct memprof_move take_block(void *block, uint32_t *entry)
{
    struct memprof_move taken = {block, memprof_block_size(entry),
                                 memprof_numbered_totals(memprof_entry_number(*entry))};
    memprof_block_erase(entry);
    return taken;
}

MEMPROF_INLINE void count_free(struct memprof_strand *strand, struct memprof_move block,
                               enum memprof_event event)
{
    if (unlikely(block.totals->context != strand->index) &&
        !(block.totals = memprof_share_of(strand, block.totals->path))) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    memprof_count *room = memprof_room_open(strand, 0);
    memprof_book_free(strand, room, block);
    if (unlikely(memprof_records_events))
        memprof_events_write(strand, (struct memprof_event_record){event, .block = block.block});
    memprof_room_close(strand, room);
    if (!memprof_tick_can_wait(strand, block.size))
        memprof_timeline_tick(strand);
}

MEMPROF_INLINE void count_allocation(struct memprof_strand *strand, struct memprof_totals *totals,
                                     void *block, size_t size)
{
    memprof_count *room = memprof_room_open(strand, size);
    memprof_book_allocation(strand, room, totals, block, size);
    if (unlikely(memprof_records_events))
        memprof_events_write(strand, (struct memprof_event_record){MEMPROF_EVENT_ALLOCATE, 0,
                                                                   totals->path, block, size});
    memprof_room_close(strand, room);
}

/* A counted block that has the entry was freed by a way that we do not see, or
   an allocator is cutting it up. In that case its free is yet to come. */
static MEMPROF_COLD void clear_the_way(struct memprof_strand *strand, uintptr_t block,
                                       const uint32_t *entry)
{
    uintptr_t old = memprof_block_in_the_way(block, entry);
    uint32_t *old_entry = old ? memprof_counted_block(old) : NULL;
    if (!old_entry)
        return;
    count_free(strand, take_block((void *)old, old_entry), MEMPROF_EVENT_FREE);
    if (old < block)
        *memprof_block_place(old, 0) = memprof_uncounted_entry(old);
}

/* A block that an inner allocator made, or that there is no room to count. */
static __attribute__((noinline)) void *leave_uncounted(struct memprof_strand *strand, void *block,
                                                       size_t extent)
{
    uint32_t *entry = block ? memprof_block_place((uintptr_t)block, extent) : NULL;
    if (entry &&
        (!(*entry & MEMPROF_BLOCK_LIVE) || memprof_entry_code(*entry) == MEMPROF_CODE_UNCOUNTED))
        *entry = memprof_uncounted_entry((uintptr_t)block);
    if (strand && memprof_is_paused)
        memprof_skipped_blocks = true;
    else if (strand)
        memprof_lose(MEMPROF_LOST_BLOCKS);
    memprof_heap_leave(strand);
    return block;
}

void *memprof_heap_allocated(struct memprof_strand *strand, void *block, size_t size,
                             struct memprof_caller caller, size_t spacing)
{
    size_t extent = size > spacing ? size : spacing;
    if (unlikely(!strand || (block && (strand->recording || memprof_is_paused))))
        return leave_uncounted(strand, block, extent);
    if (unlikely(!block)) {
        if (size > 0)
            fault_here(strand, MEMPROF_STEP_FAILED, NULL, size, caller);
        memprof_heap_leave(strand);
        return NULL;
    }
    memprof_set_recording(strand, true);
    /* Going the long way now and then keeps the walks short. */
    bool is_tick = !memprof_tick_can_wait(strand, size);
    uint32_t number;
    struct memprof_totals *totals = !is_tick && memprof_take_shortcut(strand, caller, &number)
                                        ? memprof_numbered_totals(number)
                                        : memprof_make_shortcut(strand, caller, is_tick);
    uint32_t *entry = memprof_block_place((uintptr_t)block, extent);
    if (unlikely(!totals || !entry)) {
        memprof_set_recording(strand, false);
        return leave_uncounted(strand, block, extent);
    }
    if (unlikely(*entry & MEMPROF_BLOCK_LIVE) &&
        *entry != memprof_uncounted_entry((uintptr_t)block))
        clear_the_way(strand, (uintptr_t)block, entry);
    memprof_block_write(entry, (uintptr_t)block, memprof_totals_number(totals), size);
    count_allocation(strand, totals, block, size);
    if (unlikely(is_tick))
        memprof_timeline_tick(strand);
    memprof_set_recording(strand, false);
    strand->in_allocator = 0;
    return block;
}

void *memprof_heap_enter_allocated(void *block, size_t size, struct memprof_caller caller)
{
    return memprof_heap_allocated(memprof_heap_enter(caller), block, size, caller,
                                  MEMPROF_GLIBC_SPACING);
}

static __attribute__((noinline)) void release_uncounted(struct memprof_strand *strand, void *block,
                                                        uint32_t *entry,
                                                        struct memprof_caller caller)
{
    if (entry)
        memprof_block_erase(entry);
    else if (strand)
        fault_here(strand,
                   memprof_block_was_freed((uintptr_t)block) ? MEMPROF_STEP_DOUBLE_FREE
                                                             : MEMPROF_STEP_UNKNOWN_FREE,
                   block, 0, caller);
}

void memprof_heap_freeing(struct memprof_strand *strand, void *block, struct memprof_caller caller)
{
    uint32_t *entry = memprof_block_find((uintptr_t)block);
    if (unlikely(!entry || !memprof_entry_is_counted(*entry))) {
        release_uncounted(strand, block, entry, caller);
        return;
    }
    /* Even inside an allocator a counted block can go: a new-handler frees them. */
    strand = memprof_strand;
    struct memprof_move taken = take_block(block, entry);
    if (unlikely(strand->recording)) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    memprof_set_recording(strand, true);
    count_free(strand, taken, MEMPROF_EVENT_FREE);
    memprof_set_recording(strand, false);
}

struct memprof_move memprof_heap_moving(struct memprof_strand *strand, void *block,
                                        struct memprof_caller caller)
{
    uint32_t *entry = block ? memprof_counted_block((uintptr_t)block) : NULL;
    if (!strand || strand->recording || !entry) {
        if (block)
            memprof_heap_freeing(strand, block, caller);
        return (struct memprof_move){.block = block};
    }
    memprof_set_recording(strand, true);
    struct memprof_move move = take_block(block, entry);
    /* The lock also keeps the block in place while the leak check reads it. */
    if (!*memprof_alone) {
        memprof_count *room = memprof_room_open(strand, 0);
        if (memprof_records_events)
            memprof_events_write(
                strand, (struct memprof_event_record){MEMPROF_EVENT_MOVING, .block = block});
        memprof_room_close(strand, room);
    }
    memprof_set_recording(strand, false);
    return move;
}

void memprof_heap_moved(struct memprof_strand *strand, const struct memprof_move *move,
                        const void *result, size_t size)
{
    bool failed = !result && size > 0;
    if (move->totals) {
        memprof_set_recording(strand, true);
        if (failed) {
            uintptr_t block = (uintptr_t)move->block;
            memprof_block_write(memprof_block_place(block, move->size), block,
                                memprof_totals_number(move->totals), move->size);
            write_event_alone(strand,
                              (struct memprof_event_record){.event = MEMPROF_EVENT_UNMOVED});
        } else {
            count_free(strand, *move, MEMPROF_EVENT_MOVED);
        }
        memprof_set_recording(strand, false);
    } else if (failed) {
        leave_uncounted(NULL, move->block, 0);
    }
}
