/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Call paths as text. */
#include "config.h"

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

static bool is_standard(const struct profile *profile, uint32_t node)
{
    const char *name = profile_node_function(profile, node)->short_name;
    return g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::");
}

/* Some runs of frames share a line, which shows the outermost of them: recursion at one
   location and, unless all frames are asked for, the inner workings of the C++ library. */
static uint32_t end_of_run(struct view *view, uint32_t node)
{
    const struct profile *profile = view->profile;
    if (!view->run_ends) {
        view->run_ends = g_new0(uint32_t, profile->node_count);
        for (uint32_t i = 1; i < profile->node_count; i++) {
            uint32_t parent = profile->nodes[i].parent;
            bool joined = profile->nodes[parent].location == profile->nodes[i].location ||
                          (view->depth != UINT32_MAX && is_standard(profile, parent) &&
                           is_standard(profile, i));
            view->run_ends[i] = joined && parent != 0 ? view->run_ends[parent] : i;
        }
    }
    return view->run_ends[node];
}

static uint32_t past_run(struct view *view, uint32_t node)
{
    return view->profile->nodes[end_of_run(view, node)].parent;
}

/* As many of the remaining callers as fit on one line. */
static void show_outline(struct view *view, uint32_t node)
{
    struct terminal *terminal = view->terminal;
    const unsigned width = MIN(terminal->width, OUTLINE_WIDTH), tail = sizeof " < 1,000 more";
    put(terminal, STYLE_PLAIN, "%*s", FRAME_INDENT - 1, "");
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
    if (node != 0)
        show_outline(view, node);
}

void show_path(struct view *view, uint32_t index)
{
    const struct profile *profile = view->profile;
    const struct path *path = &profile->paths[index];
    struct terminal *terminal = view->terminal;
    if (path->allocator)
        put(terminal, STYLE_PLAIN, ", via %s", profile->functions[path->allocator].short_name);
    if (*path->tag)
        put(terminal, STYLE_PLAIN, ", tag %s", path->tag);
    if (*path->type) {
        put(terminal, STYLE_PLAIN, ", type ");
        put_name(terminal, STYLE_PLAIN, path->type, 0);
    }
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
    uint64_t total = 0;
    for (uint32_t i = 0; i < ranking->len; i++)
        total += RANKED(ranking, i).value;
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        put_share(view, RANKED(ranking, i).value, total, unit);
        describe(view, RANKED(ranking, i).index, data);
        show_path(view, RANKED(ranking, i).index);
    }
    show_remainder(view, ranking, shown, unit);
}
