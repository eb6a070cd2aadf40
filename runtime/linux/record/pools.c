/* SPDX-License-Identifier: 0BSD */
#include "record/pools.h"

#include "core/ledger.h"
#include "record/events.h"
#include "record/heap.h"
#include "record/inheritance.h"
#include "record/quotas.h"

enum { MOST_HEAPS = 1024, RECENT_FREES = 1024 };

/* A block, or the head of an arena's ring of blocks. */
struct memprof_pool_block {
    struct memprof_link link; /* the address, hidden; twice the heap, plus one for an arena */
    struct memprof_pool_block *before, *after;
    const void *arena;
    struct memprof_totals *totals; /* null if it is not counted */
    size_t size;
};

static struct memprof_table heaps = {
    .kind = MEMPROF_HEAPS, .capacity = 16 << 20, .is_inherited = true};

/* Under the heap lock. */
static struct memprof_hash blocks;
static struct memprof_arena memory;
static struct memprof_pool_block *spare_blocks;
static uintptr_t address_bits; /* of all blocks so far: their alignment */
/* Tells a double free from a wild one, while it is recent. */
static const void *recent_frees[RECENT_FREES];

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

static const void **recent_free(const void *block)
{
    return &recent_frees[memprof_hash_words((uintptr_t)block, 0) % RECENT_FREES];
}

static uint32_t heap_of(const struct memprof_pool_block *block)
{
    return (uint32_t)(block->link.second / 2);
}

static void write_event(const struct memprof_context *context, enum memprof_event event,
                        const struct memprof_pool_block *block)
{
    if (memprof_records_events && block->totals)
        memprof_events_write(context, (struct memprof_event_record){
                                          event, heap_of(block), block->totals->path,
                                          memprof_hide_pointer((const void *)block->link.first),
                                          block->size});
}

static void discard(struct memprof_pool_block *block)
{
    block->after = spare_blocks;
    spare_blocks = block;
}

static struct memprof_pool_block *new_record(const void *address, uintptr_t second)
{
    struct memprof_pool_block *block = spare_blocks;
    if (block)
        spare_blocks = block->after;
    else if (!(block = memprof_arena_take(&memory, sizeof *block)))
        return NULL;
    *block = (struct memprof_pool_block){
        {(uintptr_t)address, second, NULL}, block, block, NULL, NULL, 0};
    return block;
}

static void insert_after(struct memprof_pool_block *place, struct memprof_pool_block *block)
{
    block->before = place;
    block->after = place->after;
    place->after->before = block;
    place->after = block;
}

static void unlink_record(struct memprof_pool_block *block)
{
    memprof_hash_remove(&blocks, &block->link);
    block->before->after = block->after;
    block->after->before = block->before;
}

/* A heap has one ring: the head of the null arena, its blocks, then each other
   arena's head and blocks. */
static struct memprof_pool_block *arena_head(uint32_t heap, const void *arena)
{
    struct memprof_pool_block *head = memprof_hash_find(&blocks, (uintptr_t)arena, 2 * heap + 1);
    if (head)
        return head;
    struct memprof_pool_block *first = arena ? arena_head(heap, NULL) : NULL;
    if ((arena && !first) || !(head = new_record(arena, 2 * heap + 1)) ||
        !memprof_hash_insert(&blocks, &memory, &head->link))
        return NULL;
    if (first)
        insert_after(first->before, head);
    return head;
}

static bool is_head(const struct memprof_pool_block *block)
{
    return block->link.second % 2;
}

static bool link_block(struct memprof_pool_block *block)
{
    struct memprof_pool_block *head = arena_head(heap_of(block), block->arena);
    if (!head || !memprof_hash_insert(&blocks, &memory, &block->link))
        return false;
    insert_after(head, block);
    return true;
}

static void unlink_block(struct memprof_pool_block *block)
{
    unlink_record(block);
    struct memprof_pool_block *head = block->before;
    if (is_head(head) && head->link.first && is_head(head->after)) {
        unlink_record(head);
        discard(head);
    }
}

static void count_free(struct memprof_context *context, struct memprof_pool_block *block,
                       enum memprof_event event)
{
    struct memprof_heap *heap = heap_at(heap_of(block));
    if (block->totals && memprof_is_inherited(block->totals)) {
        memprof_inherited_block_freed(heap_of(block), block->size);
    } else if (block->totals) {
        memprof_ledger_free(heap, &heap->headroom, block->totals, block->size);
        block->totals->temporaries += block == context->latest_pool_block;
    }
    if (block == context->latest_pool_block)
        context->latest_pool_block = NULL;
    write_event(context, event, block);
    *recent_free((const void *)block->link.first) = (const void *)block->link.first;
    discard(block);
}

static void free_block(struct memprof_context *context, struct memprof_pool_block *block)
{
    if (block) {
        unlink_block(block);
        count_free(context, block, MEMPROF_EVENT_FREE);
    }
}

void memprof_pool_allocate(struct memprof_context *context, struct memprof_cct_node *path,
                           uint32_t index, const void *arena, const void *address, size_t size)
{
    address = memprof_hide_pointer(address);
    arena = memprof_hide_pointer(arena);
    bool is_counted = !memprof_is_paused;
    struct memprof_totals *totals = is_counted ? memprof_totals_of(context, path) : NULL;
    memprof_heap_lock(context);
    /* A pool that was reset by hand gives the same address again. */
    free_block(context, memprof_hash_find(&blocks, (uintptr_t)address, 2 * index));
    address_bits |= (uintptr_t)address;
    struct memprof_pool_block *block = new_record(address, 2 * index);
    if (block) {
        block->arena = arena;
        block->totals = totals;
        block->size = size;
    }
    if (block && link_block(block) && totals) {
        struct memprof_heap *heap = heap_at(index);
        memprof_ledger_allocate(heap, &heap->headroom, totals, size);
        if (heap->headroom == 0)
            heap->peak_time = memprof_header->duration;
        write_event(context, MEMPROF_EVENT_ALLOCATE, block);
        context->latest_pool_block = block;
    } else if (is_counted) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
    }
    memprof_heap_unlock();
}

struct memprof_pool_block *memprof_pool_take(struct memprof_context *context, uint32_t heap,
                                             const void *address, bool is_moving, bool *was_freed)
{
    address = memprof_hide_pointer(address);
    memprof_heap_lock(context);
    struct memprof_pool_block *block = memprof_hash_find(&blocks, (uintptr_t)address, 2 * heap);
    *was_freed = *recent_free(address) == address;
    if (block) {
        unlink_block(block);
        if (is_moving)
            write_event(context, MEMPROF_EVENT_MOVING, block);
        else
            count_free(context, block, MEMPROF_EVENT_FREE);
    }
    memprof_heap_unlock();
    return block;
}

const void *memprof_pool_end_move(struct memprof_context *context, struct memprof_pool_block *taken,
                                  bool failed)
{
    const void *arena = memprof_hide_pointer(taken->arena);
    memprof_heap_lock(context);
    if (!failed)
        count_free(context, taken, MEMPROF_EVENT_MOVED);
    else if (link_block(taken))
        write_event(context, MEMPROF_EVENT_UNMOVED, taken);
    else
        memprof_lose(MEMPROF_LOST_BLOCKS);
    memprof_heap_unlock();
    return arena;
}

void memprof_pool_free_all(struct memprof_context *context, uint32_t heap, const void *arena)
{
    arena = memprof_hide_pointer(arena);
    memprof_heap_lock(context);
    struct memprof_pool_block *head = memprof_hash_find(&blocks, (uintptr_t)arena, 2 * heap + 1);
    while (head && head->after != head && !(arena && is_head(head->after))) {
        struct memprof_pool_block *record = head->after;
        unlink_record(record);
        if (is_head(record))
            discard(record);
        else
            count_free(context, record, MEMPROF_EVENT_FREE);
    }
    if (head && arena) {
        unlink_record(head);
        discard(head);
    }
    memprof_heap_unlock();
}

void memprof_pool_free_range(struct memprof_context *context, uint32_t heap, const void *start,
                             size_t size)
{
    memprof_heap_lock(context);
    uintptr_t step = address_bits & -address_bits, first = (uintptr_t)start;
    struct memprof_pool_block *ring = memprof_hash_find(&blocks, 0, 2 * heap + 1);
    /* Tries each address or each block, whichever are fewer. */
    if (ring && size / step < blocks.count) {
        for (uintptr_t at = (first + step - 1) & -step; at - first < size; at += step)
            free_block(
                context,
                memprof_hash_find(&blocks, (uintptr_t)memprof_hide_pointer((void *)at), 2 * heap));
    } else if (ring) {
        for (struct memprof_pool_block *block = ring->after, *next; block != ring; block = next) {
            next = block->after;
            if (!is_head(block) &&
                (uintptr_t)memprof_hide_pointer((void *)block->link.first) - first < size)
                free_block(context, block);
        }
    }
    memprof_heap_unlock();
}
