/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The limits that a table's size alone can pass. */
#include "config.h"

#include "capture/limits.h"
#include "load/reading.h"

static const struct table_limit {
    uint32_t kind, limit;
    const char *what;
    size_t record_size; /* with counts of 8 bytes */
    unsigned counts;    /* in a record */
    size_t head_size;   /* before the first record */
} limits[] = {
    {MEMPROF_MODULES, MAX_MODULES, "modules", sizeof(struct memprof_module), 0, 0},
    {MEMPROF_FUNCTIONS, MAX_FUNCTIONS, "functions", sizeof(struct memprof_function), 0, 0},
    {MEMPROF_PATHS, MAX_STEPS, "path steps", sizeof(struct memprof_path), 0, 0},
    {MEMPROF_TOTALS, MAX_RECORDS, "totals", sizeof(struct memprof_totals), 7, 0},
    {MEMPROF_HEAPS, MAX_HEAPS, "heaps", sizeof(struct memprof_heap), 2, 0},
    {MEMPROF_CONTEXTS, MAX_THREADS, "threads", sizeof(struct memprof_context_record), 0,
     sizeof(struct memprof_context_record)},
    {MEMPROF_ARCS, MAX_RECORDS, "arcs", sizeof(struct memprof_arc), 1, 0},
    {MEMPROF_STACK_PEAK, MAX_FRAMES, "frames", sizeof(struct memprof_stack_frame), 0, 0},
    {MEMPROF_STACKS, MAX_RECORDS, "frames", sizeof(struct memprof_stack_frame), 0, 0},
    {MEMPROF_MARKERS, MAX_RECORDS, "markers", sizeof(struct memprof_marker), 0, 0},
    {MEMPROF_SNAPSHOT, MAX_RECORDS, "snapshot entries", sizeof(struct memprof_holding), 2, 0},
    {MEMPROF_LEAKS, MAX_RECORDS, "leaks", sizeof(struct memprof_holding), 2, 0},
    {MEMPROF_CENSUS, MAX_RECORDS, "snapshot entries", sizeof(struct memprof_holding), 2,
     sizeof(struct memprof_census)},
    {MEMPROF_EXTERNAL_SNAPSHOT, MAX_RECORDS, "snapshot entries", sizeof(struct memprof_holding), 2,
     sizeof(struct memprof_external_snapshot)},
    {MEMPROF_CALL_COUNTS, MAX_RECORDS, "call sites", sizeof(struct memprof_call_count), 0, 0},
    {MEMPROF_SAMPLES, MAX_RECORDS, "samples", sizeof(struct memprof_sample), 1,
     sizeof(struct memprof_sampling)}};

static void check_table(struct reading *reading, const struct table_limit *limit, size_t size)
{
    size_t saved = limit->counts * (sizeof(memprof_count) - reading->run->header.count_size);
    size_t record_size = limit->record_size - saved;
    size -= MIN(size, limit->head_size);
    builder_within(reading->builder, (size + record_size - 1) / record_size, limit->limit,
                   limit->what);
}

void check_table_limits(struct reading *reading)
{
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, reading->run->tables);
    for (gpointer value; g_hash_table_iter_next(&tables, NULL, &value);) {
        const struct table *table = value;
        for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
            if (limits[i].kind == table->kind)
                check_table(reading, &limits[i], table->bytes->len);
    }
}
