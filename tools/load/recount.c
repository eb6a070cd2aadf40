/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Works a run's totals out from its events, with the rules that targets use. */
#include "config.h"

#include "capture/limits.h"
#include "core/ledger.h"
#include "core/snapshot.h"
#include "core/timeline.h"
#include "load/reading.h"

struct account {
    struct memprof_totals totals;
    uint32_t heap;
    uint32_t share, share_thread; /* the latest thread to allocate here */
    bool opened;
};

struct history {
    memprof_count sizes[PROFILE_SIZE_CLASSES];
    struct memprof_timeline timeline; /* in nanoseconds */
    struct memprof_timeline_cursor cursor;
};

struct recount {
    struct builder *builder;
    GArray *accounts;                     /* by path */
    struct memprof_heap *heaps;           /* by the profile's index */
    struct memprof_latest_blocks *latest; /* by thread */
    struct history *histories[MAX_HEAPS]; /* by heap; null until needed */
};

static inline struct history *history_of(struct recount *recount, uint32_t heap)
{
    if (G_UNLIKELY(!recount->histories[heap])) {
        recount->histories[heap] = g_new0(struct history, 1);
        recount->histories[heap]->timeline.bucket_ticks = 1;
    }
    return recount->histories[heap];
}

static void keep_histories(struct recount *recount)
{
    history_of(recount, 0);
    for (uint32_t i = 0; i < COUNT(recount->builder, LIST_HEAPS); i++) {
        g_autofree struct history *history = recount->histories[i];
        if (!history)
            continue;
        for (size_t size = 0; size < PROFILE_SIZE_CLASSES; size++)
            ITEM(recount->builder, LIST_HEAPS, struct heap, i)->sizes[size] += history->sizes[size];
        if (recount->builder->profile.run_count == 1)
            set_timeline(recount->builder, i, &history->timeline,
                         (double)history->timeline.bucket_ticks);
    }
}

static void open_account(struct recount *recount, uint32_t path, uint32_t thread)
{
    if (path >= recount->accounts->len)
        g_array_set_size(recount->accounts, path + 1);
    struct account *account = &g_array_index(recount->accounts, struct account, path);
    account->heap = ITEM(recount->builder, LIST_PATHS, struct path, path)->heap;
    account->share = builder_share(recount->builder, path, thread);
    account->share_thread = thread;
    account->opened = true;
}

static inline struct memprof_account account_of(struct recount *recount, uint32_t thread,
                                                uint32_t heap)
{
    return (struct memprof_account){heap, &recount->heaps[heap], &recount->heaps[heap].headroom,
                                    &recount->latest[thread], history_of(recount, heap)->sizes};
}

static inline void change_live_bytes(struct recount *recount, uint32_t heap, uint64_t time,
                                     uint64_t change)
{
    struct history *history = history_of(recount, heap);
    uint64_t live_bytes = history->cursor.live_bytes + change;
    memprof_timeline_add(&history->timeline, MEMPROF_TIMELINE_BUCKETS, &history->cursor, time,
                         live_bytes, live_bytes);
}

static inline void count_allocation(struct recount *recount, const struct event *event)
{
    const struct block *block = &event->block;
    GArray *accounts = recount->accounts;
    if (G_UNLIKELY(block->path >= accounts->len ||
                   !g_array_index(accounts, struct account, block->path).opened ||
                   g_array_index(accounts, struct account, block->path).share_thread !=
                       event->thread))
        open_account(recount, block->path, event->thread);
    struct account *account = &g_array_index(accounts, struct account, block->path);
    struct share *share = ITEM(recount->builder, LIST_SHARES, struct share, account->share);
    share->allocations++;
    share->bytes_allocated += block->size;

    if (memprof_account_allocation(account_of(recount, event->thread, account->heap),
                                   &account->totals, block->address, block->size))
        recount->heaps[account->heap].peak_time = event->time;
    change_live_bytes(recount, account->heap, event->time, block->size);
}

static inline void count_free(struct recount *recount, const struct event *event)
{
    const struct block *block = &event->block;
    struct account *account = &g_array_index(recount->accounts, struct account, block->path);
    memprof_account_free(account_of(recount, event->thread, account->heap), &account->totals,
                         block->address, block->size);
    change_live_bytes(recount, account->heap, event->time, -block->size);
}

static void take_snapshot(struct recount *recount, struct marker *marker)
{
    marker->live_bytes = history_of(recount, 0)->cursor.live_bytes;
    if (marker->kind == MARKER_MARK)
        return;
    g_autoptr(GArray) holdings = g_array_new(FALSE, FALSE, sizeof(struct holding));
    for (uint32_t path = 0; path < recount->accounts->len; path++) {
        const struct memprof_totals *totals =
            &g_array_index(recount->accounts, struct account, path).totals;
        struct memprof_holding held = memprof_holding_of(totals);
        struct holding holding = {path, held.live_bytes, held.live_blocks};
        if (memprof_holds_blocks(totals))
            g_array_append_val(holdings, holding);
    }
    marker->holdings = builder_keep(recount->builder, holdings);
    marker->holding_count = marker->holdings ? holdings->len : 0;
}

static bool count_event(const struct event *event, void *data)
{
    struct recount *recount = data;
    struct builder *builder = recount->builder;
    if (event->kind == EVENT_ALLOCATE)
        count_allocation(recount, event);
    else if (event->kind == EVENT_FREE)
        count_free(recount, event);
    else if (event->kind == EVENT_MARKER)
        take_snapshot(recount, ITEM(builder, LIST_MARKERS, struct marker, event->marker));
    else if (ITEM(builder, LIST_PATHS, struct path, event->block.path)->fault != FAULT_NONE)
        builder_add_fault(builder, (struct fault_record){event->block.path, 1, event->block.size});
    builder->profile.duration = MAX(builder->profile.duration, event->time);
    return !builder->refusal;
}

void recount(struct reading *reading, struct chunk_reader *reader)
{
    struct builder *builder = reading->builder;
    g_autoptr(GArray) accounts = g_array_new(FALSE, TRUE, sizeof(struct account));
    g_autofree struct memprof_heap *heaps = g_new0(struct memprof_heap, MAX_HEAPS);
    g_autofree struct memprof_latest_blocks *latest =
        g_new0(struct memprof_latest_blocks, COUNT(builder, LIST_THREADS));
    struct recount state = {builder, accounts, heaps, latest, {0}};
    replay(reading, reader, count_event, &state, &reading->error);

    for (uint32_t path = 0; path < accounts->len; path++) {
        struct account *account = &g_array_index(accounts, struct account, path);
        struct memprof_totals *totals = &account->totals;
        totals->bytes_at_peak = memprof_ledger_share_of_peak(&heaps[account->heap], totals);
        add_totals(builder, path, totals, totals->allocations - totals->frees);
    }
    for (uint32_t i = 0; i < COUNT(builder, LIST_HEAPS); i++)
        add_peak(builder, i, heaps[i].peak_bytes, heaps[i].peak_time);
    keep_histories(&state);
}

static bool count_history(const struct event *event, void *data)
{
    struct recount *recount = data;
    struct profile *profile = &recount->builder->profile;
    if (event->kind == EVENT_MARKER)
        profile->markers[event->marker].live_bytes = history_of(recount, 0)->cursor.live_bytes;
    if (!changes_heap(event))
        return true;
    uint32_t heap = profile->paths[event->block.path].heap;
    history_of(recount, heap)->sizes[memprof_size_class(event->block.size)] +=
        event->kind == EVENT_ALLOCATE;
    change_live_bytes(recount, heap, event->time, heap_change(event));
    return true;
}

bool recount_history(struct builder *builder, GError **error)
{
    struct profile *profile = &builder->profile;
    for (uint32_t i = 0; i < profile->heap_count; i++)
        heap_forget_history(&profile->heaps[i]);
    struct recount state = {.builder = builder};
    bool done = profile_replay(profile, count_history, &state, error);
    keep_histories(&state);
    return done;
}
