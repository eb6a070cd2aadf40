/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/matching.h"

#include "model/groups.h"
#include "model/numbering.h"

#include <inttypes.h>
#include <string.h>

#define FOR_EACH_SIDE(side, matching)                                                              \
    for (struct matched *side = (matching)->sides; side < (matching)->sides + SIDE_COUNT; side++)  \
        if (side->profile)

/* A site, and what was allocated there. */
struct line {
    uint32_t location;
    const struct path *largest;
    uint64_t allocations, bytes;
    uint32_t number; /* PROFILE_NONE until it is matched */
};

/* The last COUNT components of FILE. */
static const char *file_tail(const char *file, unsigned count)
{
    const char *tail = file + strlen(file);
    while (tail > file && count > 0 && (tail[-1] != '/' || --count > 0))
        tail--;
    return tail;
}

/* For each name that several functions of one run share, how many components of their files tell
   them apart. More would keep runs from matching that were built in different directories. */
static GHashTable *find_namesakes(struct matching *matching)
{
    enum { MOST_COMPONENTS = 8 };
    GHashTable *components = g_hash_table_new(g_str_hash, g_str_equal);
    bool clashes = true;
    for (unsigned count = 0; clashes && count < MOST_COMPONENTS; count++) {
        clashes = false;
        FOR_EACH_SIDE (side, matching) {
            g_autoptr(GHashTable) seen =
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
            for (uint32_t i = 0; i < side->profile->function_count; i++) {
                const struct function *function = &side->profile->functions[i];
                if (GPOINTER_TO_UINT(g_hash_table_lookup(components, function->name)) < count ||
                    g_hash_table_add(seen, g_strconcat(function->name, "\n",
                                                       file_tail(function->file, count), NULL)))
                    continue;
                g_hash_table_insert(components, (gpointer)function->name,
                                    GUINT_TO_POINTER(count + 1));
                clashes = true;
            }
        }
    }
    return components;
}

static const char *qualifier_of(GHashTable *namesakes, const struct function *function)
{
    return file_tail(function->file,
                     GPOINTER_TO_UINT(g_hash_table_lookup(namesakes, function->name)));
}

static void match_functions(struct matching *matching, GHashTable *namesakes)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH_SIDE (side, matching) {
        side->functions = g_new(uint32_t, side->profile->function_count);
        for (uint32_t i = 0; i < side->profile->function_count; i++) {
            const struct function *function = &side->profile->functions[i];
            char *key = g_strconcat(function->name, "\n", qualifier_of(namesakes, function), NULL);
            uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
            side->functions[i] = number ? number : g_hash_table_size(numbers) + 1;
            g_hash_table_insert(numbers, key, GUINT_TO_POINTER(side->functions[i]));
        }
    }
}

static void match_chains(struct matching *matching)
{
    g_autoptr(Numbering) numbers = numbering_new();
    matching->chains = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct chain)), 1);
    FOR_EACH_SIDE (side, matching) {
        const struct profile *profile = side->profile;
        side->chains = g_new0(uint32_t, profile->node_count);
        for (uint32_t i = 1; i < profile->node_count; i++) {
            struct chain chain = {side->chains[profile->nodes[i].parent],
                                  side->functions[profile_node_location(profile, i)->function]};
            side->chains[i] = 1 + number_of_pair(numbers, chain.parent, chain.function, NULL);
            if (side->chains[i] == matching->chains->len)
                g_array_append_val(matching->chains, chain);
        }
    }
}

static int compare_lines(gconstpointer left, gconstpointer right, gpointer data)
{
    const struct location *locations = data;
    uint32_t a = locations[((const struct line *)left)->location].line;
    uint32_t b = locations[((const struct line *)right)->location].line;
    return (a > b) - (a < b);
}

/* The sites of paths that are in use, in the order of their lines. Each path's goes in SITES. */
static GArray *list_lines(const struct matched *side)
{
    const struct profile *profile = side->profile;
    g_autofree uint32_t *sites = profile_sites(profile);
    g_autoptr(Numbering) numbers = numbering_new();
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct path *path = &profile->paths[i];
        side->sites[i] = sites[path_location(profile, path)];
        if (!path_is_used(path))
            continue;
        uint32_t index = number_of_pair(numbers, side->sites[i], 0, NULL);
        if (index == lines->len)
            g_array_append_val(lines,
                               ((struct line){side->sites[i], path, .number = PROFILE_NONE}));
        struct line *line = &g_array_index(lines, struct line, index);
        line->allocations += path->metrics[METRIC_ALLOCATIONS];
        line->bytes += path->metrics[METRIC_BYTES_ALLOCATED];
        if (path->metrics[METRIC_BYTES_ALLOCATED] > line->largest->metrics[METRIC_BYTES_ALLOCATED])
            line->largest = path;
    }
    g_array_sort_with_data(lines, compare_lines, profile->locations);
    return lines;
}

/* Lines move, so those of one function are paired by each of these in turn, and then in order. */
enum evidence { SAME_AMOUNTS, SAME_PLACE, SAME_CALL, SAME_FUNCTION, EVIDENCE_COUNT };

static char *line_key(const struct profile *profile, const struct line *line, GHashTable *namesakes,
                      enum evidence evidence)
{
    const struct location *location = &profile->locations[line->location];
    const struct function *function = &profile->functions[location->function];
    GString *key = g_string_new("");
    g_string_printf(key, "%s\n%s\n%d\n", function->short_name, qualifier_of(namesakes, function),
                    line->allocations > 0);
    if (evidence == SAME_AMOUNTS)
        g_string_append_printf(key, "%" PRIu64 " %" PRIu64, line->allocations, line->bytes);
    else if (evidence == SAME_PLACE)
        g_string_append_printf(key, "%" PRIu32 " %" PRIu32, function->line, location->line);
    else if (evidence == SAME_CALL)
        g_string_append_printf(key, "%s\n%s",
                               profile->functions[line->largest->allocator].short_name,
                               line->largest->type);
    return g_string_free(key, FALSE);
}

static void pair_lines(const struct matching *matching, GArray *const *lines, GHashTable *namesakes,
                       enum evidence evidence, uint32_t *count)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t i = 0; i < lines[side]->len; i++) {
            struct line *line = &g_array_index(lines[side], struct line, i);
            if (line->number != PROFILE_NONE ||
                (evidence == SAME_AMOUNTS && line->allocations == 0))
                continue;
            g_autofree char *key =
                line_key(matching->sides[side].profile, line, namesakes, evidence);
            GQueue *queue = g_hash_table_lookup(waiting, key);
            if (side == SIDE_OLD && !queue)
                g_hash_table_insert(waiting, g_steal_pointer(&key), queue = g_queue_new());
            if (side == SIDE_OLD)
                g_queue_push_tail(queue, line);
            else if (queue && !g_queue_is_empty(queue))
                line->number = ((struct line *)g_queue_pop_head(queue))->number = (*count)++;
        }
    }
}

static void match_sites(struct matching *matching, GHashTable *namesakes)
{
    GArray *lines[SIDE_COUNT] = {0};
    FOR_EACH_SIDE (side, matching) {
        side->sites = g_new(uint32_t, side->profile->path_count);
        lines[side - matching->sides] = list_lines(side);
    }
    uint32_t count = 1; /* paths that are not in use may have site 0 */
    for (enum evidence evidence = 0;
         lines[SIDE_OLD] && lines[SIDE_NEW] && evidence < EVIDENCE_COUNT; evidence++)
        pair_lines(matching, lines, namesakes, evidence, &count);
    FOR_EACH_SIDE (side, matching) {
        g_autoptr(GArray) own = lines[side - matching->sides];
        g_autofree uint32_t *numbers = g_new0(uint32_t, side->profile->location_count);
        for (uint32_t i = 0; i < own->len; i++) {
            const struct line *line = &g_array_index(own, struct line, i);
            numbers[line->location] = line->number == PROFILE_NONE ? count++ : line->number;
        }
        for (uint32_t i = 0; i < side->profile->path_count; i++)
            side->sites[i] = numbers[side->sites[i]];
    }
}

/* The compiler may merge or split a function's lines, so they count only in a chain that changed.
 */
static void match_paths(struct matching *matching)
{
    g_autofree uint64_t *differences = g_new(uint64_t, matching->chains->len);
    g_autofree bool *changed = g_new0(bool, matching->chains->len);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (metric_descriptions[metric].source == FROM_CLOCK)
            continue;
        memset(differences, 0, matching->chains->len * sizeof *differences);
        FOR_EACH_SIDE (side, matching) {
            for (uint32_t i = 0; i < side->profile->path_count; i++) {
                const struct path *path = &side->profile->paths[i];
                differences[side->chains[path->node]] +=
                    side == matching->sides ? -path->metrics[metric] : path->metrics[metric];
            }
        }
        for (uint32_t i = 0; i < matching->chains->len; i++)
            changed[i] |= differences[i] != 0;
    }
    g_autoptr(Numbering) numbers = numbering_new();
    FOR_EACH_SIDE (side, matching) {
        side->paths = g_new(uint32_t, side->profile->path_count);
        for (uint32_t i = 0; i < side->profile->path_count; i++) {
            uint32_t chain = side->chains[side->profile->paths[i].node];
            side->paths[i] =
                number_of_pair(numbers, chain, changed[chain] ? side->sites[i] : 0, NULL);
        }
    }
}

struct matching *matching_new(const struct profile *old, const struct profile *new)
{
    struct matching *matching = g_new0(struct matching, 1);
    matching->sides[SIDE_OLD].profile = old;
    matching->sides[SIDE_NEW].profile = new;
    g_autoptr(GHashTable) namesakes = find_namesakes(matching);
    match_functions(matching, namesakes);
    match_chains(matching);
    match_sites(matching, namesakes);
    match_paths(matching);
    return matching;
}

void matching_free(struct matching *matching)
{
    FOR_EACH_SIDE (side, matching) {
        g_free(side->functions);
        g_free(side->chains);
        g_free(side->sites);
        g_free(side->paths);
    }
    g_array_unref(matching->chains);
    g_free(matching);
}
