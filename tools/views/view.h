/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The text views, and what they share. */
#ifndef MEMPROF_VIEWS_VIEW_H
#define MEMPROF_VIEWS_VIEW_H

#include "model/events.h"
#include "units.h"
#include "views/terminal.h"

enum { BAR_WIDTH = 36 };

struct view {
    struct terminal *terminal;
    const struct profile *profile;
    uint32_t heap;
    enum metric metric;
    uint32_t top;          /* rows in a list */
    uint32_t depth;        /* frames of a path, or levels of a tree; 0 for the view's own default */
    double threshold;      /* the fraction below which a branch is left out */
    const char *function;  /* the subject of the callers view, or null */
    const char *thread;    /* whose stack to show, or null */
    const char *snapshots; /* "OLD,NEW", or null */
    uint64_t address;
    bool all_frames;    /* runs of frames in libraries are spelt out */
    bool groups_paths;  /* a list of many paths is shown by site */
    uint32_t *run_ends; /* by node; made by show_frames, freed by view_clear */
    GError **error;
};

void view_clear(struct view *view);

/* A view fails by setting the error. */
typedef void view_function(struct view *view);

view_function view_summary, view_info;
view_function view_paths, view_leaks, view_growth, view_faults;
view_function view_top_down, view_bottom_up;
view_function view_functions, view_lines, view_files, view_modules, view_types, view_tags,
    view_threads, view_heaps;
view_function view_calls, view_callers, view_unused;
view_function view_time, view_library, view_trace;
view_function view_sizes, view_timeline, view_markers, view_stack;
view_function view_resident;
view_function view_invalid, view_lifetimes, view_reallocs, view_address, view_fragmentation;

/* Shows a view once for each heap that was used, or for the system heap if none was. */
void for_each_heap(struct view *view, view_function *show);

struct ranked {
    uint32_t index;
    uint64_t value;
};

/* A list of `struct ranked`. Zeros are not added. */
GArray *ranking_new(void);
void ranking_add(GArray *ranking, uint32_t index, uint64_t value);
/* A list of rankings that are null until ranking_at makes them. */
GPtrArray *rankings_new(uint32_t count);
GArray *ranking_at(GPtrArray *rankings, uint32_t index);
uint64_t ranking_sum(const GArray *ranking, uint32_t count);
/* Sorts, largest first, and returns how many to show. */
uint32_t ranking_sort(GArray *ranking, uint32_t top);
#define RANKED(ranking, i) g_array_index(ranking, struct ranked, i)

/* Says how many rows were left out, and their sum. */
void show_remainder(struct view *view, const GArray *ranking, uint32_t shown, enum unit unit);

/* A heading that also names the heap, unless that is the system heap. */
G_GNUC_PRINTF(2, 3) void heap_heading(struct view *view, const char *format, ...);

/* A quantity and its share of the total, in fixed columns. */
void put_share(struct view *view, uint64_t value, uint64_t total, enum unit unit);
/* "name  file.c:12" */
void put_location(struct view *view, uint32_t index);

/* Ends the line with as many names as fit, from the node outwards. */
void show_outline(struct view *view, uint32_t node);
void show_frames(struct view *view, uint32_t node);
/* Ends the line with the path's type, tag and allocator, then shows its frames. */
void show_path(struct view *view, uint32_t index);
/* The top of a ranking of paths. DESCRIBE continues the line that has the path's share. */
typedef void path_describer(struct view *view, uint32_t path, const void *data);
void show_paths(struct view *view, GArray *ranking, enum unit unit, path_describer *describe,
                const void *data);
/* The lost ones, then the rest. */
void show_live_blocks(struct view *view);
void show_problems(struct view *view);
/* Its parts and, if free memory dominates, what pins that. */
void show_resident_briefly(struct view *view);
/* Bytes over the run's time. COUNT is not 0. */
void show_chart(struct view *view, const struct profile *profile, const char *title,
                const struct timeline_point *points, uint32_t count);
/* What each path held at a snapshot or, for null, at the end. Free it with g_free. */
struct holding *holdings_by_path(const struct profile *profile, const struct marker *snapshot);

/* How many rows of a sorted ranking to show by site: enough for most of its sum. */
uint32_t sites_to_show(const struct view *view, const GArray *ranking);
/* Whether the top of a sorted ranking of paths leaves so much out that sites say more. */
bool has_many_paths(const struct view *view, const GArray *ranking);
/* Ends the line with the site of a ranking of paths, and says how they allocate and who calls. */
void show_site(struct view *view, GArray *paths);
/* Shows a ranking of paths by site. */
void show_sites_of(struct view *view, const GArray *paths, enum unit unit);
/* "via malloc, tag stock, type struct item", or less. Free it with g_free. */
char *describe_blocks(const struct profile *profile, const struct path *path);

static inline bool changes_shown_heap(const struct view *view, const struct event *event)
{
    return changes_heap(event) && view->profile->paths[event->block.path].heap == view->heap;
}

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* One thread's part of view_stack. */
void show_stack(struct view *view, const struct thread *thread);

#endif
