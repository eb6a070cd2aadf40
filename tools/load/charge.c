/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Charges the blocks of libraries and wrappers to the innermost frame of the user's own code. They
   move to a path that ends there, whose allocator is what that frame called. This comes after
   filters and suppressions, which see whole paths. Sampled time stays where it was spent. */
#include "config.h"

#include "load/reading.h"
#include "model/numbering.h"
#include "model/user-code.h"

#include <stddef.h>

static bool is_hidden(const struct load_options *options, const struct function *function)
{
    for (const GSList *glob = options->hidden_functions; glob; glob = glob->next)
        if (function_matches(function, glob->data))
            return true;
    return false;
}

/* By location: whether its blocks go to its caller. */
static bool *find_folded(const struct profile *profile, const struct load_options *options)
{
    bool *folded = profile_library_locations(profile);
    for (uint32_t i = 1; i < profile->location_count; i++) {
        const struct location *location = &profile->locations[i];
        const struct function *function = &profile->functions[location->function];
        folded[i] = !options->all_frames && (folded[i] || location_is_wrapper(profile, location));
        folded[i] |= is_hidden(options, function);
        folded[i] &= !options->kept_function || !function_matches(function, options->kept_function);
    }
    return folded;
}

/* By node: the outermost of the folded frames that end there, or 0. */
static uint32_t *find_entries(const struct profile *profile, const bool *folded)
{
    uint32_t *entries = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++) {
        uint32_t outer = entries[profile->nodes[i].parent];
        if (folded[profile->nodes[i].location])
            entries[i] = outer ? outer : i;
    }
    return entries;
}

/* By node: the innermost of the folded frames that end there, of those that tell what a library
   wanted the block for; as a location, or 0. */
static uint32_t *find_origins(const struct profile *profile, const struct load_options *options,
                              const uint32_t *entries)
{
    g_autofree bool *tells = g_new0(bool, profile->location_count);
    for (uint32_t i = 1; i < profile->location_count; i++) {
        const struct location *location = &profile->locations[i];
        const struct function *function = &profile->functions[location->function];
        tells[i] = !location_is_wrapper(profile, location) && !is_hidden(options, function) &&
                   function_is_a_librarys_own(function);
    }
    uint32_t *origins = g_new0(uint32_t, profile->node_count);
    for (uint32_t i = 1; i < profile->node_count; i++) {
        const struct node *node = &profile->nodes[i];
        if (entries[i] && entries[i] != i)
            origins[i] = tells[node->location] ? node->location : origins[node->parent];
    }
    return origins;
}

/* A path without a frame of the user's stays whole. */
static struct path charged_form(const struct profile *profile, struct path path, const bool *folded,
                                const uint32_t *entries, const uint32_t *origins)
{
    uint32_t entry = entries[path.node];
    if (path.node == 0 || (entry && profile->nodes[entry].parent == 0))
        return path;
    if (folded[path.origin]) {
        path.allocator = path.allocator ? path.allocator : profile->locations[path.origin].function;
        path.origin = 0;
    }
    if (entry) {
        path.origin = origins[path.node] ? origins[path.node] : path.origin;
        path.allocator = profile_node_location(profile, entry)->function;
        path.node = profile->nodes[entry].parent;
    }
    return path;
}

enum { KEY_SIZE = offsetof(struct path, metrics) };

static GBytes *key_of(const struct path *path)
{
    unsigned char key[KEY_SIZE + 1] = {[KEY_SIZE] = path->suppressed};
    memcpy(key, path, KEY_SIZE);
    return g_bytes_new(key, sizeof key);
}

static void move_blocks(struct path *from, struct path *to)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metric_descriptions[metric].source != FROM_CLOCK) {
            to->metrics[metric] += from->metrics[metric];
            from->metrics[metric] = 0;
        }
    }
}

/* Returns, by path, where its blocks are now. Keys stay as they are, for events to find them. */
static uint32_t *move_paths(struct builder *builder, const bool *folded)
{
    struct profile *profile = &builder->profile;
    GArray *paths = builder->lists[LIST_PATHS].items;
    g_autofree uint32_t *entries = find_entries(profile, folded);
    g_autofree uint32_t *origins = find_origins(profile, builder->options, entries);
    g_autoptr(GHashTable) added =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    uint32_t *targets = g_new(uint32_t, profile->path_count);
    for (uint32_t i = 0; i < profile->path_count; i++) {
        struct path charged =
            charged_form(profile, g_array_index(paths, struct path, i), folded, entries, origins);
        targets[i] = builder_find(builder, LIST_PATHS, &charged, KEY_SIZE);
        if (targets[i] == PROFILE_NONE ||
            g_array_index(paths, struct path, targets[i]).suppressed != charged.suppressed) {
            g_autoptr(GBytes) key = key_of(&charged);
            targets[i] = GPOINTER_TO_UINT(g_hash_table_lookup(added, key));
            if (targets[i] == 0) {
                memset(charged.metrics, 0, sizeof charged.metrics);
                targets[i] = g_array_append_val(paths, charged)->len - 1;
                g_hash_table_insert(added, g_steal_pointer(&key), GUINT_TO_POINTER(targets[i]));
            }
        }
        if (targets[i] != i)
            move_blocks(&g_array_index(paths, struct path, i),
                        &g_array_index(paths, struct path, targets[i]));
    }
    profile->paths = (void *)paths->data;
    profile->path_count = paths->len;
    return targets;
}

/* Points records at their paths' targets, and sums two fields of those that then share one. */
#define MOVE_RECORDS(records, count, first, second)                                                \
    do {                                                                                           \
        g_autoptr(Numbering) numbers = numbering_new();                                            \
        uint32_t kept = 0;                                                                         \
        for (uint32_t item = 0; item < (count); item++) {                                          \
            __typeof__(*(records)) record = (records)[item];                                       \
            record.path = targets[record.path];                                                    \
            uint32_t place = number_of_pair(numbers, record.path, 0, NULL);                        \
            record.first += place < kept ? (records)[place].first : 0;                             \
            record.second += place < kept ? (records)[place].second : 0;                           \
            (records)[place] = record;                                                             \
            kept += place == kept;                                                                 \
        }                                                                                          \
        (count) = kept;                                                                            \
    } while (0)

void charge_user_code(struct builder *builder)
{
    struct profile *profile = &builder->profile;
    if (builder->options->all_frames && !builder->options->hidden_functions)
        return;
    g_autofree bool *folded = find_folded(profile, builder->options);
    const uint32_t *targets = builder->charged_paths = move_paths(builder, folded);
    MOVE_RECORDS(profile->faults, profile->fault_count, count, bytes);
    for (struct marker *marker = profile->markers;
         marker < profile->markers + profile->marker_count; marker++)
        MOVE_RECORDS(marker->holdings, marker->holding_count, live_bytes, live_blocks);
    struct census *censuses[] = {&profile->resident.at_peak, &profile->resident.latest};
    for (size_t i = 0; i < G_N_ELEMENTS(censuses); i++)
        MOVE_RECORDS(censuses[i]->holdings, censuses[i]->holding_count, live_bytes, live_blocks);
}
