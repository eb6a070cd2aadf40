/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists of call paths: the largest, the leaks, and those at fault. */
#include "config.h"

#include "views/view.h"

static void put_blocks(struct view *view, uint64_t blocks)
{
    put(view->terminal, STYLE_PLAIN, "%s block%s", NUMBER(blocks), plural(blocks));
}

static void put_details(struct view *view, uint32_t path, G_GNUC_UNUSED const void *data)
{
    const uint64_t *metrics = view->profile->paths[path].metrics;
    enum metric metric = view->metric;
    struct terminal *terminal = view->terminal;
    uint64_t allocations = metrics[METRIC_ALLOCATIONS], blocks = metrics[METRIC_LIVE_BLOCKS];
    if (metric == METRIC_LIVE_BYTES)
        put_blocks(view, blocks);
    else if (metric == METRIC_LIVE_BLOCKS)
        put(terminal, STYLE_PLAIN, "%s", BYTES(metrics[METRIC_LIVE_BYTES]));
    else if (metric == METRIC_ALLOCATIONS && view->profile->allocations_only)
        put(terminal, STYLE_PLAIN, "%s in all", BYTES(metrics[METRIC_BYTES_ALLOCATED]));
    else if (metric == METRIC_ALLOCATIONS)
        put(terminal, STYLE_PLAIN, "%s in all, %s temporary",
            BYTES(metrics[METRIC_BYTES_ALLOCATED]), NUMBER(metrics[METRIC_TEMPORARIES]));
    else
        put(terminal, STYLE_PLAIN, "%s allocation%s in all", NUMBER(allocations),
            plural(allocations));
}

void view_paths(struct view *view)
{
    const struct profile *profile = view->profile;
    uint64_t total = profile->heaps[view->heap].metrics[view->metric];
    heap_heading(view, "%s: %s", metric_descriptions[view->metric].heading,
                 format_quantity(total, metric_descriptions[view->metric].unit).text);
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->path_count; i++)
        if (profile->paths[i].heap == view->heap)
            ranking_add(ranking, i, profile->paths[i].metrics[view->metric]);
    show_paths(view, ranking, metric_descriptions[view->metric].unit, put_details, NULL);
}

static void put_leaked_blocks(struct view *view, uint32_t path, G_GNUC_UNUSED const void *data)
{
    const uint64_t *metrics = view->profile->paths[path].metrics;
    put_blocks(view, metrics[METRIC_LEAKED_BLOCKS]);
    if (metrics[METRIC_INDIRECTLY_LOST_BLOCKS])
        put(view->terminal, STYLE_PLAIN, " (%s indirectly)",
            NUMBER(metrics[METRIC_INDIRECTLY_LOST_BLOCKS]));
}

static void put_kept_blocks(struct view *view, uint32_t path, G_GNUC_UNUSED const void *data)
{
    const uint64_t *metrics = view->profile->paths[path].metrics;
    put_blocks(view, metrics[METRIC_LIVE_BLOCKS] - metrics[METRIC_LEAKED_BLOCKS]);
}

static void show_leaked(struct view *view)
{
    const struct profile *profile = view->profile;
    const uint64_t *sums = profile->heaps[view->heap].metrics;
    heap_heading(view, "Leaked: %s in %s block%s that nothing can reach",
                 BYTES(sums[METRIC_LEAKED_BYTES]), NUMBER(sums[METRIC_LEAKED_BLOCKS]),
                 plural(sums[METRIC_LEAKED_BLOCKS]));
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->path_count; i++)
        if (profile->paths[i].heap == view->heap)
            ranking_add(ranking, i, profile->paths[i].metrics[METRIC_LEAKED_BYTES]);
    show_paths(view, ranking, UNIT_BYTES, put_leaked_blocks, NULL);
}

void view_leaks(struct view *view)
{
    const struct profile *profile = view->profile;
    if (profile->leaks_checked && view->heap == 0 &&
        profile->heaps[0].metrics[METRIC_LEAKED_BLOCKS] == 0)
        heading(view->terminal, "Nothing leaked%s%s", *profile->selection ? ", with " : "",
                profile->selection);
    show_live_blocks(view);
}

void show_live_blocks(struct view *view)
{
    const struct profile *profile = view->profile;
    bool checked = profile->leaks_checked && view->heap == 0;
    if (checked && profile->heaps[0].metrics[METRIC_LEAKED_BLOCKS] > 0)
        show_leaked(view);

    g_autoptr(GArray) ranking = ranking_new();
    uint64_t bytes = 0, blocks = 0, suppressed = 0;
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const uint64_t *metrics = profile->paths[i].metrics;
        if (profile->paths[i].heap != view->heap)
            continue;
        if (profile->paths[i].suppressed) {
            suppressed += metrics[METRIC_LIVE_BYTES];
        } else if (metrics[METRIC_LIVE_BLOCKS] > metrics[METRIC_LEAKED_BLOCKS] &&
                   metrics[METRIC_LIVE_BYTES] >= metrics[METRIC_LEAKED_BYTES]) {
            ranking_add(ranking, i, metrics[METRIC_LIVE_BYTES] - metrics[METRIC_LEAKED_BYTES]);
            bytes += metrics[METRIC_LIVE_BYTES] - metrics[METRIC_LEAKED_BYTES];
            blocks += metrics[METRIC_LIVE_BLOCKS] - metrics[METRIC_LEAKED_BLOCKS];
        }
    }
    heap_heading(view, "%s%s: %s in %s block%s", metric_descriptions[METRIC_LIVE_BYTES].heading,
                 checked ? ", and reachable" : "", BYTES(bytes), NUMBER(blocks), plural(blocks));
    show_paths(view, ranking, UNIT_BYTES, put_kept_blocks, NULL);
    if (suppressed)
        paragraph(view->terminal, STYLE_DIM, "%11s suppressed", BYTES(suppressed));
}

struct holding *holdings_by_path(const struct profile *profile, const struct marker *snapshot)
{
    struct holding *holdings = g_new0(struct holding, profile->path_count);
    for (uint32_t i = 0; snapshot && i < snapshot->holding_count; i++)
        holdings[snapshot->holdings[i].path] = snapshot->holdings[i];
    for (uint32_t i = 0; !snapshot && i < profile->path_count; i++)
        holdings[i] = (struct holding){i, profile->paths[i].metrics[METRIC_LIVE_BYTES],
                                       profile->paths[i].metrics[METRIC_LIVE_BLOCKS]};
    return holdings;
}

static void put_held_blocks(struct view *view, uint32_t path, const void *holdings)
{
    put_blocks(view, ((const struct holding *)holdings)[path].live_blocks);
}

static void show_holders(struct view *view, const struct marker *failure)
{
    g_autofree struct holding *holdings = holdings_by_path(view->profile, failure);
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < view->profile->path_count; i++)
        ranking_add(ranking, i, holdings[i].live_bytes);
    heading(view->terminal, "Held when an allocation first failed");
    show_paths(view, ranking, UNIT_BYTES, put_held_blocks, holdings);
}

void view_faults(struct view *view)
{
    const struct profile *profile = view->profile;
    heading(view->terminal, "Failed and invalid operations");
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->fault_count; i++)
        ranking_add(ranking, i, profile->faults[i].count);
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct fault_record *fault = &profile->faults[RANKED(ranking, i).index];
        const struct path *path = &profile->paths[fault->path];
        put(view->terminal, STYLE_FIGURE, "%11s  ", NUMBER(fault->count));
        put(view->terminal, STYLE_BAD, "%s", fault_names[path->fault]);
        if (fault->bytes)
            put(view->terminal, STYLE_PLAIN, ", %s asked for", BYTES(fault->bytes));
        if (path->heap)
            put(view->terminal, STYLE_PLAIN, ", heap %s", profile->heaps[path->heap].name);
        show_path(view, fault->path);
    }
    show_remainder(view, ranking, shown, UNIT_COUNT);
    for (uint32_t i = 0; i < profile->marker_count; i++) {
        if (profile->markers[i].kind == MARKER_FAILURE && profile->markers[i].holding_count) {
            show_holders(view, &profile->markers[i]);
            break;
        }
    }
}
