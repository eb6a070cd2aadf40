/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/profile.h"

#include "failure.h"

#include <memprof/capture.h>

const char *const marker_kind_names[] = {"mark", "snapshot", "failure"};
const char *const fault_names[] = {"fault", "failed allocation", "free of an unknown block",
                                   "double free"};

void heap_forget_history(struct heap *heap)
{
    memset(heap->sizes, 0, sizeof heap->sizes);
    heap->timeline_count = 0;
}

const char *needs_events(const struct profile *profile)
{
    return profile->is_firmware
               ? "this needs events; give the firmware a transport, or define MEMPROF_KEEP_EVENTS "
                 "as 1"
               : "this needs events; record with 'memprof run --events' or MEMPROF_RECORD=events";
}

bool metric_is_known(const struct profile *profile, enum metric metric, GError **error)
{
    const char *name = metric_descriptions[metric].name;
    enum metric_source source = metric_descriptions[metric].source;
    if (source == FROM_CLOCK)
        return profile->has_time || FAIL(error, "%s is not known: no time was recorded", name);
    if (profile->allocations_only && source != FROM_ALLOCATIONS)
        return FAIL(error,
                    "other threads allocate on the same paths, so beyond --by count and "
                    "--by bytes, %s",
                    needs_events(profile));
    return source != FROM_LEAK_CHECK || profile->leaks_checked ||
           FAIL(error,
                "%s is not known: leaks are checked when a Linux program exits; use live_bytes",
                name);
}

bool calls_are_known(const struct profile *profile, GError **error)
{
    return profile->has_calls ||
           FAIL(error,
                profile->lacks_sites
                    ? NEEDS_BINARY
                    : "this needs call counts; use 'memprof cc', and build without mode=heap");
}

const struct thread *deepest_thread(const struct profile *profile)
{
    const struct thread *deepest = profile->threads;
    for (uint32_t i = 1; i < profile->thread_count; i++)
        if (profile->threads[i].stack_peak_bytes > deepest->stack_peak_bytes)
            deepest = &profile->threads[i];
    return deepest;
}

bool profile_stops_short(const struct profile *profile)
{
    return g_str_equal(profile->state, "unfinished") || g_str_equal(profile->state, "running");
}

uint32_t profile_main_heap(const struct profile *profile)
{
    for (uint32_t i = 0; i < profile->heap_count; i++)
        if (profile->heaps[i].metrics[METRIC_ALLOCATIONS] > 0 &&
            !g_str_equal(profile->heaps[i].name, MEMPROF_MMAP_HEAP))
            return i;
    return 0;
}

uint32_t profile_heap_named(const struct profile *profile, const char *name)
{
    for (uint32_t i = 0; i < profile->heap_count; i++)
        if (g_str_equal(profile->heaps[i].name, name))
            return i;
    return PROFILE_NONE;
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

struct share *profile_thread_sums(const struct profile *profile, uint32_t heap)
{
    struct share *sums = g_new0(struct share, profile->thread_count);
    for (uint32_t i = 0; i < profile->share_count; i++) {
        const struct share *share = &profile->shares[i];
        uint32_t used = profile->paths[share->path].heap;
        if (used == heap ||
            (heap == PROFILE_NONE && !g_str_equal(profile->heaps[used].name, MEMPROF_MMAP_HEAP))) {
            sums[share->thread].allocations += share->allocations;
            sums[share->thread].bytes_allocated += share->bytes_allocated;
        }
    }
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
    for (uint32_t i = 1; i < profile->node_count; i++)
        if (!inclusive || outermost[i])
            sums[functions[profile->nodes[i].location]] += by_node[i];
    for (const struct path *path = profile->paths; path < profile->paths + profile->path_count;
         path++)
        if (path->node == 0 && path->heap == heap)
            sums[functions[path->origin]] += path->metrics[metric];
    return sums;
}
