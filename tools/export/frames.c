/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "export/frames.h"

#include "export/export.h"

enum { OUTER_FRAMES = 64 };
enum stand_in { STAND_IN_LOST, STAND_IN_OMITTED, STAND_IN_COUNT };

struct framed {
    struct profile profile;
    uint32_t stand_ins[STAND_IN_COUNT]; /* locations */
    uint32_t *outer_nodes;              /* by node: its ancestor at OUTER_FRAMES, or itself */
};

static void *copy_with_room(const void *items, size_t size, size_t count, size_t room)
{
    return g_realloc_n(g_memdup2(items, count * size), count + room, size);
}
#define MAKE_ROOM(array, count, room)                                                              \
    ((array) = copy_with_room(array, sizeof *(array), count, room))

static uint32_t add_stand_in(struct profile *profile, const char *name)
{
    struct function function = {
        name, name, name, profile->functions[0].file, .module = PROFILE_NONE, .label = name};
    profile->locations[profile->location_count] =
        (struct location){function.file, .function = profile->function_count};
    profile->functions[profile->function_count++] = function;
    return profile->location_count++;
}

static void complete_paths(struct framed *framed)
{
    struct profile *profile = &framed->profile;
    g_autoptr(Numbering) added = numbering_new();
    const uint32_t first_added = profile->node_count;
    for (struct path *path = profile->paths; path < profile->paths + profile->path_count; path++) {
        if (path->node != 0 && !path->cut)
            continue;
        const struct node node = {path->node,
                                  path->cut ? framed->stand_ins[STAND_IN_LOST] : path->origin,
                                  profile->nodes[path->node].depth + 1};
        bool is_new;
        path->node = first_added + number_of_pair(added, node.parent, node.location, &is_new);
        if (is_new)
            profile->nodes[profile->node_count++] = node;
    }
}

struct profile *framed_profile_new(const struct profile *original)
{
    struct framed *framed = g_new(struct framed, 1);
    struct profile *profile = &framed->profile;
    *profile = *original;
    MAKE_ROOM(profile->functions, profile->function_count, STAND_IN_COUNT);
    MAKE_ROOM(profile->locations, profile->location_count, STAND_IN_COUNT);
    MAKE_ROOM(profile->nodes, profile->node_count, profile->path_count);
    MAKE_ROOM(profile->paths, profile->path_count, 0);
    MAKE_ROOM(profile->modules, profile->module_count, 0);
    MAKE_ROOM(profile->heaps, profile->heap_count, 0);
    MAKE_ROOM(profile->markers, profile->marker_count, 0);
    framed->stand_ins[STAND_IN_LOST] = add_stand_in(profile, "(deeper frames lost)");
    framed->stand_ins[STAND_IN_OMITTED] = add_stand_in(profile, "(frames omitted)");
    complete_paths(framed);

    framed->outer_nodes = g_new(uint32_t, profile->node_count);
    for (uint32_t i = 0; i < profile->node_count; i++) {
        const struct node *node = &profile->nodes[i];
        framed->outer_nodes[i] =
            node->depth <= OUTER_FRAMES ? i : framed->outer_nodes[node->parent];
    }
    return profile;
}

void framed_profile_free(struct profile *profile)
{
    g_free(profile->functions);
    g_free(profile->locations);
    g_free(profile->nodes);
    g_free(profile->paths);
    g_free(profile->modules);
    g_free(profile->heaps);
    g_free(profile->markers);
    g_free(((struct framed *)profile)->outer_nodes);
    g_free(profile);
}

static void push_frames(const struct node *nodes, uint32_t node, uint32_t limit,
                        struct stack *stack)
{
    for (; node != 0 && stack->count < limit; node = nodes[node].parent)
        stack->locations[stack->count++] = nodes[node].location;
}

void stack_of_node(const struct profile *profile, uint32_t node, struct stack *stack)
{
    const struct framed *framed = (const struct framed *)profile;
    stack->count = 0;
    if (profile->nodes[node].depth > MAX_STACK_FRAMES) {
        push_frames(profile->nodes, node, MAX_STACK_FRAMES - OUTER_FRAMES - 1, stack);
        stack->locations[stack->count++] = framed->stand_ins[STAND_IN_OMITTED];
        node = framed->outer_nodes[node];
    }
    push_frames(profile->nodes, node, MAX_STACK_FRAMES, stack);
}
