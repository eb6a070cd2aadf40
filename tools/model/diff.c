/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/diff.h"
#include "model/numbering.h"

#include <stdio.h>
#include <string.h>

struct matcher {
    GStringChunk *texts; /* makes equal names of the two profiles one pointer */
    struct numbering *names, *nodes;
};

/* A number for each node, from 1; nodes under the same names get the same one. */
static uint32_t *match_nodes(const struct matcher *matcher, const struct profile *profile)
{
    g_autofree uint32_t *names = g_new(uint32_t, profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const char *name = g_string_chunk_insert_const(matcher->texts, profile->functions[i].name);
        names[i] = number_of_string(matcher->names, name, NULL);
    }
    uint32_t *numbers = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++)
        numbers[i] = 1 + number_of_pair(matcher->nodes, numbers[profile->nodes[i].parent],
                                        names[profile_node_location(profile, i)->function], NULL);
    return numbers;
}

uint32_t profile_heap_named(const struct profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->heap_count; i++)
        if (strcmp(profile->heaps[i].name, name) == 0)
            return i;
    return PROFILE_NONE;
}

GArray *profile_diff(const struct profile *const profiles[SIDE_COUNT], const char *heap_name)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    g_autoptr(Numbering) names = numbering_new(), nodes = numbering_new(), rows = numbering_new();
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(struct path_change));
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = profiles[side];
        uint32_t heap = profile_heap_named(profile, heap_name);
        g_autofree uint32_t *numbers = match_nodes(&(struct matcher){texts, names, nodes}, profile);
        for (uint32_t i = 0; i < profile->path_count; i++) {
            const struct path *path = &profile->paths[i];
            if (path->heap != heap || path->fault != FAULT_NONE)
                continue;
            uint32_t row = number_of_pair(rows, numbers[path->node], 0, NULL);
            if (row == changes->len)
                g_array_append_val(changes,
                                   ((struct path_change){.paths = {PROFILE_NONE, PROFILE_NONE}}));
            struct path_change *change = &g_array_index(changes, struct path_change, row);
            uint32_t shown = change->paths[side];
            if (shown == PROFILE_NONE || path->metrics[METRIC_BYTES_ALLOCATED] >
                                             profile->paths[shown].metrics[METRIC_BYTES_ALLOCATED])
                change->paths[side] = i;
            for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
                change->metrics[side][metric] += path->metrics[metric];
        }
    }
    return changes;
}
