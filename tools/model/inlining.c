/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/inlining.h"

#include "model/numbering.h"

/* By node: the time there and in the inlined frames beneath. */
static uint64_t *code_times_by_node(const struct profile *profile)
{
    uint64_t *times = profile_node_sums(profile, 0, METRIC_TIME, false);
    for (uint32_t i = profile->node_count - 1; i > 0; i--)
        if (profile_node_location(profile, i)->inlined)
            times[profile->nodes[i].parent] += times[i];
    return times;
}

uint64_t *profile_code_times(const struct profile *profile)
{
    g_autofree uint64_t *by_node = code_times_by_node(profile);
    uint64_t *times = g_new0(uint64_t, profile->function_count);
    for (uint32_t i = 0; i < profile->node_count; i++)
        if (!profile_node_location(profile, i)->inlined)
            times[profile_node_location(profile, i)->function] += by_node[i];
    return times;
}

static int compare_times(gconstpointer left, gconstpointer right)
{
    const struct inlining *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

GArray *profile_inlinings(const struct profile *profile)
{
    g_autofree uint64_t *times = code_times_by_node(profile);
    g_autofree uint32_t *hosts = g_new0(uint32_t, profile->node_count);
    g_autoptr(Numbering) pairs = numbering_new(), copies = numbering_new();
    GArray *inlinings = g_array_new(FALSE, FALSE, sizeof(struct inlining));
    for (uint32_t i = 1; i < profile->node_count; i++) {
        const struct location *location = profile_node_location(profile, i);
        uint32_t parent = profile->nodes[i].parent;
        hosts[i] = location->inlined ? hosts[parent] : location->function;
        if (!location->inlined)
            continue;
        struct inlining copy = {location->function, hosts[i], profile->nodes[parent].location,
                                .is_direct = !profile_node_location(profile, parent)->inlined};
        uint32_t pair = number_of_pair(pairs, copy.function, copy.host, NULL);
        uint32_t index = number_of_pair(copies, pair, copy.location, NULL);
        if (index == inlinings->len)
            g_array_append_val(inlinings, copy);
        g_array_index(inlinings, struct inlining, index).time += times[i];
    }
    for (uint32_t i = 0; i < profile->call_site_count; i++) {
        const struct call_site *site = &profile->call_sites[i];
        const struct location *location = &profile->locations[site->location];
        bool is_new = false;
        if (location->inlined)
            number_of_pair(pairs, location->function, site->caller, &is_new);
        if (is_new)
            g_array_append_val(inlinings,
                               ((struct inlining){location->function, .host = site->caller}));
    }
    g_array_sort(inlinings, compare_times);
    return inlinings;
}
