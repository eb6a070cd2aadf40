/* SPDX-License-Identifier: 0BSD */
/* Finds out what each resident page of a process holds.

   The runtime compiles this to measure its own process, and the memprof command to measure one from
   outside. So it reaches the process only through the functions below. Neither stops the program's
   threads: what they change meanwhile may count on either side. */
#ifndef MEMPROF_RESIDENT_CENSUS_H
#define MEMPROF_RESIDENT_CENSUS_H

#include "../containers/regions.h"
#include "../heap/blocks.h"
#include "../sys/own_mappings.h"
#include "../sys/page_scan.h"

#include <memprof/resident.h>
#include <string.h>

/* The runtime has its own, from arch.h. */
#ifndef MEMPROF_USES_VECTORS
#define MEMPROF_USES_VECTORS
#endif

/* Differs between builds that could not read each other's structures. */
#define CENSUS_LAYOUT                                                                              \
    (UINT64_C(1) << 56 | (uint64_t)MEMPROF_LEAF_SHIFT << 48 | (uint64_t)MEMPROF_CODE_BITS << 40 |  \
     (uint64_t)sizeof(struct census_sources) << 24 | sizeof(struct memprof_region) << 16 |         \
     sizeof(struct memprof_leaf) << 8 | MEMPROF_GRANULE)

/* Where the runtime keeps what a census needs: the addresses of variables, but for the last. */
struct census_sources {
    uint64_t layout;
    uintptr_t leaves, regions, own_mappings;
    uintptr_t totals, totals_size, modules, modules_size;
    uintptr_t malloc_spacing, libc_heap_size; /* the second applies if the first is libc_spacing */
    uintptr_t libc_spacing;
    uintptr_t runtime; /* an address in its library, or 0 in a static link */
    uintptr_t stack_top;
};

/* From /proc/PID/status, in bytes. */
struct census_status {
    uint64_t total, peak, anonymous, stack;
};

/* Resident pages in a row. */
struct census_run {
    uintptr_t start, end;
    size_t first_page;
    bool is_file; /* or shared memory */
};

struct census_page {
    uint32_t used;   /* by blocks and their overhead; later, the free bytes that they pin */
    uint16_t blocks; /* that start here */
    uint8_t part;    /* plus 1; 0 while nothing has claimed it */
    bool had_block;
};

/* Without the ioctl, each page of a mapping costs time. Larger ones are sanitizers' shadows. */
enum { CENSUS_MOST_LISTED_PAGES = 16 << 20 };
/* Values for least_share. */
enum { CENSUS_COARSE_SHARE = 256, CENSUS_FINE_SHARE = 4096 };
enum { CENSUS_ENTRIES = 1024, CENSUS_DIGITS = 3, CENSUS_SCANNED_RUNS = 64 };

struct census {
    struct census_sources sources;
    struct census_status status;
    uintptr_t page_size, break_start, break_end;
    uintptr_t leaving, leaving_size; /* a block that is out of the map, and about to be freed */
    unsigned least_share;            /* a path is listed if it has one part in so many */

    size_t libc_heap_size; /* 0 under another allocator */
    size_t capacity, run_count, page_count, totals_count;
    struct census_run *runs, *latest_run;
    struct census_page *pages;
    struct memprof_census *result;
    struct memprof_holding *holdings; /* by the number of their totals, until the end */
    union {
        uint32_t entries[CENSUS_ENTRIES + CENSUS_DIGITS + 1];
        struct page_region scanned[CENSUS_SCANNED_RUNS];
    } * buffer;
};

/* The including file defines these. */
/* What cannot be read is zeros. */
static void census_read(const struct census *census, void *to, uintptr_t from, size_t size);
/* The ioctl on the process's pagemap. */
static long census_scan(const struct census *census, struct page_scan *scan);
/* Where that fails: calls census_add_run in order of address. It may leave out private mappings of
   files that cannot be written. */
static bool census_list_runs_slowly(struct census *census);

static inline uint64_t census_status_field(const char *text, const char *name)
{
    const char *at = strstr(text, name);
    uint64_t kibibytes = 0;
    for (at = at ? at + strlen(name) : ""; *at && *at != '\n'; at++)
        if (*at >= '0' && *at <= '9')
            kibibytes = 10 * kibibytes + (unsigned)(*at - '0');
    return kibibytes << 10;
}

static inline struct census_status census_parse_status(const char *text)
{
    return (struct census_status){
        census_status_field(text, "\nVmRSS:"), census_status_field(text, "\nVmHWM:"),
        census_status_field(text, "\nRssAnon:"), census_status_field(text, "\nVmStk:")};
}

MEMPROF_INLINE uintptr_t census_least(uintptr_t one, uintptr_t other)
{
    return one < other ? one : other;
}

MEMPROF_INLINE uint64_t census_excess(uint64_t one, uint64_t other)
{
    return one > other ? one - other : 0;
}

static uintptr_t census_word(const struct census *census, uintptr_t address)
{
    uintptr_t word;
    census_read(census, &word, address, sizeof word);
    return word;
}

/* False if there is no room. */
static bool census_add_run(struct census *census, uintptr_t start, uintptr_t end, bool is_file)
{
    size_t count = (end - start) / census->page_size;
    if (count > census->capacity - census->page_count)
        return false;
    struct census_run *next = census->runs + census->run_count;
    if (census->run_count > 0 && next[-1].end == start && next[-1].is_file == is_file)
        next[-1].end = end;
    else
        census->runs[census->run_count++] =
            (struct census_run){start, end, census->page_count, is_file};
    census->page_count += count;
    return true;
}

static bool census_list_runs(struct census *census)
{
    struct page_scan scan = {.size = sizeof scan,
                             .end = census->sources.stack_top,
                             .regions = (uintptr_t)census->buffer->scanned,
                             .region_count = CENSUS_SCANNED_RUNS,
                             .inverted = IS_ZERO_PAGE,
                             .required = IS_ZERO_PAGE | IS_PRESENT,
                             .reported = IS_FILE};
    for (; scan.start < scan.end; scan.start = scan.walk_end) {
        long count = census_scan(census, &scan);
        if (count < 0)
            return census->run_count == 0 && census_list_runs_slowly(census);
        for (const struct page_region *run = census->buffer->scanned; count-- > 0; run++)
            if (!census_add_run(census, (uintptr_t)run->start, (uintptr_t)run->end,
                                run->categories & IS_FILE))
                return false;
    }
    return true;
}

/* The first run that ends after ADDRESS; past the last, one of zeros. */
static const struct census_run *census_run_after(struct census *census, uintptr_t address)
{
    if (address >= census->latest_run->start && address < census->latest_run->end)
        return census->latest_run;
    size_t low = 0, high = census->run_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (census->runs[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return census->latest_run = &census->runs[low];
}

/* Moves *AT on to a resident address below END, if it is not one, and returns its page; or null. */
static struct census_page *census_next_page(struct census *census, uintptr_t *at, uintptr_t end)
{
    const struct census_run *run = census_run_after(census, *at);
    if (*at < run->start)
        *at = run->start;
    size_t index = (*at - run->start) >> __builtin_ctzl(census->page_size);
    return run->end && *at < end ? &census->pages[run->first_page + index] : NULL;
}

#define FOR_EACH_RESIDENT_PAGE(page, at, end)                                                      \
    for (struct census_page * page; (page = census_next_page(census, &(at), end));                 \
         (at) = ((at) | (census->page_size - 1)) + 1)

static struct census_page *census_page_at(struct census *census, uintptr_t address)
{
    return census_next_page(census, &address, address + 1);
}

/* Gives PART the pages that nothing has claimed, and returns their bytes. */
static size_t census_claim(struct census *census, uintptr_t start, uintptr_t end,
                           enum memprof_resident_part part, bool takes_files)
{
    size_t count = 0;
    FOR_EACH_RESIDENT_PAGE (page, start, end) {
        if (!page->part && !page->used && (takes_files || !census->latest_run->is_file)) {
            page->part = (uint8_t)(part + 1);
            count++;
        }
    }
    return count * census->page_size;
}

/* ---- The system heap ---- */

enum { CENSUS_ALIGNMENT = 16, CENSUS_SMALLEST_PAGE = 4096 };
enum { CENSUS_PAGE_ENTRIES = CENSUS_SMALLEST_PAGE / MEMPROF_GRANULE };

/* The bytes that a block keeps from other use. libc puts a word before it, and maps the largest
   alone. Other allocators have about four sizes for each power of two, and then whole pages. */
static uintptr_t census_footprint(const struct census *census, uintptr_t block, uintptr_t size)
{
    enum { LARGEST_CLASS = 16 << 10, SMALLEST_MAPPED = 128 << 10, STEPS = 4 };
    uintptr_t step = CENSUS_ALIGNMENT;
    if (census->libc_heap_size) {
        bool is_mapped = size >= SMALLEST_MAPPED && block % census->page_size == CENSUS_ALIGNMENT;
        size += sizeof(size_t);
        if (is_mapped)
            return ((block + size - 1) | (census->page_size - 1)) + 1 - block;
    } else {
        while (2 * STEPS * step < census_least(size, 2 * LARGEST_CLASS))
            step *= 2;
    }
    return (size + step - 1) & -step;
}

static void census_add_block(struct census *census, uintptr_t block, uintptr_t size)
{
    uintptr_t at = block, end = block + census_footprint(census, block, size), present = 0;
    FOR_EACH_RESIDENT_PAGE (page, at, end) {
        uintptr_t page_end = (at | (census->page_size - 1)) + 1;
        page->used += (uint32_t)(census_least(page_end, end) - at);
        present += (uintptr_t)census_excess(census_least(page_end, block + size), at);
    }
    census->result->parts[MEMPROF_PART_LIVE] += present;
    census->result->absent_bytes += size - present;
}

/* ENTRIES are those of the 4 KiB at ADDRESS. */
typedef void census_visitor(struct census *census, uintptr_t address, const uint32_t *entries);

/* libc's heaps for threads are aligned, and begin with a header where a mapped block would not. */
static bool census_is_libc_heap(const struct census *census, uintptr_t address,
                                const uint32_t *entries)
{
    return census->libc_heap_size && address % census->libc_heap_size == 0 && !entries[0];
}

struct census_sums {
    uint16_t bytes, used, blocks; /* of small blocks */
    uint16_t large_blocks;
};

/* This takes most of the time. It has census_footprint's rule for small blocks, without a branch
   and in 16 bits, so that it is done many entries at a time. */
MEMPROF_INLINE struct census_sums census_sum_entries(const uint32_t *entries, bool is_libc)
{
    enum {
        LIBC_LEAST = 4 * sizeof(size_t),
        TINY = CENSUS_ALIGNMENT / 2,
        FINE = 8 * CENSUS_ALIGNMENT
    };
    enum { PAST_CODES = 1 << MEMPROF_CODE_BITS };
    int16_t codes[CENSUS_PAGE_ENTRIES];
    for (unsigned i = 0; i < CENSUS_PAGE_ENTRIES; i++)
        codes[i] =
            (int16_t)(memprof_entry_code(entries[i]) |
                      (~entries[i] & MEMPROF_BLOCK_LIVE) / (MEMPROF_BLOCK_LIVE / PAST_CODES));
    uint16_t bytes = 0, used = 0, blocks = 0, large_blocks = 0;
    for (unsigned i = 0; i < CENSUS_PAGE_ENTRIES; i++) {
        int16_t size = codes[i], is_small = (int16_t) - (size <= MEMPROF_LARGEST_SMALL),
                footprint =
                    (int16_t)((size + CENSUS_ALIGNMENT - 1 + (is_libc ? (int)sizeof(size_t) : 0)) &
                              -CENSUS_ALIGNMENT);
        if (is_libc)
            footprint = footprint < LIBC_LEAST ? (int16_t)LIBC_LEAST : footprint;
        else
            footprint =
                size <= TINY
                    ? (int16_t)TINY
                    : (int16_t)(footprint + (size > FINE ? footprint & CENSUS_ALIGNMENT : 0));
        bytes = (uint16_t)(bytes + (size & is_small));
        used = (uint16_t)(used + (footprint & is_small));
        blocks = (uint16_t)(blocks - is_small);
        large_blocks = (uint16_t)(large_blocks + (size == MEMPROF_CODE_LARGE));
    }
    return (struct census_sums){bytes, used, blocks, large_blocks};
}

static MEMPROF_USES_VECTORS void census_count_entries(struct census *census, uintptr_t address,
                                                      const uint32_t *entries)
{
    uint32_t any = 0;
    for (unsigned i = 0; i < CENSUS_PAGE_ENTRIES; i++)
        any |= entries[i];
    const struct census_sums sums = !(any & MEMPROF_BLOCK_LIVE) ? (struct census_sums){0}
                                    : census->libc_heap_size    ? census_sum_entries(entries, true)
                                                             : census_sum_entries(entries, false);
    struct census_page *page = any ? census_page_at(census, address) : NULL;
    if (page) {
        page->used += sums.used;
        page->blocks = (uint16_t)(page->blocks + sums.blocks + sums.large_blocks);
        page->had_block = true;
    }
    *(page ? &census->result->parts[MEMPROF_PART_LIVE] : &census->result->absent_bytes) +=
        sums.bytes;
    for (unsigned i = 0, large_blocks = sums.large_blocks; large_blocks > 0; i++) {
        if (memprof_entry_is_counted(entries[i]) &&
            memprof_entry_code(entries[i]) == MEMPROF_CODE_LARGE) {
            uintptr_t half = entries[i] & MEMPROF_BLOCK_UPPER ? MEMPROF_HALF_GRANULE : 0;
            census_add_block(census, address + i * MEMPROF_GRANULE + half,
                             memprof_block_size(&entries[i]));
            large_blocks--;
        }
    }
    if (page && census_is_libc_heap(census, address, entries))
        census_claim(census, address, address + census->libc_heap_size, MEMPROF_PART_FREE, false);
}

static void census_visit_entries(struct census *census, uintptr_t address, uintptr_t entries,
                                 census_visitor *visit)
{
    uint32_t *copy = census->buffer->entries;
    for (size_t done = 0; done < MEMPROF_LEAF_GRANULES; done += CENSUS_ENTRIES) {
        uintptr_t first = entries + done * sizeof *copy, at = first;
        /* Reading entries that were never written would cost a page fault. */
        if (!census_next_page(census, &at, first + CENSUS_ENTRIES * sizeof *copy))
            continue;
        census_read(census, copy, first, (CENSUS_ENTRIES + CENSUS_DIGITS) * sizeof *copy);
        copy[CENSUS_ENTRIES + CENSUS_DIGITS] = 0;
        for (size_t i = 0; i < CENSUS_ENTRIES; i += CENSUS_PAGE_ENTRIES)
            visit(census, address + (done + i) * MEMPROF_GRANULE, copy + i);
    }
}

static void census_visit_block_map(struct census *census, census_visitor *visit)
{
    struct memprof_leaf leaf;
    for (uintptr_t next = census_word(census, census->sources.leaves); next;
         next = (uintptr_t)leaf.older) {
        census_read(census, &leaf, next, sizeof leaf);
        uintptr_t address = leaf.key - memprof_leaf_key(0);
        census_visit_entries(census, address, (uintptr_t)leaf.entries, visit);
        if (leaf.has_side_entries)
            census_visit_entries(census, address,
                                 (uintptr_t)(leaf.entries + MEMPROF_FIRST_SIDE_ENTRY), visit);
    }
}

static void census_hold(struct census *census, size_t number, uint64_t bytes)
{
    if (number < census->totals_count) {
        census->holdings[number].live_bytes += bytes;
        census->holdings[number].live_blocks++;
    }
}

static void census_share_out_pins(struct census *census, uintptr_t address, const uint32_t *entries)
{
    const struct census_page *page = census_page_at(census, address);
    uint32_t share = page && page->blocks ? page->used / page->blocks : 0;
    for (unsigned i = 0; share && i < CENSUS_PAGE_ENTRIES; i++)
        if (memprof_entry_is_counted(entries[i]))
            census_hold(census, memprof_entry_number(entries[i]), share);
}

/* ---- All else ---- */

/* A mapping of the allocator's in which there has never been a block holds its tables. */
static void census_claim_for_allocator(struct census *census, uintptr_t start, uintptr_t end)
{
    uintptr_t at = start;
    bool had_block = false;
    FOR_EACH_RESIDENT_PAGE (page, at, end)
        if ((had_block = page->had_block || page->used))
            break;
    census_claim(census, start, end, had_block ? MEMPROF_PART_FREE : MEMPROF_PART_OVERHEAD, true);
}

/* From outside, the tree may change on the way, so the depth has a bound. */
static void census_claim_regions(struct census *census, uintptr_t node, bool is_for_stacks,
                                 unsigned depth)
{
    enum { DEEPEST = 80 };
    struct memprof_region region;
    for (; node && depth < DEEPEST; node = (uintptr_t)region.higher) {
        census_read(census, &region, node, sizeof region);
        census_claim_regions(census, (uintptr_t)region.lower, is_for_stacks, ++depth);
        if ((region.kind == MEMPROF_STACK_REGION) != is_for_stacks)
            continue;
        if (region.kind == MEMPROF_ALLOCATOR_REGION) {
            census_claim_for_allocator(census, region.start, region.end);
            continue;
        }
        size_t bytes = census_claim(census, region.start, region.end,
                                    is_for_stacks ? MEMPROF_PART_STACKS : MEMPROF_PART_MAPPINGS,
                                    region.kind == MEMPROF_ANONYMOUS_REGION);
        if (region.totals && bytes)
            census_hold(census,
                        ((uintptr_t)region.totals - census_word(census, census->sources.totals)) /
                            sizeof *region.totals,
                        bytes);
    }
}

static void census_claim_own_mappings(struct census *census)
{
    uintptr_t list = census->sources.own_mappings;
    size_t count = census_least(census_word(census, list), MEMPROF_MOST_OWN_MAPPINGS);
    for (size_t i = 0; i < count; i++) {
        struct memprof_own_mapping own;
        census_read(census, &own,
                    list + offsetof(struct memprof_own_mappings, items) + i * sizeof own,
                    sizeof own);
        if (own.start)
            census_claim(census, own.start * MEMPROF_OWN_MAPPING_UNIT,
                         own.end * MEMPROF_OWN_MAPPING_UNIT, MEMPROF_PART_MEMPROF, true);
    }
}

static void census_claim_modules(struct census *census)
{
    struct memprof_module module;
    uintptr_t table = census_word(census, census->sources.modules),
              size = census_word(census, census->sources.modules_size);
    for (uintptr_t offset = 0; table && offset < size; offset += sizeof module) {
        census_read(census, &module, table + offset, sizeof module);
        bool is_runtime = census->sources.runtime && census->sources.runtime >= module.start &&
                          census->sources.runtime < module.end;
        census_claim(census, (uintptr_t)module.start, (uintptr_t)module.end,
                     is_runtime ? MEMPROF_PART_MEMPROF : MEMPROF_PART_DATA, is_runtime);
    }
}

/* A page's blocks pin the free bytes on it, and the free pages below: libc can give back only the
   top of a heap, and other allocators only whole slabs. */
static void census_sum_pages(struct census *census)
{
    enum { LARGEST_SLAB = 64 << 10 };
    const uint32_t page_size = (uint32_t)census->page_size,
                   most_pinned = census->libc_heap_size ? INT32_MAX : LARGEST_SLAB;
    uint64_t *parts = census->result->parts, file_bytes = 0, used_bytes = 0;
    for (const struct census_run *run = census->runs; run->end; run++) {
        struct census_page *page = &census->pages[run->first_page];
        uint32_t spilt = 0, unpinned = 0;
        for (uintptr_t at = run->start; at < run->end; at += page_size, page++) {
            if (!page->used && !page->part)
                continue;
            file_bytes += run->is_file ? page_size : 0;
            if (!page->used && page->part != MEMPROF_PART_FREE + 1) {
                parts[page->part - 1] += page_size;
                spilt = unpinned = 0;
                continue;
            }
            /* A small block counts on the page where it starts. */
            uint32_t used = (uint32_t)census_least(page->used + spilt, page_size);
            spilt = (uint32_t)census_least(page->used + spilt - used, 2 * MEMPROF_LARGEST_SMALL);
            used_bytes += used;
            parts[MEMPROF_PART_FREE] += page_size - used;
            page->used = (uint32_t)census_least(unpinned + page_size - used, most_pinned);
            unpinned = page->blocks ? 0 : page->used;
        }
    }
    if (parts[MEMPROF_PART_LIVE] > used_bytes)
        parts[MEMPROF_PART_LIVE] = used_bytes;
    parts[MEMPROF_PART_OVERHEAD] += used_bytes - parts[MEMPROF_PART_LIVE];
    parts[MEMPROF_PART_FILES] =
        census_excess(census->status.total, census->status.anonymous + file_bytes);
}

/* Returns how many there are. */
static size_t census_list_holdings(struct census *census, uint64_t least)
{
    uintptr_t totals = census_word(census, census->sources.totals);
    size_t count = 0;
    for (size_t number = 0; number < census->totals_count; number++) {
        struct memprof_holding holding = census->holdings[number];
        if (holding.live_bytes <= least)
            continue;
        census_read(census, &holding.path, totals + number * sizeof(struct memprof_totals),
                    sizeof holding.path);
        census->holdings[count++] = holding;
    }
    return count;
}

/* The bytes of zeroed memory that census_take needs. The fields before the first blank line are
   set. */
static size_t census_prepare(struct census *census)
{
    enum { SLACK = 4096 };
    size_t pages = (size_t)(census->status.total / census->page_size);
    census->capacity = pages + pages / 4 + SLACK;
    census->totals_count = census_least(census_word(census, census->sources.totals_size) /
                                            sizeof(struct memprof_totals),
                                        MEMPROF_BLOCK_NUMBERS);
    return sizeof *census->buffer + (census->capacity + 1) * sizeof *census->runs +
           census->capacity * sizeof *census->pages + sizeof(struct memprof_chunk) +
           sizeof *census->result + (census->totals_count + 2) * sizeof *census->holdings;
}

/* Returns a chunk in MEMORY, of which the kind, the length and the payload are set; or null. */
static struct memprof_chunk *census_take(struct census *census, void *memory)
{
    enum { LEAST_STACK = 8 << 20, NEGLIGIBLE_SHARE = 8 };
    struct memprof_chunk *chunk = memory;
    census->result = (struct memprof_census *)(chunk + 1);
    census->holdings = (struct memprof_holding *)(census->result + 1);
    census->buffer = (void *)(census->holdings + census->totals_count + 2);
    census->pages = (struct census_page *)(census->buffer + 1);
    census->latest_run = census->runs = (struct census_run *)(census->pages + census->capacity);
    if (census_word(census, census->sources.malloc_spacing) == census->sources.libc_spacing)
        census->libc_heap_size = census_word(census, census->sources.libc_heap_size);
    if (!census_list_runs(census))
        return NULL;

    /* The first to claim a page keeps it, unless a block lies there. */
    census_claim_own_mappings(census);
    census_visit_block_map(census, census_count_entries);
    if (census->leaving)
        census_add_block(census, census->leaving, census->leaving_size);
    census_claim_regions(census, census_word(census, census->sources.regions), false, 0);
    census_claim(census, census->break_start, census->break_end, MEMPROF_PART_FREE, false);
    census_claim_modules(census);
    census_claim_regions(census, census_word(census, census->sources.regions), true, 0);
    uintptr_t top = census->sources.stack_top,
              stack = (uintptr_t)census_excess(census->status.stack, LEAST_STACK) + LEAST_STACK;
    census_claim(census, top - stack, top, MEMPROF_PART_STACKS, false);
    census_sum_pages(census);

    uint64_t *parts = census->result->parts, explained = 0;
    for (unsigned part = 0; part < MEMPROF_PART_OTHER; part++)
        explained += parts[part];
    parts[MEMPROF_PART_OTHER] = census_excess(census->status.total, explained);
    census->result->peak_bytes = census->status.peak;
    if (parts[MEMPROF_PART_FREE] >= explained / NEGLIGIBLE_SHARE)
        census_visit_block_map(census, census_share_out_pins);
    size_t count = census_list_holdings(
        census, (parts[MEMPROF_PART_FREE] + parts[MEMPROF_PART_MAPPINGS]) / census->least_share);
    chunk->kind = MEMPROF_CENSUS;
    chunk->length = (uint32_t)(sizeof *census->result + count * sizeof *census->holdings);
    memset(census->holdings + count, 0, 2 * sizeof *census->holdings); /* pads the chunk */
    return chunk;
}

#endif
