/* SPDX-License-Identifier: 0BSD */
#include "leak/mark.h"

#include "heap/static_heap.h"

#include <string.h>

/* A smaller block's start is found by looking back through the block map. */
enum { LARGE = 512, COPY_SIZE = 32 << 10, WORD = sizeof(uintptr_t) };

struct memprof_ranges memprof_not_roots, memprof_not_read;
static struct memprof_ranges large_blocks, touched_entries;

static struct {
    char *memory;
    size_t memory_size;
    size_t blocks, reached;
    uintptr_t lowest, highest;
    unsigned planes; /* a bit for each remainder that a block's address has */
    uintptr_t *pending;
    size_t pending_count;
    uintptr_t *copy;
    /* What a block becomes when it is found, and the lost block that the search began at, or 0. */
    enum memprof_reachability reach;
    uintptr_t leader;
    bool reads_moving_block;
} search;

typedef void block_visitor(uintptr_t block, const uint32_t *entry, void *data);

/* Most of the map is freed by now, so it is passed over in strides. */
static void visit_entries(const struct memprof_leaf *leaf, const uint32_t *entry,
                          const uint32_t *end, block_visitor *visit, void *data)
{
    for (; entry < end; entry++) {
        while (end - entry > 4 &&
               !((entry[0] | entry[1] | entry[2] | entry[3]) & MEMPROF_BLOCK_LIVE))
            entry += 4;
        if (memprof_entry_is_counted(*entry))
            visit(memprof_block_of(leaf, entry), entry, data);
    }
}

static void list_touched_entries(struct memprof_range piece)
{
    memprof_ranges_add(&touched_entries, piece.start, piece.end);
}

static struct memprof_range entries_of(const struct memprof_leaf *leaf)
{
    size_t count = leaf->has_side_entries ? MEMPROF_LEAF_ENTRIES : MEMPROF_LEAF_GRANULES;
    return (struct memprof_range){(uintptr_t)leaf->entries, (uintptr_t)(leaf->entries + count)};
}

static void visit_blocks(block_visitor *visit, void *data)
{
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older) {
        for (struct memprof_range rest = entries_of(leaf), piece;
             (piece = memprof_range_after(&touched_entries, rest.start)).start < rest.end;
             rest.start = piece.end)
            visit_entries(leaf, (const uint32_t *)piece.start, (const uint32_t *)piece.end, visit,
                          data);
    }
}

static uint8_t *mark_of(uintptr_t block)
{
    const struct memprof_leaf *leaf = memprof_find_leaf(block);
    return &leaf->marks[block % (1 << MEMPROF_LEAF_SHIFT) / MEMPROF_HALF_GRANULE];
}

static void measure(uintptr_t block, const uint32_t *entry, MEMPROF_UNUSED void *data)
{
    uintptr_t end = block + memprof_block_size(entry);
    search.blocks++;
    if (end - block > LARGE)
        memprof_ranges_add(&large_blocks, block, end);
    search.planes |= 1U << block % MEMPROF_HALF_GRANULE;
    search.lowest = MIN(block, search.lowest);
    search.highest = MAX(end, search.highest);
}

static void *take_memory(size_t size)
{
    search.memory_size += size;
    return search.memory + search.memory_size - size;
}

bool memprof_mark_start(void)
{
    /* A running thread may yet enter one block before it meets the heap lock. */
    enum { LATECOMERS = 1 << 13, LEAF_MARKS = 2 * MEMPROF_LEAF_GRANULES };
    memset(&search, 0, sizeof search);
    search.lowest = UINTPTR_MAX;
    search.reach = MEMPROF_REACHED;
    memprof_ranges_clear(&large_blocks);
    memprof_ranges_clear(&touched_entries);
    size_t leaves = 0;
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older, leaves++)
        memprof_visit_touched(entries_of(leaf), MEMPROF_HEAP_MEMORY, list_touched_entries);
    visit_blocks(measure, NULL);
    if (touched_entries.is_incomplete || large_blocks.is_incomplete)
        return false;
    if (search.blocks == 0)
        return true;
    size_t pending = (search.blocks + LATECOMERS) * WORD;
    search.memory = memprof_map(COPY_SIZE + pending + leaves * LEAF_MARKS, PROT_READ | PROT_WRITE);
    if (!search.memory)
        return false;
    search.copy = take_memory(COPY_SIZE);
    search.pending = take_memory(pending);
    for (struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older)
        leaf->marks = take_memory(LEAF_MARKS);
    return true;
}

void memprof_mark_end(void)
{
    if (search.memory)
        munmap(search.memory, search.memory_size);
}

bool memprof_all_marked(void)
{
    return search.reached >= search.blocks;
}

static void exclude(const void *start, size_t size)
{
    memprof_ranges_add(&memprof_not_roots, (uintptr_t)start, (uintptr_t)start + size);
}

void memprof_mark_reset_exclusions(void)
{
    memprof_ranges_clear(&memprof_not_roots);
    memprof_ranges_clear(&memprof_not_read);
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older)
        exclude(leaf->entries, MEMPROF_LEAF_BYTES);
    exclude(search.memory, search.memory_size);
}

/* Moves *BLOCK back to the nearest start, if a small block could reach so far. */
static const uint32_t *look_back(uintptr_t *block)
{
    const uint32_t *entry = memprof_counted_block(*block);
    if (entry)
        return entry;
    /* Much of what lies between the heap's parts is another allocator's. */
    if (!memprof_find_leaf(*block) && !memprof_find_leaf(*block - LARGE))
        return NULL;
    /* A block with a side entry reaches no further than that. */
    for (uintptr_t at = *block; *block - at <= LARGE; at -= MEMPROF_GRANULE) {
        const struct memprof_leaf *leaf = memprof_find_leaf(at);
        if (!leaf || !memprof_entry_is_counted(*(entry = memprof_main_entry(leaf, at))))
            continue;
        uintptr_t start = memprof_block_of(leaf, entry);
        if (start < *block) {
            *block = start;
            return entry;
        }
    }
    return NULL;
}

static uintptr_t find_block_in_heap(uintptr_t address)
{
    if (memprof_counted_block(address))
        return address;
    for (unsigned planes = search.planes; planes; planes &= planes - 1) {
        uintptr_t block =
            address - (address - (unsigned)__builtin_ctz(planes)) % MEMPROF_HALF_GRANULE;
        const uint32_t *entry = look_back(&block);
        if (entry && address - block < memprof_block_size(entry))
            return block;
    }
    struct memprof_range large = memprof_range_after(&large_blocks, address);
    return large.start <= address && memprof_counted_block(large.start) ? large.start : 0;
}

/* The block that ADDRESS points at or into, or 0. */
MEMPROF_INLINE uintptr_t find_block(uintptr_t address)
{
    return address >= search.lowest && address <= search.highest ? find_block_in_heap(address) : 0;
}

bool memprof_is_in_block(uintptr_t address)
{
    return find_block(address);
}

static void discover(uintptr_t block)
{
    uint8_t *mark = mark_of(block);
    if (*mark == MEMPROF_UNREACHED) {
        search.pending[search.pending_count++] = block;
        search.reached += search.reach == MEMPROF_REACHED;
    }
    if (*mark == MEMPROF_UNREACHED || *mark == MEMPROF_LOST)
        *mark = (uint8_t)search.reach;
}

static void read_block_piece(struct memprof_range piece)
{
    for (uintptr_t at = (piece.start + WORD - 1) & -(uintptr_t)WORD; at + WORD <= piece.end;
         at += WORD) {
        uintptr_t block = find_block(*(const uintptr_t *)at);
        if (block && block != search.leader)
            discover(block);
    }
}

/* Asking for the touched pages costs about as much as reading one. */
static bool may_have_untouched_pages(struct memprof_range range)
{
    return range.end - range.start >=
           (range.start % MEMPROF_SMALLEST_PAGE ? 4 : 1) * MEMPROF_SMALLEST_PAGE;
}

void memprof_mark_pending(void)
{
    while (search.pending_count > 0 && !memprof_all_marked()) {
        uintptr_t start = search.pending[--search.pending_count];
        const uint32_t *entry = memprof_counted_block(start);
        uintptr_t end = start + (entry ? memprof_block_size(entry) : 0);
        while (start < end) {
            struct memprof_range gap = memprof_range_after(&memprof_not_read, start),
                                 part = {start, MIN(gap.start, end)};
            if (gap.start > start && may_have_untouched_pages(part))
                memprof_visit_touched(part, MEMPROF_HEAP_MEMORY, read_block_piece);
            else
                read_block_piece(part);
            start = gap.end;
        }
    }
}

void memprof_mark_later(uintptr_t word)
{
    uintptr_t block = find_block(word);
    if (block)
        discover(block);
}

static void read_root_piece(struct memprof_range piece)
{
    uintptr_t page = (uintptr_t)getpagesize();
    for (uintptr_t at = (piece.start + WORD - 1) & -(uintptr_t)WORD;
         at + WORD <= piece.end && !memprof_all_marked();) {
        size_t size = (piece.end - at) / WORD * WORD, to_page_end = page - at % page;
        size = MIN(size, COPY_SIZE);
        /* One bad page may fail the whole copy. */
        size_t copied = memprof_copy_safely(search.copy, at, size);
        if (copied == 0 && size > to_page_end)
            copied = memprof_copy_safely(search.copy, at, to_page_end);
        for (size_t i = 0; i < copied / WORD; i++) {
            uintptr_t block = find_block(search.copy[i]);
            if (block && *mark_of(block) == MEMPROF_UNREACHED && !find_block(at + i * WORD) &&
                (search.reads_moving_block || !memprof_was_in_static_block(at + i * WORD)))
                discover(block);
        }
        at += copied ? copied : to_page_end;
    }
}

void memprof_mark_from_moving_block(struct memprof_range block)
{
    search.reads_moving_block = true;
    if (block.start < block.end)
        memprof_visit_touched(block, MEMPROF_PRIVATE_MEMORY, read_root_piece);
    search.reads_moving_block = false;
    memprof_mark_pending();
}

static struct memprof_range first_of(struct memprof_range one, struct memprof_range other)
{
    return one.start < other.start ? one : other;
}

void memprof_mark_from(struct memprof_range range, enum memprof_memory_kind kind)
{
    for (uintptr_t start = range.start; start < range.end && !memprof_all_marked();) {
        struct memprof_range gap = first_of(memprof_range_after(&memprof_not_roots, start),
                                            first_of(memprof_range_after(&memprof_not_read, start),
                                                     memprof_range_after(&large_blocks, start)));
        if (gap.start > start)
            memprof_visit_touched((struct memprof_range){start, MIN(gap.start, range.end)}, kind,
                                  read_root_piece);
        memprof_mark_pending();
        start = gap.end;
    }
}

static void lead_if_unreached(uintptr_t block, MEMPROF_UNUSED const uint32_t *entry,
                              MEMPROF_UNUSED void *data)
{
    /* No pointer is followed to a latecomer that lies beyond all other blocks. */
    if (*mark_of(block) != MEMPROF_UNREACHED || !find_block(block))
        return;
    search.leader = block;
    search.reach = MEMPROF_LOST;
    discover(block);
    search.reach = MEMPROF_INDIRECTLY_LOST;
    memprof_mark_pending();
}

struct lost_visit {
    memprof_lost_visitor *function;
    void *data;
};

static void visit_if_lost(uintptr_t block, const uint32_t *entry, void *data)
{
    const struct lost_visit *visit = data;
    if (*mark_of(block) >= MEMPROF_LOST)
        visit->function(entry, *mark_of(block), visit->data);
}

void memprof_visit_lost(memprof_lost_visitor *visit, void *data)
{
    visit_blocks(lead_if_unreached, NULL);
    visit_blocks(visit_if_lost, &(struct lost_visit){visit, data});
}
