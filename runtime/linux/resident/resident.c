/* SPDX-License-Identifier: 0BSD */
#pragma GCC optimize("tree-vectorize")

#include "resident/resident.h"

#include "arch.h"
#include "capture/file.h"
#include "core/timeline.h"
#include "heap/heap.h"
#include "heap/timeline.h"
#include "leak/allocator_memory.h"
#include "record/modules.h"
#include "resident/census.h"
#include "sample/sampling.h"
#include "sys/proc.h"
#include "sys/resident_pages.h"
#include "sys/runtime_stack.h"

#include <sys/auxv.h>

enum { MILLISECOND = MEMPROF_CLOCK_RATE / 1000, READING_INTERVAL = 10 * MILLISECOND };

enum occasion {
    ROUTINE,
    FALLING, /* the program has begun to give memory back, so this may be the peak */
    FINAL
};

static struct census_sources sources;

struct own_census {
    struct census census;
    int pagemap;
};

/* These two are in the arena: the leak check would take their sizes and times for pointers.

   Whoever sets is_busy has the fields after it. The others skip their turn. */
static struct schedule {
    atomic_int is_busy;
    uint64_t next_reading, next_fall;
    uint64_t live_bytes, high_water, highest_fall;
    struct memprof_range leaving;
} * schedule;

/* Under the lock. */
static struct history {
    struct memprof_timeline *timeline;
    struct memprof_timeline_cursor cursor;
    uint64_t peak_bytes, total; /* at the latest reading */
    uint64_t inherited;         /* the total of the parent that forked this process */
    uint32_t censuses;
    uint64_t time_spent[FINAL + 1], largest_total[FINAL + 1]; /* by occasion */
    struct {
        uint64_t time, total, live_bytes;
    } latest;
} * history;

static void census_read(MEMPROF_UNUSED const struct census *census, void *to, uintptr_t from,
                        size_t size)
{
    memcpy(to, (const void *)from, size);
}

static long census_scan(const struct census *census, struct page_scan *scan)
{
    int pagemap = ((const struct own_census *)census)->pagemap;
    return pagemap < 0 ? -1 : syscall(SYS_ioctl, pagemap, SCAN_PAGES, scan);
}

/* For a file, mincore tells what the kernel has cached, which is more than the process uses. */
static bool list_runs_of(const struct memprof_mapping *mapping, void *data)
{
    struct census *census = data;
    const struct memprof_region *region = memprof_region_after(mapping->start);
    bool is_shared = mapping->rights[3] == 's';
    if (mapping->rights[1] != 'w' ||
        (mapping->end - mapping->start) / census->page_size > CENSUS_MOST_LISTED_PAGES ||
        (region && region->start <= mapping->start && region->kind == MEMPROF_FILE_REGION))
        return true;
    struct memprof_resident_pages pages = {{mapping->start, mapping->end},
                                           (uintptr_t *)census->buffer,
                                           .capacity = sizeof *census->buffer};
    for (struct memprof_range run; memprof_next_resident_run(&pages, &run) && !pages.error;)
        if (!census_add_run(census, run.start, run.end, is_shared))
            return false;
    return true;
}

static bool census_list_runs_slowly(struct census *census)
{
    return memprof_visit_mappings(list_runs_of, census) && census->run_count > 0;
}

static void take_census(struct census_status status, uint64_t now, enum occasion occasion)
{
    struct memprof_range heap = memprof_break_range(), leaving = occasion == FINAL
                                                                     ? (struct memprof_range){0}
                                                                     : schedule->leaving;
    struct own_census own;
    struct census *census = &own.census;
    *census =
        (struct census){sources,
                        status,
                        memprof_whole_pages(1),
                        heap.start,
                        heap.end,
                        leaving.start,
                        leaving.end - leaving.start,
                        .least_share = occasion == FINAL ? CENSUS_FINE_SHARE : CENSUS_COARSE_SHARE};
    size_t size = census_prepare(census);
    void *memory = memprof_map(size, PROT_READ | PROT_WRITE);
    if (!memory)
        return;
    own.pagemap = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    struct memprof_chunk *chunk = census_take(census, memory);
    if (own.pagemap >= 0)
        close(own.pagemap);
    if (chunk) {
        census->result->time = now;
        census->result->is_final = occasion == FINAL;
        chunk->owner = history->censuses++;
        memprof_storage_append(chunk, memprof_chunk_after(chunk));
    }
    munmap(memory, size);
}

static uint64_t distance(uint64_t one, uint64_t other)
{
    return census_excess(one, other) + census_excess(other, one);
}

static bool is_new_peak(uint64_t total)
{
    enum { NOTABLE_SHARE = 32 };
    uint64_t largest =
        memprof_larger(history->largest_total[FALLING], history->largest_total[ROUTINE]);
    return total > largest + largest / NOTABLE_SHARE;
}

/* Roughly, for a heap of small blocks. */
static uint64_t time_for_census(uint64_t bytes)
{
    enum { BYTES_A_NANOSECOND = 20 };
    return bytes / BYTES_A_NANOSECOND;
}

/* Most children soon exec or exit, and must not pay for a census of their parent's memory. */
static bool can_afford_inheritance(uint64_t now)
{
    enum { SHARE = 32 };
    return time_for_census(history->inherited) <= now / SHARE;
}

/* Censuses get a small share of the run's time. One at a fall may go over that, but only if the
   total has grown by half since the last. */
static bool is_worth_a_census(uint64_t total, uint64_t now, enum occasion occasion)
{
    enum { ROUTINE_SHARE = 128, FALL_SHARE = 64, NOTABLE_CHANGE = 16, SPACING = 32 };
    uint64_t highest_fall = history->largest_total[FALLING];
    if (!can_afford_inheritance(now))
        return false;
    if (occasion == FINAL)
        return true;
    if (occasion == FALLING)
        return total > highest_fall + highest_fall / 2 ||
               history->time_spent[FALLING] <= now / FALL_SHARE;
    bool has_changed =
        distance(total, history->latest.total) > total / NOTABLE_CHANGE ||
        distance(schedule->live_bytes, history->latest.live_bytes) > total / NOTABLE_CHANGE;
    return has_changed && now - history->latest.time >= now / SPACING &&
           history->time_spent[ROUTINE] + history->time_spent[FALLING] + time_for_census(total) <=
               now / ROUTINE_SHARE;
}

static void add_to_timeline(struct census_status status, uint64_t now, enum occasion occasion)
{
    /* A short run has only its censuses. */
    if (!history->timeline && occasion == ROUTINE && !memprof_gate_filters() &&
        (history->timeline = memprof_storage_block(
             (enum memprof_chunk_kind)MEMPROF_RESIDENT_TIMELINE, 0, sizeof *history->timeline)))
        history->timeline->bucket_ticks = READING_INTERVAL;
    if (!history->timeline)
        return;
    memprof_timeline_add(history->timeline, MEMPROF_TIMELINE_BUCKETS, &history->cursor, now,
                         status.total,
                         status.peak > history->peak_bytes ? status.peak : status.total);
    history->peak_bytes = status.peak;
}

static uintptr_t measure(uintptr_t argument)
{
    enum occasion occasion = (enum occasion)argument;
    static char text[4096];
    memprof_read_status("/proc/thread-self/status", text, sizeof text);
    struct census_status status = census_parse_status(text);
    uint64_t now = memprof_clock();
    if (!status.total || memprof_header->state == MEMPROF_EXITED ||
        memprof_header->lost[MEMPROF_LOST_STORAGE] || memprof_is_under_valgrind())
        return 0;
    history->total = status.total;
    add_to_timeline(status, now, occasion);
    if (occasion == FALLING && !is_new_peak(status.total))
        occasion = ROUTINE;
    if (!is_worth_a_census(status.total, now, occasion))
        return 0;
    uint64_t before = memprof_read_clock(CLOCK_THREAD_CPUTIME_ID);
    take_census(status, now, occasion);
    uint64_t cost = census_excess(memprof_read_clock(CLOCK_THREAD_CPUTIME_ID), before);
    history->latest = (__typeof__(history->latest)){now, status.total, schedule->live_bytes};
    history->time_spent[occasion] += cost;
    history->largest_total[occasion] =
        memprof_larger(history->largest_total[occasion], status.total);
    return 0;
}

/* A program may fall from the same height again and again. */
static bool may_look_at_fall(uint64_t now, uint64_t height)
{
    enum { SHORTEST = 2 * MILLISECOND, LONGEST = 100 * MILLISECOND, SHARE = 64 };
    if (now < schedule->next_fall &&
        height <= schedule->highest_fall + schedule->highest_fall / SHARE)
        return false;
    schedule->highest_fall = memprof_larger(schedule->highest_fall, height);
    schedule->next_fall = now + (now / SHARE < LONGEST ? SHORTEST + now / SHARE : LONGEST);
    return true;
}

static bool take_turn(void)
{
    return !atomic_exchange_explicit(&schedule->is_busy, true, memory_order_acquire);
}

static void end_turn(void)
{
    schedule->leaving = (struct memprof_range){0};
    atomic_store_explicit(&schedule->is_busy, false, memory_order_release);
}

static void measure_if_due(uint64_t now)
{
    if (now < schedule->next_reading)
        return;
    schedule->next_reading = now + READING_INTERVAL + now / MEMPROF_TIMELINE_BUCKETS;
    memprof_under_lock(measure, ROUTINE);
}

void memprof_resident_poll(void)
{
    if (!sources.layout || !take_turn())
        return;
    measure_if_due(memprof_clock());
    end_turn();
}

static void follow_heap(uint64_t now, uint64_t live_bytes, struct memprof_range leaving)
{
    enum { FALL_SHARE = 64, LEAST_FALL = 256 << 10 };
    if (!take_turn())
        return;
    schedule->leaving = leaving;
    schedule->live_bytes = live_bytes;
    uint64_t high = schedule->high_water = memprof_larger(schedule->high_water, live_bytes);
    if (high - live_bytes >= LEAST_FALL + high / FALL_SHARE && may_look_at_fall(now, high)) {
        schedule->high_water = live_bytes;
        memprof_under_lock(measure, FALLING);
    } else {
        measure_if_due(now);
    }
    end_turn();
}

void memprof_resident_unmapping(size_t size)
{
    if (size < MEMPROF_LARGE_BLOCK || !sources.layout || !take_turn())
        return;
    if (may_look_at_fall(memprof_clock(), size))
        memprof_under_lock(measure, FALLING);
    end_turn();
}

void memprof_resident_finish(void)
{
    /* Even a reading is too much for the briefest children. */
    if (!(memprof_header->flags & MEMPROF_FORKED) || history->censuses > 0 ||
        memprof_clock() >= 10 * READING_INTERVAL)
        memprof_under_lock(measure, FINAL);
}

bool memprof_resident_start(void)
{
    if (!schedule) {
        schedule = memprof_arena_take(&memprof_common_arena, sizeof *schedule);
        history = memprof_arena_take(&memprof_common_arena, sizeof *history);
    }
    if (!schedule || !history)
        return false;
    const char *name = (const char *)getauxval(AT_EXECFN);
    sources = (struct census_sources){.layout = CENSUS_LAYOUT,
                                      .leaves = (uintptr_t)&memprof_all_leaves,
                                      .regions = (uintptr_t)&memprof_regions,
                                      .own_mappings = (uintptr_t)&memprof_own_mappings,
                                      .totals = (uintptr_t)&memprof_totals_table.base,
                                      .totals_size = (uintptr_t)&memprof_totals_table.used,
                                      .modules = (uintptr_t)&memprof_modules_table.base,
                                      .modules_size = (uintptr_t)&memprof_modules_table.used,
                                      .malloc_spacing = (uintptr_t)&memprof_malloc_spacing,
                                      .libc_heap_size = (uintptr_t)&memprof_libc_heap_size,
                                      .libc_spacing = MEMPROF_LIBC_SPACING,
#ifdef MEMPROF_SHARED
                                      .runtime = (uintptr_t)&sources,
#endif
                                      /* The program's name is at the very top. */
                                      .stack_top = memprof_whole_pages((uintptr_t)name + 1)};
    memprof_timeline_observer = follow_heap;
    memprof_sample_observer = memprof_resident_poll;
    *schedule = (struct schedule){.next_reading = READING_INTERVAL};
    *history = (struct history){.total = history->total, .inherited = history->total};
    memprof_file_post((struct memprof_notice){memprof_clock_origin(), (uintptr_t)&sources});
    return true;
}
