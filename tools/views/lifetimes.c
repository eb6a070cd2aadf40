/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How long freed blocks lived. */
#include "config.h"

#include "failure.h"
#include "views/view.h"

enum { DECADES = 10 }; /* from under 1 us */

struct path_lifetimes {
    uint64_t count, longest;
    double sum;
};

struct lifetimes {
    struct view *view;
    struct path_lifetimes *paths;
    uint64_t decades[DECADES];
};

static bool note_lifetime(const struct event *event, void *data)
{
    struct lifetimes *lifetimes = data;
    if (event->kind != EVENT_FREE || !changes_shown_heap(lifetimes->view, event))
        return true;
    uint64_t lifetime = event->time - event->block.birth;
    unsigned decade = 0;
    for (uint64_t bound = 1000; lifetime >= bound && decade < DECADES - 1; bound *= 10)
        decade++;
    lifetimes->decades[decade]++;
    struct path_lifetimes *path = &lifetimes->paths[event->block.path];
    path->count++;
    path->sum += (double)lifetime;
    path->longest = MAX(path->longest, lifetime);
    return true;
}

static void put_lifetimes(struct view *view, uint32_t index, const void *data)
{
    const struct path_lifetimes *path = (const struct path_lifetimes *)data + index;
    put(view->terminal, STYLE_PLAIN, "mean %s, longest %s",
        DURATION((uint64_t)(path->sum / (double)path->count)), DURATION(path->longest));
}

void view_lifetimes(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree struct path_lifetimes *paths = g_new0(struct path_lifetimes, profile->path_count);
    struct lifetimes lifetimes = {.view = view, .paths = paths};
    if (!profile_replay(profile, note_lifetime, &lifetimes, view->error) ||
        !(profile->has_clock || FAIL(view->error, "this needs a clock, and the target had none")))
        return;
    uint64_t total = 0, bound = 1000;
    for (unsigned i = 0; i < DECADES; i++)
        total += lifetimes.decades[i];
    heap_heading(view, "Lifetimes of freed blocks: %s", NUMBER(total));
    uint64_t left = total;
    for (unsigned i = 0; left > 0; left -= lifetimes.decades[i++], bound *= 10) {
        put(view->terminal, STYLE_PLAIN, "  %-5s %8s", i < DECADES - 1 ? "under" : "over",
            DURATION(i < DECADES - 1 ? bound : bound / 10));
        put_share(view, lifetimes.decades[i], total, UNIT_COUNT);
        put_bar(view->terminal, (double)lifetimes.decades[i] / (double)total, BAR_WIDTH);
        end_line(view->terminal);
    }
    heap_heading(view, "Lifetimes by path");
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->path_count; i++)
        ranking_add(ranking, i, paths[i].count);
    show_paths(view, ranking, UNIT_COUNT, put_lifetimes, paths);
}
