/* SPDX-License-Identifier: 0BSD */
#include "leak/leaks.h"

#include "heap/heap.h"
#include "heap/inheritance.h"
#include "heap/quotas.h"
#include "leak/allocator_memory.h"
#include "leak/mark.h"
#include "leak/old_numbers.h"
#include "leak/other_threads.h"
#include "leak/roots.h"

struct losses {
    struct memprof_holding *holdings; /* two for each totals record: see memprof_leak_kind */
    size_t count;
};

void memprof_leaks_start(void)
{
    memprof_allocator_memory_start();
    memprof_exit_frames_start();
    memprof_list_old_numbers();
}

static void add_lost(const uint32_t *entry, enum memprof_reachability reach, void *data)
{
    const struct losses *losses = data;
    uint32_t number = memprof_entry_number(*entry);
    size_t index =
        2 * (size_t)number + (reach == MEMPROF_LOST ? MEMPROF_LEAK_DIRECT : MEMPROF_LEAK_INDIRECT);
    if (index >= losses->count || number < memprof_first_own_totals())
        return;
    struct memprof_holding *holding = &losses->holdings[index];
    holding->path = memprof_numbered_totals(number)->path;
    holding->live_bytes += memprof_block_size(entry);
    holding->live_blocks++;
}

static bool write_table(struct losses losses, enum memprof_leak_kind kind)
{
    size_t count = 0;
    for (size_t i = kind; i < losses.count; i += 2)
        count += losses.holdings[i].live_blocks > 0;
    struct memprof_holding *table =
        count ? memprof_storage_block(MEMPROF_LEAKS, kind, count * sizeof *table) : NULL;
    for (size_t i = kind, next = 0; table && i < losses.count; i += 2)
        if (losses.holdings[i].live_blocks > 0)
            table[next++] = losses.holdings[i];
    return table || count == 0;
}

static bool write_tables(void)
{
    struct losses losses = {.count =
                                2 * (memprof_totals_table.used / sizeof(struct memprof_totals))};
    size_t size = losses.count * sizeof *losses.holdings;
    if (!(losses.holdings = memprof_map(size, PROT_READ | PROT_WRITE)))
        return false;
    memprof_visit_lost(add_lost, &losses);
    /* A table that the file refuses is in memory only, and the report would say "nothing". */
    memprof_storage_catch_up();
    uint32_t refusals = memprof_header->lost[MEMPROF_LOST_STORAGE];
    bool is_written = write_table(losses, MEMPROF_LEAK_DIRECT) &&
                      write_table(losses, MEMPROF_LEAK_INDIRECT) &&
                      memprof_header->lost[MEMPROF_LOST_STORAGE] <= refusals;
    munmap(losses.holdings, size);
    return is_written;
}

static bool check(const struct memprof_exit_frames *frames, bool is_final)
{
    if (!memprof_pages_open(is_final))
        return false;
    bool is_done = memprof_mark_start() &&
                   (memprof_all_marked() || memprof_mark_from_roots(frames, is_final)) &&
                   memprof_pages_were_read() && (memprof_all_marked() || write_tables());
    memprof_resume_other_threads();
    memprof_mark_end();
    memprof_pages_close();
    return is_done;
}

/* A sanitizer takes the search for a fault of the program's, and has terabytes of shadow. */
bool memprof_has_sanitizer(void)
{
    extern void __sanitizer_get_allocated_size(void) __attribute__((weak));
    return __sanitizer_get_allocated_size;
}

static MEMPROF_NOINLINE void check_above(uintptr_t lowest, bool is_final)
{
    struct memprof_exit_frames frames = {0};
    memprof_guard();
    memprof_find_exit_frames(&frames, lowest);
    /* In a libc without tables, unwinding ends before it has come to the interceptor. */
    if (frames.live_from < memprof_way_out.frame)
        frames = (struct memprof_exit_frames){.live_from = memprof_way_out.frame,
                                              .signal_frames = frames.signal_frames,
                                              .signal_count = frames.signal_count};
    memprof_heap_lock(memprof_running_context);
    memprof_quotas_reclaim();
    memprof_lock();
    if (check(&frames, is_final))
        memprof_header->flags |= MEMPROF_LEAKS_CHECKED;
    memprof_unlock();
    memprof_heap_unlock();
    memprof_unguard();
}

void memprof_check_leaks(bool is_final)
{
    /* A block that was missed may hold the only pointer to another. */
    if (memprof_has_sanitizer() || memprof_skipped_blocks || !memprof_heap_saw_every_block() ||
        (memprof_running_context != &memprof_no_context && memprof_running_context->recording))
        return;
    /* Puts the callers' registers on the stack, above this word. */
    __builtin_unwind_init();
    volatile uintptr_t word = 0;
    if (memprof_all_leaves)
        check_above((uintptr_t)&word, is_final);
    else
        memprof_header->flags |= MEMPROF_LEAKS_CHECKED;
    (void)word;
}
