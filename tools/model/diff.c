/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/diff.h"

#include <string.h>

GPtrArray *used_heaps(const struct profile *const profiles[SIDE_COUNT])
{
    GPtrArray *names = g_ptr_array_new();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = profiles[side];
        for (uint32_t i = 0; profile && i < profile->heap_count; i++) {
            const struct heap *heap = &profile->heaps[i];
            if (heap->metrics[METRIC_ALLOCATIONS] > 0 &&
                !g_ptr_array_find_with_equal_func(names, heap->name, g_str_equal, NULL))
                g_ptr_array_insert(names, i == 0 ? 0 : -1, (gpointer)heap->name);
        }
    }
    if (names->len == 0)
        g_ptr_array_add(names, (gpointer)SYSTEM_HEAP);
    return names;
}

uint64_t heap_total(const struct profile *profile, const char *heap, enum metric metric)
{
    uint32_t index = profile ? profile_heap_named(profile, heap) : PROFILE_NONE;
    return index == PROFILE_NONE ? 0 : profile->heaps[index].metrics[metric];
}

bool heap_has_metric(const char *heap, enum metric metric)
{
    return metric_is_of_any_heap(metric) || g_str_equal(heap, SYSTEM_HEAP);
}

static GArray *changes_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct change));
}

static struct change *change_at(GArray *changes, uint32_t index, enum unit unit)
{
    while (changes->len <= index)
        g_array_append_val(changes,
                           ((struct change){.items = {PROFILE_NONE, PROFILE_NONE}, .unit = unit}));
    return &g_array_index(changes, struct change, index);
}

/* NUMBERS has each name's index plus 1. */
static struct change *change_named(GArray *changes, GHashTable *numbers, const char *name,
                                   enum unit unit)
{
    if (!g_hash_table_contains(numbers, name))
        g_hash_table_insert(numbers, (gpointer)name, GUINT_TO_POINTER(changes->len + 1));
    struct change *change =
        change_at(changes, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name)) - 1, unit);
    change->name = name;
    return change;
}

static void add_total(GArray *changes, const char *name, uint64_t old, uint64_t new, enum unit unit)
{
    struct change total = {{old, new}, {PROFILE_NONE, PROFILE_NONE}, name, unit};
    g_array_append_val(changes, total);
}

GArray *diff_totals(const struct matching *matching, const char *heap, bool with_stack)
{
    const struct profile *old = matching->sides[SIDE_OLD].profile,
                         *new = matching->sides[SIDE_NEW].profile;
    GArray *changes = changes_new();
    /* Time differs from run to run, so it is compared only on request. */
    FOR_EACH_RANKED_METRIC (metric)
        if (metric != METRIC_TIME && heap_has_metric(heap, metric) &&
            metric_is_known(old, metric, NULL) && metric_is_known(new, metric, NULL))
            add_total(changes, metric_descriptions[metric].name, heap_total(old, heap, metric),
                      heap_total(new, heap, metric), metric_descriptions[metric].unit);
    if (with_stack)
        add_total(changes, STACK_PEAK_NAME, deepest_thread(old)->stack_peak_bytes,
                  deepest_thread(new)->stack_peak_bytes, UNIT_BYTES);
    return changes;
}

static GArray *diff_numbered(const struct matching *matching, const char *heap, enum metric metric,
                             bool by_site)
{
    GArray *changes = changes_new();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct matched *matched = &matching->sides[side];
        const struct path *paths = matched->profile->paths;
        uint32_t index = profile_heap_named(matched->profile, heap);
        for (uint32_t i = 0; i < matched->profile->path_count; i++) {
            if (paths[i].heap != index ||
                (paths[i].metrics[metric] == 0 && paths[i].metrics[METRIC_ALLOCATIONS] == 0))
                continue;
            struct change *change =
                change_at(changes, (by_site ? matched->sites : matched->paths)[i],
                          metric_descriptions[metric].unit);
            uint32_t shown = change->items[side];
            if (shown == PROFILE_NONE || paths[i].metrics[metric] > paths[shown].metrics[metric])
                change->items[side] = i;
            change->values[side] += paths[i].metrics[metric];
        }
    }
    return changes;
}

GArray *diff_paths(const struct matching *matching, const char *heap, enum metric metric)
{
    return diff_numbered(matching, heap, metric, false);
}

GArray *diff_sites(const struct matching *matching, const char *heap, enum metric metric)
{
    return diff_numbered(matching, heap, metric, true);
}

GArray *diff_groups(const struct matching *matching, const char *heap, enum metric metric,
                    enum grouping grouping)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *changes = changes_new();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = matching->sides[side].profile;
        uint32_t index = profile_heap_named(profile, heap);
        for (const struct path *path = profile->paths; path < profile->paths + profile->path_count;
             path++) {
            if (path->heap != index || path->metrics[metric] == 0)
                continue;
            const char *name = path_group(profile, path, grouping);
            /* The runs may have been built in different directories. */
            const char *slash =
                grouping == BY_FILE || grouping == BY_MODULE ? strrchr(name, '/') : NULL;
            change_named(changes, numbers, slash ? slash + 1 : name,
                         metric_descriptions[metric].unit)
                ->values[side] += path->metrics[metric];
        }
    }
    return changes;
}

GArray *diff_functions(const struct matching *matching, uint64_t *const values[SIDE_COUNT],
                       enum unit unit)
{
    GArray *changes = changes_new();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct matched *matched = &matching->sides[side];
        for (uint32_t i = 0; i < matched->profile->function_count; i++) {
            struct change *change = change_at(changes, matched->functions[i], unit);
            change->values[side] += values[side][i];
            change->name = matched->profile->functions[i].label;
        }
    }
    return changes;
}

GArray *diff_stacks(const struct matching *matching)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *changes = changes_new();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = matching->sides[side].profile;
        for (uint32_t i = 0; i < profile->thread_count; i++) {
            /* The first thread is named after the program, which may have been renamed. */
            const char *name =
                (i == 0 ? matching->sides[SIDE_NEW].profile : profile)->threads[i].name;
            struct change *change = change_named(changes, numbers, name, UNIT_BYTES);
            change->values[side] = MAX(change->values[side], profile->threads[i].stack_peak_bytes);
        }
    }
    return changes;
}
