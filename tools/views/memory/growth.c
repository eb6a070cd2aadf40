/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The paths that grew between two snapshots, and whether they still do. */
#include "config.h"

#include "failure.h"
#include "model/trend.h"
#include "views/view.h"

#include <string.h>

struct growth {
    struct holding *before, *after; /* by path */
    struct trend *trends;           /* likewise */
};

/* Null stands for the end of the run. */
static bool find_snapshot(struct view *view, const char *name, bool last,
                          const struct marker **snapshot)
{
    const struct profile *profile = view->profile;
    uint32_t index = find_marker(profile->markers, profile->marker_count, name, last);
    *snapshot = index == PROFILE_NONE ? NULL : &profile->markers[index];
    if (*snapshot ? (*snapshot)->kind != MARKER_MARK : strcmp(name, "end") == 0)
        return true;
    return FAIL(view->error, "there is no snapshot '%s'; --view markers lists them", name);
}

static bool choose_snapshots(struct view *view, const struct marker **old,
                             const struct marker **new)
{
    if (view->snapshots) {
        g_auto(GStrv) names = g_strsplit(view->snapshots, ",", 2);
        return find_snapshot(view, names[0] ? g_strstrip(names[0]) : "", false, old) &&
               find_snapshot(view, names[0] && names[1] ? g_strstrip(names[1]) : "end", true, new);
    }
    for (uint32_t i = 0; i < view->profile->marker_count; i++)
        if (view->profile->markers[i].kind == MARKER_SNAPSHOT)
            *(*old ? new : old) = &view->profile->markers[i];
    return *old || FAIL(view->error,
                        "this needs a snapshot; take one with %smemprof_snapshot() in the program",
                        view->profile->is_firmware ? "" : "'memprof snapshot', or with ");
}

/* The snapshots from OLD to NEW, or an even choice of them. */
static GPtrArray *moments_between(const struct profile *profile, const struct marker *old,
                                  const struct marker *new)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    const struct marker *end = new ? new : profile->markers + profile->marker_count;
    for (const struct marker *marker = old; old && marker < end; marker++)
        if (marker->kind == MARKER_SNAPSHOT || marker == old)
            g_ptr_array_add(all, (gpointer)marker);
    g_ptr_array_add(all, (gpointer) new);
    GPtrArray *chosen = g_ptr_array_new();
    uint32_t count = profile->run_count == 1 ? MIN(all->len, TREND_MOST_MOMENTS) : 0;
    for (uint32_t i = 0; count >= TREND_FEWEST_MOMENTS && i < count; i++)
        g_ptr_array_add(chosen, all->pdata[(uint64_t)i * (all->len - 1) / (count - 1)]);
    return chosen;
}

static struct moments describe_moments(const struct profile *profile, const GPtrArray *markers)
{
    struct moments moments = {.count = markers->len};
    bool knows_allocations = true;
    for (uint32_t i = 0; i < markers->len; i++) {
        const struct marker *marker = markers->pdata[i];
        uint64_t time = !profile->has_clock ? i : marker ? marker->time : profile->duration;
        moments.times[i] = MAX(time, i ? moments.times[i - 1] : 0);
        moments.allocations[i] = marker ? marker->allocations : 0;
        knows_allocations &= marker && marker->is_external &&
                             (i == 0 || marker->allocations >= moments.allocations[i - 1]);
    }
    if (!knows_allocations)
        memset(moments.allocations, 0, sizeof moments.allocations);
    return moments;
}

static struct trend *find_trends(const struct profile *profile, const GPtrArray *markers,
                                 const GArray *grown, const struct holding *after)
{
    g_autofree uint64_t *series = g_new(uint64_t, (size_t)grown->len * markers->len + 1);
    for (uint32_t i = 0; i < markers->len; i++) {
        g_autofree struct holding *holdings = holdings_by_path(profile, markers->pdata[i]);
        for (size_t row = 0; row < grown->len; row++)
            series[row * markers->len + i] = holdings[RANKED(grown, row).index].live_bytes;
    }
    const struct moments moments = describe_moments(profile, markers);
    struct trend *trends = g_new(struct trend, profile->path_count);
    for (size_t row = 0; row < grown->len; row++) {
        uint32_t path = RANKED(grown, row).index;
        trends[path] = trend_of(&moments, &series[row * markers->len], after[path].live_blocks);
    }
    return trends;
}

static void put_change(struct view *view, uint32_t path, const void *data)
{
    const struct growth *growth = data;
    uint64_t blocks = growth->after[path].live_blocks;
    put(view->terminal, STYLE_PLAIN, "%s to %s block%s", NUMBER(growth->before[path].live_blocks),
        NUMBER(blocks), plural(blocks));
    if (growth->trends[path].kind < TREND_LEVELLED && view->profile->has_clock)
        put(view->terminal, STYLE_PLAIN, ", %s", format_growth(growth->trends[path].rate).text);
}

static void show_by_trend(struct view *view, const GArray *grown, const struct growth *growth)
{
    static const char *const titles[] = {[TREND_STEADY] = "Growing steadily",
                                         [TREND_UNEVEN] = "Grew only lately",
                                         [TREND_SLOWING] = "Still growing, but more slowly",
                                         [TREND_LEVELLED] = "Levelled off"};
    for (enum trend_kind kind = 0; kind < TREND_NONE; kind++) {
        g_autoptr(GArray) ranking = ranking_new();
        for (uint32_t i = 0; i < grown->len; i++)
            if (growth->trends[RANKED(grown, i).index].kind == kind)
                g_array_append_val(ranking, RANKED(grown, i));
        if (ranking->len == 0)
            continue;
        heading(view->terminal, "%s: %s", titles[kind], BYTES(ranking_sum(ranking, UINT32_MAX)));
        show_paths(view, ranking, UNIT_BYTES, put_change, growth);
    }
}

void view_growth(struct view *view)
{
    const struct profile *profile = view->profile;
    const struct marker *old = NULL, *new = NULL;
    if (!choose_snapshots(view, &old, &new))
        return;
    g_autofree struct holding *before = holdings_by_path(profile, old);
    g_autofree struct holding *after = holdings_by_path(profile, new);
    g_autoptr(GArray) ranking = ranking_new();
    uint64_t grown = 0, shrunk = 0;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        if (profile->paths[i].heap != view->heap || profile->paths[i].suppressed)
            continue;
        uint64_t common = MIN(before[i].live_bytes, after[i].live_bytes);
        ranking_add(ranking, i, after[i].live_bytes - common);
        grown += after[i].live_bytes - common;
        shrunk += before[i].live_bytes - common;
    }
    heap_heading(view, "From %s to %s: grew by %s, shrank by %s", old ? old->name : "the end",
                 new ? new->name : "the end", BYTES(grown), BYTES(shrunk));
    view->groups_paths = true;
    g_autoptr(GPtrArray) moments = moments_between(profile, old, new);
    g_autofree struct trend *trends = find_trends(profile, moments, ranking, after);
    const struct growth growth = {before, after, trends};
    if (moments->len > 0 && ranking->len > 0) {
        show_by_trend(view, ranking, &growth);
        return;
    }
    show_paths(view, ranking, UNIT_BYTES, put_change, &growth);
    if (ranking->len > 0 && g_str_equal(profile->state, "running"))
        paragraph(view->terminal, STYLE_DIM,
                  "With three snapshots or more, this tells steady growth from growth that has "
                  "stopped.");
}
