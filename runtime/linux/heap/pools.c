/* SPDX-License-Identifier: 0BSD */
#include "heap/pools.h"

#include "heap/events.h"
#include "heap/inheritance.h"
#include "heap/mappings.h"
#include "heap/quotas.h"
#include "record/modules.h"

enum { MOST_HEAPS = 1024, RECENT_FREES = 1024 };

/* A block, or the head of an arena's ring of blocks. */
struct memprof_live_block {
    struct memprof_link link; /* the address, hidden; twice the heap, plus one for an arena */
    struct memprof_live_block *before, *after;
    uintptr_t arena;
    struct memprof_totals *totals; /* null if it is not counted */
    size_t size;
};

#include "core/block_table.h"

static struct memprof_table heaps = {
    .kind = MEMPROF_HEAPS, .capacity = 16 << 20, .is_inherited = true};

/* Under the heap lock. */
static struct memprof_hash blocks;
static struct memprof_arena memory;
static struct memprof_live_block *spare_blocks;
static struct memprof_live_block *latest_head;
static uintptr_t address_bits; /* of all blocks so far: their alignment */
/* Tells a double free from a wild one, while it is recent. */
static uintptr_t recent_frees[RECENT_FREES];

static struct memprof_heap *heap_at(uint32_t index)
{
    return (struct memprof_heap *)heaps.base + index;
}

struct memprof_heap *memprof_heaps_start(void)
{
    return memprof_table_append(&heaps, sizeof(struct memprof_heap));
}

void memprof_heaps_after_fork(void)
{
    memprof_inherit(heap_at(0), (uint32_t)(heaps.used / sizeof(struct memprof_heap)));
}

static uint32_t find_heap(uint32_t name)
{
    uint32_t index = (uint32_t)(heaps.used / sizeof(struct memprof_heap)) - 1;
    while (index > 0 && heap_at(index)->name != name)
        index--;
    return index;
}

uint32_t memprof_pool_named(const char *text)
{
    uint32_t name = memprof_name(text), index = name ? find_heap(name) : 0;
    if (index || !name)
        return index;
    memprof_lock();
    if (!find_heap(name) && heaps.used < MOST_HEAPS * sizeof(struct memprof_heap)) {
        struct memprof_heap *heap = memprof_table_append(&heaps, sizeof *heap);
        if (heap)
            heap->name = name;
    }
    memprof_unlock();
    return find_heap(name);
}

static uintptr_t *recent_free(uintptr_t key)
{
    return &recent_frees[memprof_hash_words(key, 0) % RECENT_FREES];
}

static bool is_head(const struct memprof_live_block *block)
{
    return block->link.second % 2;
}

static uintptr_t address_of(const struct memprof_live_block *block)
{
    return memprof_hide_address(block->link.first);
}

static bool is_counted(const struct memprof_live_block *block)
{
    return block->totals && !memprof_is_inherited(block->totals);
}

static struct memprof_live_block *new_record(uintptr_t first, uintptr_t second)
{
    struct memprof_live_block *block = spare_blocks;
    if (block)
        spare_blocks = block->after;
    else if (!(block = memprof_arena_take(&memory, sizeof *block)))
        memprof_lose(MEMPROF_LOST_BLOCKS);
    if (block) {
        block->link = (struct memprof_link){first, second, NULL};
        block->before = block->after = block;
    }
    return block;
}

static struct memprof_live_block *new_block(const struct memprof_allocator_call *call,
                                            uintptr_t address)
{
    address_bits |= address;
    return new_record(memprof_hide_address(address), 2 * (uintptr_t)call->heap);
}

static void discard_block(struct memprof_live_block *block)
{
    block->after = spare_blocks;
    spare_blocks = block;
}

static void insert_after(struct memprof_live_block *place, struct memprof_live_block *block)
{
    block->before = place;
    block->after = place->after;
    place->after->before = block;
    place->after = block;
}

static struct memprof_live_block *take_record(uintptr_t first, uintptr_t second)
{
    struct memprof_live_block *block = memprof_hash_take(&blocks, first, second);
    if (block) {
        block->before->after = block->after;
        block->after->before = block->before;
    }
    return block;
}

/* A heap has one ring: the head of the null arena, its blocks, then each other
   arena's head and blocks. */
static MEMPROF_NOINLINE struct memprof_live_block *find_arena_head(uint32_t heap, uintptr_t arena)
{
    struct memprof_live_block *head = memprof_hash_find(&blocks, arena, 2 * heap + 1);
    if (head)
        return head;
    struct memprof_live_block *first = arena ? find_arena_head(heap, 0) : NULL;
    if ((arena && !first) || !(head = new_record(arena, 2 * heap + 1)) ||
        !memprof_hash_insert(&blocks, &memory, &head->link))
        return NULL;
    if (first)
        insert_after(first->before, head);
    return head;
}

static struct memprof_live_block *arena_head(uint32_t heap, uintptr_t arena)
{
    if (unlikely(!latest_head || latest_head->link.first != arena ||
                 latest_head->link.second != 2 * heap + 1))
        latest_head = find_arena_head(heap, arena);
    return latest_head;
}

/* An arena's head goes with its last block. */
static struct memprof_live_block *take_block(const struct memprof_allocator_call *call,
                                             uintptr_t address)
{
    struct memprof_live_block *block =
        take_record(memprof_hide_address(address), 2 * (uintptr_t)call->heap);
    if (!block)
        return NULL;
    struct memprof_live_block *head = block->before;
    if (is_head(head) && head->link.first && is_head(head->after)) {
        latest_head = NULL;
        discard_block(take_record(head->link.first, head->link.second));
    }
    return block;
}

static struct memprof_live_block *put_block(const struct memprof_allocator_call *call,
                                            struct memprof_live_block *block)
{
    struct memprof_live_block *old = take_block(call, address_of(block));
    struct memprof_live_block *head = arena_head(call->heap, block->arena);
    if (!head || !memprof_hash_insert(&blocks, &memory, &block->link)) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return block;
    }
    insert_after(head, block);
    return old;
}

static struct memprof_account account_of(const struct memprof_allocator_call *call)
{
    if (call->heap == 0) /* the system heap never comes here */
        __builtin_unreachable();
    struct memprof_heap *heap = heap_at(call->heap);
    return (struct memprof_account){call->heap, heap, &heap->headroom, &call->context->latest,
                                    NULL};
}

static void note_change(const struct memprof_allocator_call *call, enum memprof_event event,
                        const struct memprof_live_block *block, bool is_peak)
{
    if (is_peak)
        heap_at(call->heap)->peak_time = memprof_clock();
    if (event == MEMPROF_EVENT_FREE || event == MEMPROF_EVENT_MOVED) {
        *recent_free(block->link.first) = block->link.first;
        if (block->totals && memprof_is_inherited(block->totals))
            memprof_inherited_block_freed(call->heap, block->size);
    }
    if (memprof_records_events && block->totals)
        memprof_events_write(call->context, (struct memprof_event_record){
                                                event, call->heap, block->totals->path,
                                                (const void *)address_of(block), block->size});
}

void memprof_pool_count(struct memprof_context *context, uint32_t heap, enum memprof_event event,
                        struct memprof_totals *totals, uintptr_t address, size_t size)
{
    const struct memprof_allocator_call call = {.context = context, .heap = (uint16_t)heap};
    const struct memprof_live_block block = {
        .link.first = memprof_hide_address(address), .totals = totals, .size = size};
    if (event == MEMPROF_EVENT_FREE) {
        if (is_counted(&block))
            memprof_account_free(account_of(&call), totals, address, size);
        note_change(&call, event, &block, false);
    } else if (is_counted(&block)) {
        note_change(&call, event, &block,
                    memprof_account_allocation(account_of(&call), totals, address, size));
    }
}

static struct memprof_cct_node *path_of(const struct memprof_allocator_call *call)
{
    struct memprof_caller caller = {call->stack_pointer - MEMPROF_BELOW_CALLER, 0};
    return memprof_path_in_heap(call->context, caller, call->heap);
}

MEMPROF_INLINE bool lock_if_shared(const struct memprof_allocator_call *call)
{
    if (*memprof_single_threaded)
        return false;
    memprof_heap_lock(call->context);
    return true;
}

MEMPROF_INLINE void unlock_if(bool is_locked)
{
    if (is_locked)
        memprof_heap_unlock();
}

static void record_release(struct memprof_allocator_call *call, bool is_moving)
{
    uintptr_t key = memprof_hide_address(call->block);
    bool is_locked = lock_if_shared(call);
    bool is_known = memprof_block_table_release(call, is_moving);
    bool was_freed = !is_known && *recent_free(key) == key;
    unlock_if(is_locked);
    /* Another process may have allocated it. */
    if (!is_known && !memprof_is_shared_memory(call->block))
        memprof_fault(call->context, path_of(call),
                      was_freed ? MEMPROF_KEY_DOUBLE_FREE : MEMPROF_KEY_UNKNOWN_FREE, call->heap,
                      (const void *)call->block, 0);
}

static void free_at(const struct memprof_allocator_call *call, uintptr_t address)
{
    struct memprof_live_block *block = take_block(call, address);
    if (block)
        memprof_block_table_free(call, block, MEMPROF_EVENT_FREE);
}

static MEMPROF_NOINLINE void record_free_all(struct memprof_allocator_call *call)
{
    uintptr_t arena = call->size ? 0 : memprof_hide_address(call->block);
    bool is_locked = lock_if_shared(call);
    uintptr_t step = address_bits & -address_bits;
    struct memprof_live_block *head = memprof_hash_find(&blocks, arena, 2 * call->heap + 1U);
    /* For a range, tries each address or each block, whichever are fewer. */
    if (head && call->size && call->size / step < blocks.count) {
        for (uintptr_t at = (call->block + step - 1) & -step; at - call->block < call->size;
             at += step)
            free_at(call, at);
    } else if (head) {
        for (struct memprof_live_block *block = head->after, *next;
             block != head && !(arena && is_head(block)); block = next) {
            next = block->after;
            if (!is_head(block) && memprof_free_all_covers(call, block))
                free_at(call, address_of(block));
        }
    }
    unlock_if(is_locked);
}

static MEMPROF_NOINLINE uintptr_t record_move_end(struct memprof_allocator_call *call,
                                                  bool has_failed)
{
    bool is_locked = lock_if_shared(call);
    uintptr_t arena = memprof_block_table_end_move(call, has_failed);
    unlock_if(is_locked);
    return arena;
}

/* While paused, blocks are followed but not counted, so that their frees are no faults. */
static void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                              uintptr_t arena)
{
    struct memprof_totals *totals = NULL;
    if (!memprof_is_paused && !(totals = memprof_totals_of(call->context, call->path)))
        memprof_lose(MEMPROF_LOST_BLOCKS);
    bool is_locked = lock_if_shared(call);
    memprof_block_table_add(call, totals, address, arena);
    unlock_if(is_locked);
}

static void record_failure(struct memprof_allocator_call *call)
{
    memprof_fault(call->context, call->path, MEMPROF_KEY_FAILED, call->heap, NULL, call->size);
}

static bool is_inside(const struct memprof_context *context, uint32_t heap)
{
    const struct memprof_allocator_call *call = context->allocator_calls;
    while (call && call->heap != heap)
        call = call->outer;
    return call && call->level == context->counters.level;
}

static MEMPROF_NOINLINE uint32_t find_other_pool(struct memprof_context *context, const char *name)
{
    uint32_t index = memprof_pool_named(name);
    if (index && context->counters.level == 0) {
        context->latest_pool.name = name;
        context->latest_pool.index = index;
        context->latest_pool.unloads = memprof_unloads;
    }
    return index;
}

static uint32_t find_pool(struct memprof_context *context, const char *name)
{
    return likely(context->latest_pool.name == name &&
                  context->latest_pool.unloads == memprof_unloads && context->counters.level == 0)
               ? context->latest_pool.index
               : find_other_pool(context, name);
}

__attribute__((flatten)) void memprof_pool_begin(struct memprof_allocator_call *call,
                                                 const char *name, uintptr_t block,
                                                 uintptr_t stack_pointer)
{
    struct memprof_context *context = memprof_context_here();
    uint32_t heap = context && !context->recording ? find_pool(context, name) : 0;
    if (unlikely(!heap)) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    if (is_inside(context, heap))
        return;
    call->outer = context->allocator_calls;
    call->context = context;
    call->path = NULL;
    call->block = block;
    call->moving = NULL;
    call->stack_pointer = stack_pointer;
    call->heap = (uint16_t)heap;
    call->level = context->counters.level % MEMPROF_COUNTER_LEVELS;
    memprof_set_recording(context, true);
    memprof_begin_history_if_due(context);
    context->allocator_calls = call;
    if (call->operation == MEMPROF_OP_ALLOCATE || call->operation == MEMPROF_OP_REALLOCATE)
        call->path = path_of(call);
    if (call->operation != MEMPROF_OP_ALLOCATE)
        memprof_bracket_begin(call);
    memprof_set_recording(context, false);
}

static MEMPROF_NOINLINE __attribute__((flatten)) void
end_allocation(struct memprof_allocator_call *call, uintptr_t result)
{
    memprof_set_recording(call->context, true);
    memprof_bracket_end(call, result);
    call->context->allocator_calls = call->outer;
    memprof_set_recording(call->context, false);
}

void memprof_pool_end(struct memprof_allocator_call *call, const void *result)
{
    if (call->path)
        end_allocation(call, (uintptr_t)result);
    else
        call->context->allocator_calls = call->outer;
}
