/* SPDX-License-Identifier: 0BSD */
#include "leak/mark.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A smaller block's start is found by looking back through the block map. */
enum { LARGE = 512, COPY_SIZE = 4096, WORD = sizeof(uintptr_t) };

struct range {
    uintptr_t start, end;
};

struct ranges {
    struct range *items;
    size_t count;
    bool is_sorted;
};

static struct {
    char *memory;
    size_t memory_size;
    size_t blocks, reached;
    uintptr_t lowest, highest;
    unsigned planes; /* a bit for each remainder that a block's address has */
    struct ranges large, excluded, unreadable;
    uintptr_t *pending;
    size_t pending_count;
    int pipe[2];
    bool is_swapped; /* so a page that is absent may still hold pointers */
} search;

static void sift(struct range *items, size_t parent, size_t count)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && items[child + 1].start > items[child].start;
        if (items[parent].start >= items[child].start)
            return;
        struct range moved = items[parent];
        items[parent] = items[child];
        items[child] = moved;
    }
}

/* qsort may allocate. */
static void sort(struct ranges *ranges)
{
    struct range *items = ranges->items;
    for (size_t i = ranges->count / 2; i-- > 0;)
        sift(items, i, ranges->count);
    for (size_t last = ranges->count; last-- > 1;) {
        struct range highest = items[0];
        items[0] = items[last];
        items[last] = highest;
        sift(items, 0, last);
    }
    ranges->is_sorted = true;
}

/* The first range that ends after ADDRESS, or an empty one at the very top. */
static struct range range_after(struct ranges *ranges, uintptr_t address)
{
    if (!ranges->is_sorted)
        sort(ranges);
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->count ? ranges->items[low] : (struct range){UINTPTR_MAX, UINTPTR_MAX};
}

/* Pages that were never touched hold nothing, and reading would map them. Sets bit 0 of a byte
   for each of the others; false if they are not known. */
static bool find_touched(uintptr_t first_page, size_t size, unsigned char *is_touched)
{
    return !search.is_swapped && mincore((void *)first_page, size, is_touched) == 0;
}

/* Most of the map is freed by now, so it is passed over in strides. */
static void visit_entries(const struct memprof_leaf *leaf, const uint32_t *entry,
                          const uint32_t *end,
                          void (*visit)(uintptr_t block, const uint32_t *entry))
{
    for (; entry < end; entry++) {
        while (end - entry > 4 &&
               !((entry[0] | entry[1] | entry[2] | entry[3]) & MEMPROF_BLOCK_LIVE))
            entry += 4;
        if (memprof_entry_is_counted(*entry))
            visit(memprof_block_of(leaf, entry), entry);
    }
}

static void visit_blocks(void (*visit)(uintptr_t block, const uint32_t *entry))
{
    enum { SMALLEST_PAGE = 4096 };
    size_t page_entries = (size_t)getpagesize() / sizeof(uint32_t);
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older) {
        size_t count = leaf->has_side_entries ? MEMPROF_LEAF_ENTRIES : MEMPROF_LEAF_GRANULES;
        unsigned char is_touched[MEMPROF_LEAF_BYTES / SMALLEST_PAGE + 1];
        if (!find_touched((uintptr_t)leaf->entries, count * sizeof(uint32_t), is_touched))
            memset(is_touched, 1, sizeof is_touched);
        for (size_t page = 0, first = 0; first < count; page++, first += page_entries) {
            size_t end = first + page_entries < count ? first + page_entries : count;
            if (is_touched[page] & 1)
                visit_entries(leaf, leaf->entries + first, leaf->entries + end, visit);
        }
    }
}

static uint8_t *mark_of(uintptr_t block)
{
    const struct memprof_leaf *leaf = memprof_find_leaf(block);
    return &leaf->marks[block % (1 << MEMPROF_LEAF_SHIFT) / MEMPROF_HALF_GRANULE];
}

static void measure(uintptr_t block, const uint32_t *entry)
{
    uintptr_t end = block + memprof_block_size(entry);
    search.blocks++;
    search.large.count += end - block > LARGE;
    search.planes |= 1U << block % MEMPROF_HALF_GRANULE;
    search.lowest = block < search.lowest ? block : search.lowest;
    search.highest = end > search.highest ? end : search.highest;
}

static size_t large_capacity;

static void list_if_large(uintptr_t block, const uint32_t *entry)
{
    size_t size = memprof_block_size(entry);
    if (size > LARGE && search.large.count < large_capacity)
        search.large.items[search.large.count++] = (struct range){block, block + size};
}

static void *take_memory(size_t size)
{
    search.memory_size += size;
    return search.memory + search.memory_size - size;
}

static bool is_swapped(void)
{
    static char status[4096];
    memprof_read_file("/proc/self/status", status, sizeof status);
    const char *line = strstr(status, "VmSwap:");
    return line && line[strcspn(line, "0123456789")] != '0';
}

bool memprof_mark_start(void)
{
    /* A running thread may yet enter one block before it meets the heap lock. */
    enum { LATECOMERS = 1 << 13, LEAF_MARKS = 2 * MEMPROF_LEAF_GRANULES };
    search = (__typeof__(search)){.lowest = UINTPTR_MAX};
    search.is_swapped = memprof_all_leaves && is_swapped();
    visit_blocks(measure);
    if (search.blocks == 0)
        return true;
    size_t leaves = 0;
    for (const struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older)
        leaves++;
    large_capacity = search.large.count + LATECOMERS;
    size_t large = large_capacity * sizeof(struct range),
           excluded = (MEMPROF_MOST_EXCLUSIONS + leaves + 3) * sizeof(struct range),
           pending = (search.blocks + LATECOMERS) * WORD;
    search.memory =
        memprof_map(large + 2 * excluded + pending + leaves * LEAF_MARKS, PROT_READ | PROT_WRITE);
    if (!search.memory || pipe2(search.pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    search.large = (struct ranges){.items = take_memory(large)};
    search.excluded.items = take_memory(excluded);
    search.unreadable.items = take_memory(excluded);
    search.pending = take_memory(pending);
    for (struct memprof_leaf *leaf = memprof_all_leaves; leaf; leaf = leaf->older) {
        leaf->marks = take_memory(LEAF_MARKS);
        memprof_mark_exclude((uintptr_t)leaf->entries,
                             (uintptr_t)leaf->entries + MEMPROF_LEAF_BYTES, false);
    }
    memprof_mark_exclude((uintptr_t)search.memory, (uintptr_t)search.memory + search.memory_size,
                         false);
    memprof_mark_exclude((uintptr_t)&search, (uintptr_t)(&search + 1), false);
    memprof_mark_exclude((uintptr_t)memprof_leaves,
                         (uintptr_t)(memprof_leaves + MEMPROF_LEAF_BUCKETS), false);
    visit_blocks(list_if_large);
    return true;
}

void memprof_mark_end(void)
{
    if (!search.memory_size)
        return;
    close(search.pipe[0]);
    close(search.pipe[1]);
    munmap(search.memory, search.memory_size);
}

bool memprof_all_marked(void)
{
    return search.reached >= search.blocks;
}

void memprof_mark_exclude(uintptr_t start, uintptr_t end, bool is_unreadable)
{
    struct ranges *ranges = is_unreadable ? &search.unreadable : &search.excluded;
    ranges->items[ranges->count++] = (struct range){start, end};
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
    struct range large = range_after(&search.large, address);
    return large.start <= address && memprof_counted_block(large.start) ? large.start : 0;
}

/* The block that ADDRESS points at or into, or 0. */
MEMPROF_INLINE uintptr_t find_block(uintptr_t address)
{
    return address >= search.lowest && address <= search.highest ? find_block_in_heap(address) : 0;
}

static void discover(uintptr_t block, enum memprof_reachability reach)
{
    uint8_t *mark = mark_of(block);
    if (*mark == MEMPROF_UNREACHED) {
        search.pending[search.pending_count++] = block;
        search.reached += reach == MEMPROF_REACHED;
    }
    if (*mark == MEMPROF_UNREACHED || *mark == MEMPROF_LOST)
        *mark = (uint8_t)reach;
}

typedef void piece_reader(uintptr_t start, uintptr_t end, enum memprof_reachability reach,
                          uintptr_t leader);

static void read_touched(piece_reader *read_piece, struct range range,
                         enum memprof_reachability reach, uintptr_t leader)
{
    enum { WORTH_ASKING = 16 << 10, PAGES = 4096 };
    static unsigned char is_present[PAGES];
    uintptr_t page = (uintptr_t)getpagesize();
    while (range.end - range.start >= WORTH_ASKING) {
        uintptr_t first = range.start & -page, pages = (range.end - first) / page;
        pages = pages < PAGES ? pages : PAGES;
        if (!find_touched(first, pages * page, is_present))
            break;
        for (size_t i = 0; i < pages; i++, range.start = first + i * page)
            if (is_present[i] & 1)
                read_piece(range.start, first + (i + 1) * page, reach, leader);
    }
    read_piece(range.start, range.end, reach, leader);
}

static void read_block_piece(uintptr_t start, uintptr_t end, enum memprof_reachability reach,
                             uintptr_t leader)
{
    for (start = (start + WORD - 1) & -(uintptr_t)WORD; start + WORD <= end; start += WORD) {
        uintptr_t block = find_block(*(const uintptr_t *)start);
        if (block && block != leader)
            discover(block, reach);
    }
}

/* LEADER is the lost block that the search began at, or 0. */
static void follow_pending(enum memprof_reachability reach, uintptr_t leader)
{
    while (search.pending_count > 0 && !memprof_all_marked()) {
        uintptr_t start = search.pending[--search.pending_count];
        const uint32_t *entry = memprof_counted_block(start);
        uintptr_t end = start + (entry ? memprof_block_size(entry) : 0);
        while (start < end) {
            /* A guard page in a stack from malloc, say. */
            struct range gap = range_after(&search.unreadable, start);
            if (gap.start > start)
                read_touched(read_block_piece,
                             (struct range){start, gap.start < end ? gap.start : end}, reach,
                             leader);
            start = gap.end;
        }
    }
}

void memprof_mark_block(uintptr_t block)
{
    if (memprof_counted_block(block))
        discover(block, MEMPROF_REACHED);
    follow_pending(MEMPROF_REACHED, 0);
}

/* glibc's arena points to a free chunk's header, whose first word is also the last of the block
   before it. The arena is known by an empty bin nearby: two words that point just before it. */
static bool is_allocators_own(const uintptr_t *words, size_t count, size_t index, uintptr_t first,
                              uintptr_t block)
{
    enum { NEARBY = 16 };
    uintptr_t address = words[index];
    const uint32_t *entry = memprof_counted_block(block);
    if (address == block || !entry || block + memprof_block_size(entry) - address > WORD)
        return false;
    for (size_t i = index > NEARBY ? index - NEARBY : 0; i + 1 < count && i < index + NEARBY; i++)
        if (words[i] == first + (i - 2) * WORD && words[i + 1] == words[i])
            return true;
    return false;
}

/* Through a pipe, so that memory which another thread unmaps gives no fault. */
static void read_root_piece(uintptr_t start, uintptr_t end, enum memprof_reachability reach,
                            uintptr_t leader)
{
    static uintptr_t copy[COPY_SIZE / WORD];
    (void)leader;
    for (start &= -(uintptr_t)WORD; start + WORD <= end;) {
        size_t size = COPY_SIZE - start % COPY_SIZE;
        size = size < end - start ? size : (end - start) / WORD * WORD;
        uintptr_t first = start;
        start += size;
        if (write(search.pipe[1], (const void *)first, size) <= 0 ||
            read(search.pipe[0], copy, size) != (ssize_t)size)
            continue;
        for (size_t i = 0; i < size / WORD; i++) {
            uintptr_t block = find_block(copy[i]);
            if (block && *mark_of(block) == MEMPROF_UNREACHED &&
                !is_allocators_own(copy, size / WORD, i, first, block) &&
                !find_block(first + i * WORD))
                discover(block, reach);
        }
        memset(copy, 0, size);
    }
}

void memprof_mark_from(uintptr_t start, uintptr_t end)
{
    while (start < end && !memprof_all_marked()) {
        struct range gap = range_after(&search.excluded, start),
                     block = range_after(&search.large, start);
        if (block.start < gap.start)
            gap = block;
        if (gap.start > start)
            read_touched(read_root_piece, (struct range){start, gap.start < end ? gap.start : end},
                         MEMPROF_REACHED, 0);
        follow_pending(MEMPROF_REACHED, 0);
        start = gap.end;
    }
}

static void lead_if_unreached(uintptr_t block, const uint32_t *entry)
{
    (void)entry;
    if (*mark_of(block) != MEMPROF_UNREACHED)
        return;
    discover(block, MEMPROF_LOST);
    follow_pending(MEMPROF_INDIRECTLY_LOST, block);
}

static void (*visit_one_lost)(const uint32_t *entry, enum memprof_reachability kind);

static void visit_if_lost(uintptr_t block, const uint32_t *entry)
{
    if (*mark_of(block) >= MEMPROF_LOST)
        visit_one_lost(entry, *mark_of(block));
}

void memprof_visit_lost(void (*visit)(const uint32_t *entry, enum memprof_reachability kind))
{
    if (memprof_all_marked())
        return;
    visit_blocks(lead_if_unreached);
    visit_one_lost = visit;
    visit_blocks(visit_if_lost);
}
