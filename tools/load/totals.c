/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The heap totals that the target kept, with its markers, snapshots and leaks. */
#include "config.h"

#include "core/ledger.h"
#include "load/firmware.h"
#include "load/firmware/regions.h"

#include <inttypes.h>

static uint32_t numbered_heap(struct reading *reading, uint32_t index)
{
    g_autofree char *name = g_strdup_printf("heap %" PRIu32, index);
    return builder_heap(reading->builder, builder_string(reading->builder, name));
}

void read_heaps(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_HEAPS, 0);
    for (uint32_t index = 0; more_records(reading, &table); index++) {
        const char *name = reading_name(reading, record_heap(reading->run, &table).name);
        uint32_t heap = index == 0 ? 0
                        : *name    ? add_named_heap(reading, name)
                                   : numbered_heap(reading, index);
        g_array_append_val(reading->heaps, heap);
    }
    table = run_table(reading->run, MEMPROF_INHERITED, 0);
    for (uint32_t index = 0; more_records(reading, &table); index++) {
        uint32_t heap = reading_heap(reading, index);
        struct inherited_blocks *sum =
            &ITEM(reading->builder, LIST_HEAPS, struct heap, heap)->inherited;
        sum->bytes += cursor_number(&table, sizeof sum->bytes);
        sum->bytes_freed += cursor_number(&table, sizeof sum->bytes_freed);
        sum->frees += cursor_number(&table, sizeof sum->frees);
    }
}

uint32_t reading_heap(struct reading *reading, uint32_t index)
{
    if (index < reading->heaps->len)
        return g_array_index(reading->heaps, uint32_t, index);
    return index == 0 ? 0 : numbered_heap(reading, index);
}

static struct path *path_at(struct builder *builder, uint32_t index)
{
    return ITEM(builder, LIST_PATHS, struct path, index);
}

/* Takes the first two words of totals or of a holding. */
static uint32_t path_of_record(struct reading *reading, uint32_t index, uint32_t second)
{
    return has_short_records(reading)
               ? short_record_path(reading, index, second)
               : resolved_stack_path(reading, reading_resolved_stack(reading, index));
}

static int compare_holdings(gconstpointer left, gconstpointer right)
{
    const struct holding *a = left, *b = right;
    return (a->path > b->path) - (a->path < b->path);
}

void sum_holdings(GArray *holdings)
{
    g_array_sort(holdings, compare_holdings);
    struct holding *all = (void *)holdings->data;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < holdings->len;) {
        struct holding sum = all[i];
        while (++i < holdings->len && all[i].path == sum.path) {
            sum.live_bytes += all[i].live_bytes;
            sum.live_blocks += all[i].live_blocks;
        }
        sum.live_bytes = unless_negative(sum.live_bytes);
        if (unless_negative(sum.live_blocks) > 0)
            all[kept++] = sum;
    }
    g_array_set_size(holdings, kept);
}

GArray *read_holdings(struct reading *reading, struct cursor table)
{
    GArray *holdings = g_array_new(FALSE, FALSE, sizeof(struct holding));
    while (more_records(reading, &table)) {
        struct memprof_holding record = record_holding(reading->run, &table);
        if (record.live_bytes == 0 && record.live_blocks == 0)
            continue;
        struct holding holding = {path_of_record(reading, record.path, record.caller),
                                  record.live_bytes, record.live_blocks};
        /* In version 1, Linux counted a fault as a block that is never freed. */
        if (path_at(reading->builder, holding.path)->fault == FAULT_NONE)
            g_array_append_val(holdings, holding);
    }
    sum_holdings(holdings);
    return holdings;
}

static void keep_holdings(struct reading *reading, struct marker *marker, struct cursor table)
{
    g_autoptr(GArray) holdings = read_holdings(reading, table);
    marker->holdings = builder_keep(reading->builder, holdings);
    marker->holding_count = marker->holdings ? holdings->len : 0;
}

/* Adds those of OWNERS from *NEXT on that were taken by the time UNTIL. */
static void add_external_snapshots(struct reading *reading, const GArray *owners, uint32_t *next,
                                   uint64_t until)
{
    struct builder *builder = reading->builder;
    for (; *next < owners->len && !reading_failed(reading); ++*next) {
        struct cursor table = run_table(reading->run, MEMPROF_EXTERNAL_SNAPSHOT,
                                        g_array_index(owners, uint32_t, *next));
        uint64_t ticks = cursor_number(&table, sizeof ticks);
        if (ticks > until)
            return;
        uint64_t allocations = cursor_number(&table, sizeof allocations);
        size_t room = MIN(cursor_left(&table), MEMPROF_LONGEST_SNAPSHOT_NAME + 1);
        struct marker marker = {
            .name = builder_take_string(builder, g_strndup((const char *)table.next, room)),
            .kind = MARKER_SNAPSHOT,
            .time = reading_time(reading, ticks),
            .allocations = allocations,
            .is_external = true};
        table.next += room;
        keep_holdings(reading, &marker, table);
        for (uint32_t i = 0; i < marker.holding_count; i++)
            if (path_at(builder, marker.holdings[i].path)->heap == 0)
                marker.live_bytes += marker.holdings[i].live_bytes;
        builder->profile.duration = MAX(builder->profile.duration, marker.time);
        builder_append(builder, LIST_MARKERS, &marker);
    }
}

void read_markers(struct reading *reading)
{
    struct builder *builder = reading->builder;
    struct cursor table = run_table(reading->run, MEMPROF_MARKERS, 0);
    g_autoptr(GArray) external = run_owners(reading->run, MEMPROF_EXTERNAL_SNAPSHOT);
    uint32_t next_external = 0;
    for (uint32_t index = 0; more_records(reading, &table); index++) {
        struct memprof_marker record = record_marker(&table);
        struct marker_origin origin = {PROFILE_NONE, record.path};
        if (record.kind != 0) {
            add_external_snapshots(reading, external, &next_external, record.time);
            struct marker marker = {.name = reading_name(reading, record.name),
                                    .kind = record.kind == MEMPROF_MARK_SNAPSHOT  ? MARKER_SNAPSHOT
                                            : record.kind == MEMPROF_MARK_FAILURE ? MARKER_FAILURE
                                                                                  : MARKER_MARK,
                                    .node = reading_resolved_stack(reading, record.path)->node,
                                    .thread = reading_thread(reading, record.context),
                                    .time = reading_time(reading, record.time),
                                    .live_bytes = record.live_bytes};
            if (!reading->recounted)
                keep_holdings(reading, &marker, run_table(reading->run, MEMPROF_SNAPSHOT, index));
            origin.marker = builder_append(builder, LIST_MARKERS, &marker);
        }
        g_array_append_val(reading->markers, origin);
    }
    add_external_snapshots(reading, external, &next_external, UINT64_MAX);
}

static void move_up(uint32_t *marker, uint32_t from)
{
    *marker += *marker != PROFILE_NONE && *marker >= from;
}

uint32_t failure_marker(struct reading *reading, uint32_t path, uint32_t index, uint32_t thread,
                        uint64_t time)
{
    enum { MOST_FAILURE_MARKERS = 1000 };
    struct builder *builder = reading->builder;
    gpointer known;
    if (g_hash_table_lookup_extended(reading->failure_markers, GUINT_TO_POINTER(path), NULL,
                                     &known))
        return GPOINTER_TO_UINT(known);
    if (builder->sealed || g_hash_table_size(reading->failure_markers) >= MOST_FAILURE_MARKERS)
        return PROFILE_NONE;
    const struct marker marker = {
        .name = "", .kind = MARKER_FAILURE, .thread = thread, .time = time};
    uint32_t last = builder_append(builder, LIST_MARKERS, &marker);
    if (builder->refusal)
        return PROFILE_NONE;
    struct marker *place = ITEM(builder, LIST_MARKERS, struct marker, index);
    memmove(place + 1, place, (last - index) * sizeof *place);
    *place = marker;
    g_hash_table_insert(reading->failure_markers, GUINT_TO_POINTER(path), GUINT_TO_POINTER(index));
    for (uint32_t i = 0; i < reading->markers->len; i++)
        move_up(&g_array_index(reading->markers, struct marker_origin, i).marker, index);
    move_up(&reading->from.marker, index);
    move_up(&reading->until.marker, index);
    return index;
}

void read_leaks(struct reading *reading)
{
    static const enum metric metrics[][2] = {
        [MEMPROF_LEAK_DIRECT] = {METRIC_LOST_BYTES, METRIC_LOST_BLOCKS},
        [MEMPROF_LEAK_INDIRECT] = {METRIC_INDIRECTLY_LOST_BYTES, METRIC_INDIRECTLY_LOST_BLOCKS}};
    for (uint32_t kind = 0; kind < G_N_ELEMENTS(metrics); kind++) {
        g_autoptr(GArray) holdings =
            read_holdings(reading, run_table(reading->run, MEMPROF_LEAKS, kind));
        for (uint32_t i = 0; i < holdings->len; i++) {
            const struct holding *holding = &g_array_index(holdings, struct holding, i);
            uint64_t *sums = path_at(reading->builder, holding->path)->metrics;
            sums[metrics[kind][0]] += holding->live_bytes;
            sums[metrics[kind][1]] += holding->live_blocks;
        }
    }
}

void add_totals(struct builder *builder, uint32_t path, const struct memprof_totals *totals,
                uint64_t live_blocks)
{
    uint64_t *metrics = path_at(builder, path)->metrics;
    metrics[METRIC_ALLOCATIONS] += totals->allocations;
    metrics[METRIC_FREES] += totals->frees;
    metrics[METRIC_BYTES_ALLOCATED] += totals->bytes_allocated;
    metrics[METRIC_PEAK_BYTES] += totals->bytes_at_peak;
    metrics[METRIC_LIVE_BYTES] += totals->live_bytes;
    metrics[METRIC_LIVE_BLOCKS] += live_blocks;
    metrics[METRIC_TEMPORARIES] += totals->temporaries;
}

static void add_record(struct reading *reading, struct memprof_totals totals, const GArray *heaps)
{
    struct builder *builder = reading->builder;
    const struct run *run = reading->run;
    uint32_t path = path_of_record(reading, totals.path, totals.caller);
    if (path_at(builder, path)->fault != FAULT_NONE) {
        builder_add_fault(builder,
                          (struct fault_record){path, totals.allocations, totals.bytes_allocated});
        return;
    }
    uint32_t index = path_at(builder, path)->heap;
    struct memprof_heap heap = {0};
    if (index < heaps->len)
        heap = g_array_index(heaps, struct memprof_heap, index);
    totals.bytes_at_peak = record_signed(run, memprof_ledger_share_of_peak(&heap, &totals));
    totals.live_bytes = record_signed(run, totals.live_bytes);
    add_totals(builder, path, &totals, record_signed(run, totals.allocations - totals.frees));
    if (totals.allocations == 0)
        return;
    uint32_t context =
        has_short_records(reading) ? short_record_context(reading, totals.path) : totals.context;
    index = builder_share(builder, path, reading_thread(reading, context));
    struct share *share = ITEM(builder, LIST_SHARES, struct share, index);
    share->allocations += totals.allocations;
    share->bytes_allocated += totals.bytes_allocated;
}

static void add_timeline(const struct builder *builder, const struct memprof_timeline *timeline,
                         double bucket_time, GArray *points)
{
    uint64_t last = 0;
    bool changed = true;
    for (uint32_t i = 0; i < MEMPROF_TIMELINE_BUCKETS; i++) {
        struct timeline_point point = {(uint64_t)MIN(i * bucket_time, 0x1p63), last, last};
        bool was_changed = changed;
        changed = timeline->buckets[i].highest != 0;
        if (changed) {
            last = timeline->buckets[i].last ? timeline->buckets[i].last - 1 : last;
            point.highest_bytes = MAX(timeline->buckets[i].highest - 1, last);
            point.last_bytes = last;
        }
        if (changed || (was_changed && point.time < builder->profile.duration))
            g_array_append_val(points, point);
    }
}

void set_timeline(struct builder *builder, uint32_t index, const struct memprof_timeline *timeline,
                  double bucket_time)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct timeline_point));
    add_timeline(builder, timeline, bucket_time, points);
    struct heap *heap = ITEM(builder, LIST_HEAPS, struct heap, index);
    heap->timeline = builder_keep(builder, points);
    heap->timeline_count = heap->timeline ? points->len : 0;
}

/* Returns the time of a bucket. */
static double read_buckets(const struct reading *reading, struct cursor table,
                           struct memprof_timeline *timeline)
{
    timeline->bucket_ticks = cursor_number(&table, sizeof(uint64_t));
    for (size_t i = 0; i < MEMPROF_TIMELINE_BUCKETS; i++) {
        timeline->buckets[i].highest = record_count(reading->run, &table);
        timeline->buckets[i].last = record_count(reading->run, &table);
    }
    return (double)reading_time(reading, timeline->bucket_ticks);
}

void read_timeline(struct reading *reading, uint32_t kind, GArray *points)
{
    struct cursor table = run_table(reading->run, kind, 0);
    struct memprof_timeline timeline;
    if (cursor_left(&table) > 0)
        add_timeline(reading->builder, &timeline, read_buckets(reading, table, &timeline), points);
}

/* Merged runs have none, and would each keep theirs. */
static void read_heap_timelines(struct reading *reading)
{
    struct builder *builder = reading->builder;
    for (uint32_t i = 0; i < MAX(reading->heaps->len, 1) && builder->profile.run_count == 1; i++) {
        struct cursor table = run_table(reading->run, MEMPROF_TIMELINE, i);
        struct memprof_timeline timeline;
        if (cursor_left(&table) > 0)
            set_timeline(builder, reading_heap(reading, i), &timeline,
                         read_buckets(reading, table, &timeline));
    }
}

/* On Linux, all rows are the system heap's. In firmware, each heap has one. */
static void read_sizes(struct reading *reading)
{
    for (uint32_t context = 0; context <= reading->threads->len; context++) {
        struct cursor table = run_table(reading->run, MEMPROF_SIZES, context);
        for (uint32_t row = 0; more_records(reading, &table); row++) {
            uint32_t heap = has_short_records(reading) ? reading_heap(reading, row) : 0;
            uint64_t *sizes = ITEM(reading->builder, LIST_HEAPS, struct heap, heap)->sizes;
            for (size_t i = 0; i < PROFILE_SIZE_CLASSES; i++)
                sizes[i] += record_count(reading->run, &table);
        }
    }
    for (uint32_t row = 0; row < reading->heaps->len && g_hash_table_size(reading->carries); row++)
        for (size_t i = 0; i < PROFILE_SIZE_CLASSES; i++)
            ITEM(reading->builder, LIST_HEAPS, struct heap, reading_heap(reading, row))->sizes[i] +=
                reading_carry(reading, MEMPROF_SIZES,
                              ((size_t)row * PROFILE_SIZE_CLASSES + i) * sizeof(uint32_t));
}

void add_peak(struct builder *builder, uint32_t index, uint64_t bytes, uint64_t time)
{
    struct heap *heap = ITEM(builder, LIST_HEAPS, struct heap, index);
    heap->metrics[METRIC_PEAK_BYTES] += bytes;
    heap->peak_time = time;
}

void read_totals(struct reading *reading)
{
    g_autoptr(GArray) heaps = g_array_new(FALSE, TRUE, sizeof(struct memprof_heap));
    g_array_set_size(heaps, COUNT(reading->builder, LIST_HEAPS));
    struct cursor table = run_table(reading->run, MEMPROF_HEAPS, 0);
    for (uint32_t i = 0; more_records(reading, &table); i++) {
        struct memprof_heap heap = record_heap(reading->run, &table);
        uint32_t index = reading_heap(reading, i);
        g_array_index(heaps, struct memprof_heap, index) = heap;
        add_peak(reading->builder, index, heap.peak_bytes, reading_time(reading, heap.peak_time));
    }
    table = run_table(reading->run, MEMPROF_TOTALS, 0);
    for (const uint8_t *start = table.next; more_records(reading, &table);) {
        size_t offset = (size_t)(table.next - start);
        struct memprof_totals totals = record_totals(reading->run, &table);
        if (has_short_records(reading))
            widen_totals(reading, &totals, offset);
        if (totals.allocations || totals.frees || totals.live_bytes)
            add_record(reading, totals, heaps);
    }
    read_heap_timelines(reading);
    read_sizes(reading);
}

void sum_heaps(struct builder *builder, bool peaks_too)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        for (uint32_t i = 0; i < COUNT(builder, LIST_HEAPS); i++)
            if (peaks_too || !metric_descriptions[metric].kept_by_heap)
                ITEM(builder, LIST_HEAPS, struct heap, i)->metrics[metric] = 0;
    for (uint32_t i = 0; i < COUNT(builder, LIST_PATHS); i++) {
        struct path *path = path_at(builder, i);
        uint64_t *sums = ITEM(builder, LIST_HEAPS, struct heap, path->heap)->metrics;
        derive_metrics(path->metrics);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            path->metrics[metric] = unless_negative(path->metrics[metric]);
            if (peaks_too || !metric_descriptions[metric].kept_by_heap)
                sums[metric] += path->metrics[metric];
        }
    }
}
