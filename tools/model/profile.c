/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/profile.h"

#include "failure.h"

const struct metric_description metric_descriptions[METRIC_COUNT] = {
    [METRIC_ALLOCATIONS] = {"allocations", "allocations", UNIT_COUNT},
    [METRIC_FREES] = {"frees", "frees", UNIT_COUNT},
    [METRIC_BYTES_ALLOCATED] = {"bytes_allocated", "allocated", UNIT_BYTES},
    [METRIC_PEAK_BYTES] = {"peak_bytes", "peak", UNIT_BYTES},
    [METRIC_LIVE_BYTES] = {"live_bytes", "live", UNIT_BYTES},
    [METRIC_LIVE_BLOCKS] = {"live_blocks", "blocks", UNIT_COUNT},
    [METRIC_TEMPORARIES] = {"temporaries", "temporary", UNIT_COUNT},
    [METRIC_LOST_BYTES] = {"lost_bytes", "lost", UNIT_BYTES},
    [METRIC_LOST_BLOCKS] = {"lost_blocks", "lost blocks", UNIT_COUNT},
    [METRIC_INDIRECTLY_LOST_BYTES] = {"indirectly_lost_bytes", "indirectly lost", UNIT_BYTES},
    [METRIC_INDIRECTLY_LOST_BLOCKS] = {"indirectly_lost_blocks", "indirectly lost blocks",
                                       UNIT_COUNT},
    [METRIC_TIME] = {"time_ns", "time", UNIT_NANOSECONDS},
};

const char *const marker_kind_names[] = {"mark", "snapshot", "failure"};

enum metric metric_named(const char *name)
{
    static const char *const short_forms[METRIC_COUNT] = {
        [METRIC_ALLOCATIONS] = "count", [METRIC_BYTES_ALLOCATED] = "bytes"};
    g_autofree char *plain = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "-", '_');
    enum metric metric = 0;
    while (metric < METRIC_COUNT && g_strcmp0(plain, metric_descriptions[metric].name) != 0 &&
           g_strcmp0(plain, metric_descriptions[metric].title) != 0 &&
           g_strcmp0(plain, short_forms[metric]) != 0)
        metric++;
    return metric;
}

bool metric_is_known(const struct profile *profile, enum metric metric, GError **error)
{
    const char *name = metric_descriptions[metric].name;
    if (profile->allocations_only && metric != METRIC_ALLOCATIONS &&
        metric != METRIC_BYTES_ALLOCATED && metric != METRIC_TIME)
        return FAIL(error, "other threads allocate on the same paths, so beyond --by count and "
                           "--by bytes, " NEEDS_EVENTS);
    if (metric == METRIC_TIME)
        return profile->has_time || FAIL(error, "%s is not known: no time was recorded", name);
    return metric < METRIC_LOST_BYTES || profile->leaks_checked ||
           FAIL(error,
                "%s is not known: leaks are checked when a Linux program exits; use live_bytes",
                name);
}

bool calls_are_known(const struct profile *profile, GError **error)
{
    return profile->has_calls ||
           FAIL(error, profile->lacks_sites ? NEEDS_BINARY
                                            : "this needs call counts; build without mode=heap");
}

uint64_t *profile_node_sums(const struct profile *profile, uint32_t heap, enum metric metric,
                            bool inclusive)
{
    uint64_t *sums = g_new0(uint64_t, profile->node_count);
    for (uint32_t i = 0; i < profile->path_count; i++)
        if (profile->paths[i].heap == heap)
            sums[profile->paths[i].node] += profile->paths[i].metrics[metric];
    for (uint32_t i = profile->node_count - 1; inclusive && i > 0; i--)
        sums[profile->nodes[i].parent] += sums[i];
    return sums;
}

void profile_link_children(const struct profile *profile, uint32_t **first_child,
                           uint32_t **next_sibling)
{
    *first_child = g_new0(uint32_t, profile->node_count);
    *next_sibling = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = profile->node_count - 1; i > 0; i--) {
        (*next_sibling)[i] = (*first_child)[profile->nodes[i].parent];
        (*first_child)[profile->nodes[i].parent] = i;
    }
}

bool *profile_outermost_nodes(const struct profile *profile, const uint32_t *keys,
                              uint32_t key_count)
{
    g_autofree uint32_t *first_child = NULL, *next_sibling = NULL;
    profile_link_children(profile, &first_child, &next_sibling);
    bool *outermost = g_new0(bool, profile->node_count);
    g_autofree uint32_t *open_frames = g_new0(uint32_t, key_count);
    for (uint32_t node = first_child[0]; node != 0;) {
        outermost[node] = open_frames[keys[profile->nodes[node].location]]++ == 0;
        uint32_t next = first_child[node];
        for (; next == 0 && node != 0; node = profile->nodes[node].parent) {
            open_frames[keys[profile->nodes[node].location]]--;
            next = next_sibling[node];
        }
        node = next;
    }
    return outermost;
}

uint64_t *profile_function_sums(const struct profile *profile, uint32_t heap, enum metric metric,
                                bool inclusive)
{
    g_autofree uint32_t *functions = g_new(uint32_t, profile->location_count);
    for (uint32_t i = 0; i < profile->location_count; i++)
        functions[i] = profile->locations[i].function;
    g_autofree uint64_t *by_node = profile_node_sums(profile, heap, metric, inclusive);
    g_autofree bool *outermost =
        inclusive ? profile_outermost_nodes(profile, functions, profile->function_count) : NULL;
    uint64_t *sums = g_new0(uint64_t, profile->function_count);
    for (uint32_t i = 0; i < profile->node_count; i++)
        if (!inclusive || outermost[i])
            sums[functions[profile->nodes[i].location]] += by_node[i];
    return sums;
}
