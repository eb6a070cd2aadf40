/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "html/pruned.h"

/* The arrays first hold 1 for what is kept. */
static void mark_used(const struct profile *profile, uint32_t *paths, uint32_t *nodes)
{
    for (uint32_t i = 0; i < profile->fault_count; i++)
        paths[profile->faults[i].path] = 1;
    for (uint32_t i = 0; i < profile->marker_count; i++)
        for (uint32_t j = 0; j < profile->markers[i].holding_count; j++)
            paths[profile->markers[i].holdings[j].path] = 1;
    const struct census *censuses[] = {&profile->resident.at_peak, &profile->resident.latest};
    for (size_t i = 0; i < G_N_ELEMENTS(censuses); i++)
        for (uint32_t j = 0; j < censuses[i]->holding_count; j++)
            paths[censuses[i]->holdings[j].path] = 1;
    paths[0] = nodes[0] = 1;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        paths[i] |= path_is_used(&profile->paths[i]);
        nodes[profile->paths[i].node] |= paths[i];
    }
    for (uint32_t i = 0; i < profile->thread_count; i++)
        nodes[profile->threads[i].last_node] = 1;
    for (uint32_t i = profile->node_count - 1; i > 0; i--)
        nodes[profile->nodes[i].parent] |= nodes[i];
}

struct pruned *pruned_new(const struct profile *original)
{
    struct pruned *pruned = g_new(struct pruned, 1);
    *pruned = (struct pruned){*original, g_new0(uint32_t, original->path_count),
                              g_new0(uint32_t, original->node_count)};
    mark_used(original, pruned->paths, pruned->nodes);
    struct profile *profile = &pruned->profile;
    profile->nodes = g_new(struct node, original->node_count);
    profile->paths = g_new(struct path, original->path_count);
    profile->node_count = profile->path_count = 0;
    for (uint32_t i = 0; i < original->node_count; i++) {
        if (!pruned->nodes[i])
            continue;
        pruned->nodes[i] = profile->node_count;
        struct node node = original->nodes[i];
        node.parent = pruned->nodes[node.parent];
        profile->nodes[profile->node_count++] = node;
    }
    for (uint32_t i = 0; i < original->path_count; i++) {
        if (!pruned->paths[i])
            continue;
        pruned->paths[i] = profile->path_count;
        struct path path = original->paths[i];
        path.node = pruned->nodes[path.node];
        profile->paths[profile->path_count++] = path;
    }
    return pruned;
}

void pruned_free(struct pruned *pruned)
{
    g_free(pruned->profile.paths);
    g_free(pruned->profile.nodes);
    g_free(pruned->paths);
    g_free(pruned->nodes);
    g_free(pruned);
}
