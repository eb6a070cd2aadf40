/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The metrics of a call path. Views, limits, exports and the HTML page know them from this table.
 */
#ifndef MEMPROF_MODEL_METRICS_H
#define MEMPROF_MODEL_METRICS_H

#include <stdbool.h>
#include <stdint.h>

enum unit { UNIT_COUNT, UNIT_BYTES, UNIT_NANOSECONDS };
extern const char *const unit_names[];

/* What measures a metric. That decides which captures and heaps have it, and so where a limit on
   it can be judged. */
enum metric_source {
    FROM_ALLOCATIONS, /* known by thread too */
    FROM_LIFETIMES,   /* needs each block's free */
    FROM_LEAK_CHECK,  /* of the system heap only; a suppression clears it */
    FROM_CLOCK        /* belongs to no heap, and is summed with the system heap */
};

struct metric_description {
    const char *name; /* in JSON and on the command line */
    enum unit unit;
    enum metric_source source;
    const char *title;      /* of a column; the command line takes it too */
    const char *heading;    /* of a list of paths */
    const char *event_name; /* in callgrind's format */
    const char *go_name;    /* in Go's profiles, by which pprof's viewers know it; or null */
    const char *short_form; /* on the command line, or null */
    /* Its place, from 1, among the metrics that are shown unasked; 0 if it is not one of them. */
    unsigned rank;
    const char *meaning; /* follows a quantity; needed with a rank */
    uint32_t sum_of;     /* the METRIC_BITs of the earlier rows that it is derived from */
    /* A heap has its own figure, which its paths' shares may fall short of. Every other metric of
       a heap is the sum over its paths. In a merge, the runs' figures add up either way. */
    bool kept_by_heap;
};

#define METRIC_BIT(metric) (UINT32_C(1) << (metric))

/* A new row goes last, so that the columns of exports keep their numbers. */
#define METRIC_TABLE(ROW)                                                                          \
    ROW(ALLOCATIONS, "allocations", UNIT_COUNT, FROM_ALLOCATIONS, "allocations",                   \
        "Most allocations", "Allocations", .go_name = "alloc_objects", .short_form = "count",      \
        .rank = 4, .meaning = "allocations")                                                       \
    ROW(FREES, "frees", UNIT_COUNT, FROM_LIFETIMES, "frees", "Most blocks freed",                  \
        .event_name = "Frees")                                                                     \
    ROW(BYTES_ALLOCATED, "bytes_allocated", UNIT_BYTES, FROM_ALLOCATIONS, "allocated",             \
        "Most bytes allocated", "BytesAllocated", .go_name = "alloc_space", .short_form = "bytes", \
        .rank = 5, .meaning = "allocated")                                                         \
    ROW(PEAK_BYTES, "peak_bytes", UNIT_BYTES, FROM_LIFETIMES, "peak", "Held at the peak",          \
        "PeakBytes", .rank = 1, .meaning = "held at the peak", .kept_by_heap = true)               \
    ROW(LIVE_BYTES, "live_bytes", UNIT_BYTES, FROM_LIFETIMES, "live",                              \
        "Still allocated at the end", "LiveBytes", .go_name = "inuse_space", .rank = 3,            \
        .meaning = "live at the end")                                                              \
    ROW(LIVE_BLOCKS, "live_blocks", UNIT_COUNT, FROM_LIFETIMES, "blocks",                          \
        "Most blocks still allocated at the end", "LiveBlocks", .go_name = "inuse_objects")        \
    ROW(TEMPORARIES, "temporaries", UNIT_COUNT, FROM_LIFETIMES, "temporary",                       \
        "Most temporary blocks", "Temporaries", .rank = 6, .meaning = "temporary blocks")          \
    ROW(LOST_BYTES, "lost_bytes", UNIT_BYTES, FROM_LEAK_CHECK, "lost", "Most bytes lost",          \
        .event_name = "LostBytes")                                                                 \
    ROW(LOST_BLOCKS, "lost_blocks", UNIT_COUNT, FROM_LEAK_CHECK, "lost blocks",                    \
        "Most blocks lost", .event_name = "LostBlocks")                                            \
    ROW(INDIRECTLY_LOST_BYTES, "indirectly_lost_bytes", UNIT_BYTES, FROM_LEAK_CHECK,               \
        "indirectly lost", "Most bytes lost indirectly", .event_name = "IndirectlyLostBytes")      \
    ROW(INDIRECTLY_LOST_BLOCKS, "indirectly_lost_blocks", UNIT_COUNT, FROM_LEAK_CHECK,             \
        "indirectly lost blocks", "Most blocks lost indirectly",                                   \
        .event_name = "IndirectlyLostBlocks")                                                      \
    ROW(TIME, "time_ns", UNIT_NANOSECONDS, FROM_CLOCK, "time", "Most time", "Nanoseconds",         \
        .go_name = "time", .rank = 7, .meaning = "of time")                                        \
    ROW(LEAKED_BYTES, "leaked_bytes", UNIT_BYTES, FROM_LEAK_CHECK, "leaked", "Most bytes leaked",  \
        "LeakedBytes", .rank = 2, .meaning = "leaked",                                             \
        .sum_of = METRIC_BIT(METRIC_LOST_BYTES) | METRIC_BIT(METRIC_INDIRECTLY_LOST_BYTES))        \
    ROW(LEAKED_BLOCKS, "leaked_blocks", UNIT_COUNT, FROM_LEAK_CHECK, "leaked blocks",              \
        "Most blocks leaked", "LeakedBlocks",                                                      \
        .sum_of = METRIC_BIT(METRIC_LOST_BLOCKS) | METRIC_BIT(METRIC_INDIRECTLY_LOST_BLOCKS))

#define METRIC_ENUMERATOR(id, ...) METRIC_##id,
enum metric { METRIC_TABLE(METRIC_ENUMERATOR) METRIC_COUNT };

/* Every name, each followed by a comma and a space, as one string literal. */
#define METRIC_NAME(id, name, ...) name ", "
#define METRIC_NAMES METRIC_TABLE(METRIC_NAME)

extern const struct metric_description metric_descriptions[METRIC_COUNT];

/* By its name, title or short form; METRIC_COUNT if there is none. */
enum metric metric_named(const char *name);

/* METRIC_COUNT past the last. */
enum metric metric_of_rank(unsigned rank);

#define FOR_EACH_RANKED_METRIC(metric)                                                             \
    for (enum metric metric = metric_of_rank(1); metric != METRIC_COUNT;                           \
         metric = metric_of_rank(metric_descriptions[metric].rank + 1))

/* Whether every heap has it, and not only the system heap. */
static inline bool metric_is_of_any_heap(enum metric metric)
{
    enum metric_source source = metric_descriptions[metric].source;
    return source == FROM_ALLOCATIONS || source == FROM_LIFETIMES;
}

/* Works out those of a path's METRICS that are sums of others. */
void derive_metrics(uint64_t *metrics);

#endif
