/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Call paths as text. */
#include "config.h"

#include "model/groups.h"
#include "views/view.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_DEPTH = 12, FRAME_INDENT = 6, OUTLINE_WIDTH = 100, ROOM_FOR_DEPTH = 10 };

void put_location(struct view *view, uint32_t index)
{
    const struct location *location = &view->profile->locations[index];
    g_autofree char *file = g_path_get_basename(location->file);
    g_autoptr(GString) place = g_string_new("");
    if (*location->file)
        g_string_append_printf(place, "  %s", file);
    if (location->line)
        g_string_append_printf(place, ":%" PRIu32, location->line);
    if (location->inlined)
        g_string_append(place, " (inlined)");
    put_name(view->terminal, STYLE_PLAIN, view->profile->functions[location->function].short_name,
             text_width(place->str) + ROOM_FOR_DEPTH);
    put(view->terminal, STYLE_DIM, "%s", place->str);
}

static uint32_t end_of_run(struct view *view, uint32_t node)
{
    if (!view->run_ends)
        view->run_ends =
            profile_run_ends(view->profile, view->all_frames || view->depth == UINT32_MAX);
    return view->run_ends[node];
}

static uint32_t past_run(struct view *view, uint32_t node)
{
    return view->profile->nodes[end_of_run(view, node)].parent;
}

void show_outline(struct view *view, uint32_t node)
{
    struct terminal *terminal = view->terminal;
    const unsigned width = MIN(terminal->width, OUTLINE_WIDTH), tail = sizeof " < 1,000 more";
    for (; node != 0; node = past_run(view, node)) {
        const char *name = profile_node_function(view->profile, end_of_run(view, node))->short_name;
        if (terminal->column + text_width(name) + (unsigned)strlen(" < ") + tail > width)
            break;
        put(terminal, STYLE_DIM, " < %s", name);
    }
    if (node != 0)
        put(terminal, STYLE_DIM, " < %s more", NUMBER(view->profile->nodes[node].depth));
    end_line(terminal);
}

void show_frames(struct view *view, uint32_t node)
{
    const struct node *nodes = view->profile->nodes;
    uint32_t room = view->depth ? view->depth : DEFAULT_DEPTH;
    for (; node != 0 && (room > 0 || past_run(view, node) == 0); room -= room > 0) {
        uint32_t next = past_run(view, node), repeats = nodes[node].depth - nodes[next].depth;
        put(view->terminal, STYLE_PLAIN, "%*s", FRAME_INDENT, "");
        put_location(view, nodes[end_of_run(view, node)].location);
        if (repeats > 1)
            put(view->terminal, STYLE_DIM, " (%s deep)", NUMBER(repeats));
        end_line(view->terminal);
        node = next;
    }
    if (node == 0)
        return;
    put(view->terminal, STYLE_PLAIN, "%*s", FRAME_INDENT - 1, "");
    show_outline(view, node);
}

char *describe_blocks(const struct profile *profile, const struct path *path)
{
    const char *const parts[][2] = {
        {"via", path->allocator ? profile->functions[path->allocator].short_name : ""},
        {"tag", path->tag},
        {"type", path->type}};
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (*parts[i][1])
            g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", parts[i][0],
                                   parts[i][1]);
    return g_string_free(text, FALSE);
}

void show_path(struct view *view, uint32_t index)
{
    const struct path *path = &view->profile->paths[index];
    struct terminal *terminal = view->terminal;
    g_autofree char *blocks = describe_blocks(view->profile, path);
    if (*blocks)
        put(terminal, STYLE_PLAIN, ", %s", blocks);
    end_line(terminal);
    if (path->cut)
        paragraph(terminal, STYLE_DIM, "%*s(deeper frames were lost)", FRAME_INDENT, "");
    if (path->origin || path->node == 0) {
        put(terminal, STYLE_PLAIN, "%*s", FRAME_INDENT, "");
        put_location(view, path->origin);
        put(terminal, STYLE_DIM, "%s", path->origin ? " (no probes)" : "");
        end_line(terminal);
    }
    show_frames(view, path->node);
}

void show_paths(struct view *view, GArray *ranking, enum unit unit, path_describer *describe,
                const void *data)
{
    uint64_t total = ranking_sum(ranking, UINT32_MAX);
    uint32_t shown = ranking_sort(ranking, view->top);
    if (has_many_paths(view, ranking)) {
        show_sites_of(view, ranking, unit);
        return;
    }
    for (uint32_t i = 0; i < shown; i++) {
        put_share(view, RANKED(ranking, i).value, total, unit);
        describe(view, RANKED(ranking, i).index, data);
        show_path(view, RANKED(ranking, i).index);
    }
    show_remainder(view, ranking, shown, unit);
}
