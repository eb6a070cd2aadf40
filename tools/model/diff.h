/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What changed from one run to another. A heap goes by its name, and either run may lack it. */
#ifndef MEMPROF_MODEL_DIFF_H
#define MEMPROF_MODEL_DIFF_H

#include "model/groups.h"
#include "model/matching.h"

#define STACK_PEAK_NAME "stack_peak_bytes"

struct change {
    uint64_t values[SIDE_COUNT];
    uint32_t items[SIDE_COUNT]; /* the path with the largest part, or PROFILE_NONE */
    const char *name;           /* of a row that is not of paths */
    enum unit unit;
};

static inline uint64_t change_size(const struct change *change)
{
    const uint64_t *values = change->values;
    return MAX(values[0], values[1]) - MIN(values[0], values[1]);
}

/* The side whose item stands for the change. */
static inline enum side change_side(const struct change *change)
{
    return change->items[SIDE_NEW] != PROFILE_NONE ? SIDE_NEW : SIDE_OLD;
}

/* The names of the heaps that either run used; "system" if there are none. */
GPtrArray *used_heaps(const struct profile *const profiles[SIDE_COUNT]);

/* 0 if PROFILE is null or lacks the heap. */
uint64_t heap_total(const struct profile *profile, const char *heap, enum metric metric);
bool heap_has_metric(const char *heap, enum metric metric);

/* Each of these returns a list of change, which has the rows that stayed the same too. */

/* The usual metrics that both runs have and, if asked for, the deepest stack. */
GArray *diff_totals(const struct matching *matching, const char *heap, bool with_stack);
/* These two are indexed by the matching's numbers. Their items are paths. */
GArray *diff_paths(const struct matching *matching, const char *heap, enum metric metric);
GArray *diff_sites(const struct matching *matching, const char *heap, enum metric metric);
GArray *diff_groups(const struct matching *matching, const char *heap, enum metric metric,
                    enum grouping grouping);
/* VALUES are by function. */
GArray *diff_functions(const struct matching *matching, uint64_t *const values[SIDE_COUNT],
                       enum unit unit);
/* Threads of one name count with the deepest of their stacks. */
GArray *diff_stacks(const struct matching *matching);

#endif
