/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Many paths, summed by the line that allocates. */
#include "config.h"

#include "model/groups.h"
#include "model/numbering.h"
#include "views/view.h"

enum { SITES_FOR_A_PATH = 3, DETAIL_INDENT = 20, CALLERS_SHOWN = 3, CALLER_WIDTH = 24 };

static bool is_most(uint64_t part, uint64_t whole)
{
    return part >= whole - whole / 10;
}

bool has_many_paths(const struct view *view, const GArray *ranking)
{
    uint64_t shown = ranking_sum(ranking, view->top), whole = ranking_sum(ranking, UINT32_MAX);
    bool is_long = ranking->len / SITES_FOR_A_PATH >= view->top;
    return view->groups_paths && (is_long ? !is_most(shown, whole) : shown < whole / 2);
}

uint32_t sites_to_show(const struct view *view, const GArray *ranking)
{
    uint32_t shown = MIN(view->top, ranking->len);
    uint64_t sum = ranking_sum(ranking, shown), whole = ranking_sum(ranking, UINT32_MAX);
    while (shown < ranking->len && shown / SITES_FOR_A_PATH < view->top && !is_most(sum, whole))
        sum += RANKED(ranking, shown++).value;
    return shown;
}

static uint32_t caller_node(const struct profile *profile, uint32_t path)
{
    return profile->nodes[profile->paths[path].node].parent;
}

static void show_callers(struct view *view, const GArray *paths)
{
    const struct profile *profile = view->profile;
    struct terminal *terminal = view->terminal;
    g_autoptr(Numbering) numbers = numbering_new();
    g_autoptr(GArray) callers = ranking_new();
    for (uint32_t i = 0; i < paths->len; i++) {
        uint32_t node = caller_node(profile, RANKED(paths, i).index);
        uint32_t function = profile_node_location(profile, node)->function;
        if (function == 0)
            continue;
        uint32_t number = number_of_pair(numbers, function, 0, NULL);
        if (number == callers->len)
            g_array_append_val(callers, ((struct ranked){function, 0}));
        RANKED(callers, number).value += RANKED(paths, i).value;
    }
    uint32_t shown = 0, most = ranking_sort(callers, CALLERS_SHOWN);
    put(terminal, STYLE_DIM, "%s paths", NUMBER(paths->len));
    for (; shown < most && terminal->column + CALLER_WIDTH < terminal->width; shown++) {
        put(terminal, STYLE_DIM, shown ? ", " : " from ");
        put_name(terminal, STYLE_DIM, profile->functions[RANKED(callers, shown).index].short_name,
                 0);
    }
    if (shown > 0 && shown < callers->len &&
        terminal->column + sizeof ", 100 more" < terminal->width)
        put(terminal, STYLE_DIM, ", %s more", NUMBER(callers->len - shown));
    end_line(terminal);
}

static const char *origin_of(const struct profile *profile, const struct path *path)
{
    uint32_t function = profile->locations[path->origin].function;
    return path->node && function ? profile->functions[function].short_name : NULL;
}

static char *describe_site(const struct profile *profile, const struct path *path)
{
    g_autofree char *blocks = describe_blocks(profile, path);
    const char *origin = origin_of(profile, path);
    return origin ? g_strdup_printf("in %s, %s", origin, blocks) : g_steal_pointer(&blocks);
}

void show_site(struct view *view, GArray *paths)
{
    const struct profile *profile = view->profile;
    struct terminal *terminal = view->terminal;
    ranking_sort(paths, 0);
    const struct path *largest = &profile->paths[RANKED(paths, 0).index];
    put_location(view, path_location(profile, largest));
    end_line(terminal);

    bool is_mixed = false;
    for (uint32_t i = 1; i < paths->len; i++) {
        const struct path *path = &profile->paths[RANKED(paths, i).index];
        is_mixed |= path->type != largest->type || path->tag != largest->tag ||
                    origin_of(profile, path) != origin_of(profile, largest) ||
                    profile->functions[path->allocator].short_name !=
                        profile->functions[largest->allocator].short_name;
    }
    g_autofree char *blocks = describe_site(profile, largest);
    if (!*blocks && paths->len == 1 && caller_node(profile, RANKED(paths, 0).index) == 0)
        return;
    put(terminal, STYLE_PLAIN, "%*s", DETAIL_INDENT, "");
    /* A long type gives way to the callers. */
    unsigned width = terminal->width;
    terminal->width -= MIN(width / 4, CALLER_WIDTH);
    put(terminal, STYLE_DIM, "%s", blocks);
    terminal->width = width;
    put(terminal, STYLE_DIM, "%s", is_mixed && *blocks ? ", and others" : "");
    if (paths->len == 1) {
        show_outline(view, caller_node(profile, RANKED(paths, 0).index));
    } else {
        put(terminal, STYLE_DIM, "%s", *blocks ? "; " : "");
        show_callers(view, paths);
    }
}

void show_sites_of(struct view *view, const GArray *paths, enum unit unit)
{
    const struct profile *profile = view->profile;
    g_autofree uint32_t *sites = profile_sites(profile);
    g_autoptr(GPtrArray) members = rankings_new(profile->location_count);
    for (uint32_t i = 0; i < paths->len; i++) {
        uint32_t location = path_location(profile, &profile->paths[RANKED(paths, i).index]);
        g_array_append_val(ranking_at(members, sites[location]), RANKED(paths, i));
    }
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < members->len; i++)
        if (members->pdata[i])
            ranking_add(ranking, i, ranking_sum(members->pdata[i], UINT32_MAX));
    ranking_sort(ranking, 0);
    uint32_t shown = sites_to_show(view, ranking);
    uint64_t total = ranking_sum(ranking, UINT32_MAX);
    for (uint32_t i = 0; i < shown; i++) {
        put_share(view, RANKED(ranking, i).value, total, unit);
        show_site(view, members->pdata[RANKED(ranking, i).index]);
    }
    show_remainder(view, ranking, shown, unit);
}
