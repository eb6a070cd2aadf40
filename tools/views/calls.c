/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Who calls whom, and what never ran. */
#include "config.h"

#include "failure.h"
#include "model/inlining.h"
#include "views/view.h"

enum { CALLERS_SHOWN = 3, CALLER_WIDTH = 40 };

/* Code without probes can make calls that only the callee counts. */
static void rank_unknown_caller(GArray *ranking, uint32_t index, uint64_t calls)
{
    uint64_t known = ranking_sum(ranking, UINT32_MAX);
    ranking_add(ranking, index, calls > known ? calls - known : 0);
}

static void show_main_callers(struct view *view, GArray *callers, uint64_t calls)
{
    rank_unknown_caller(callers, 0, calls);
    uint32_t shown =
        ranking_sort(callers, CLAMP(view->terminal->width / CALLER_WIDTH, 1, CALLERS_SHOWN));
    put(view->terminal, STYLE_DIM, "%17s", "from");
    for (uint32_t i = 0; i < shown; i++) {
        put(view->terminal, STYLE_DIM, i ? ", " : " ");
        put_name(view->terminal, STYLE_DIM,
                 view->profile->functions[RANKED(callers, i).index].short_name,
                 (shown - i - 1) * CALLER_WIDTH + (unsigned)sizeof " (1,000,000), 10 more");
        if (callers->len > 1)
            put(view->terminal, STYLE_DIM, " (%s)", NUMBER(RANKED(callers, i).value));
    }
    if (shown < callers->len)
        put(view->terminal, STYLE_DIM, ", %s more", NUMBER(callers->len - shown));
    end_line(view->terminal);
}

void view_calls(struct view *view)
{
    const struct profile *profile = view->profile;
    if (!calls_are_known(profile, view->error))
        return;
    g_autoptr(GPtrArray) callers = rankings_new(profile->function_count);
    for (const struct arc *arc = profile->arcs; arc < profile->arcs + profile->arc_count; arc++)
        ranking_add(ranking_at(callers, arc->callee), arc->caller, arc->calls);
    g_autoptr(GArray) ranking = ranking_new();
    uint64_t total = 0;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        total += profile->functions[i].calls;
        if (!view->function || function_matches(&profile->functions[i], view->function))
            ranking_add(ranking, i, profile->functions[i].calls);
    }
    heading(view->terminal, "Most called: %s call%s", NUMBER(total), plural(total));
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        uint32_t function = RANKED(ranking, i).index;
        put_share(view, RANKED(ranking, i).value, total, UNIT_COUNT);
        put_name(view->terminal, STYLE_PLAIN, profile->functions[function].label, 0);
        end_line(view->terminal);
        if (callers->pdata[function])
            show_main_callers(view, callers->pdata[function], profile->functions[function].calls);
    }
    show_remainder(view, ranking, shown, UNIT_COUNT);
}

/* Returns whether any of the subjects was. */
static bool show_where_inlined(struct view *view, const bool *subjects)
{
    g_autoptr(GArray) inlinings = profile_inlinings(view->profile);
    uint32_t count = 0;
    for (uint32_t i = 0; i < inlinings->len; i++) {
        const struct inlining *copy = &g_array_index(inlinings, struct inlining, i);
        if (!subjects[copy->function] || count++ >= view->top)
            continue;
        if (count == 1)
            heading(view->terminal, "%s was inlined, and is not counted there", view->function);
        const struct location *call = &view->profile->locations[copy->location];
        g_autofree char *file = g_path_get_basename(call->file);
        put(view->terminal, STYLE_FIGURE, "%11s  ", copy->time ? DURATION(copy->time) : "");
        put(view->terminal, STYLE_DIM, "into ");
        put_name(view->terminal, STYLE_PLAIN, view->profile->functions[copy->host].label, 20);
        if (*call->file)
            put(view->terminal, STYLE_DIM, "  at %s:%u", file, call->line);
        end_line(view->terminal);
    }
    if (count > view->top)
        paragraph(view->terminal, STYLE_DIM, "%11s more", NUMBER(count - view->top));
    return count > 0;
}

static void show_sites(struct view *view, const bool *subjects, bool inwards)
{
    const struct profile *profile = view->profile;
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->call_site_count; i++) {
        const struct call_site *site = &profile->call_sites[i];
        if (inwards
                ? subjects[site->callee]
                : subjects[site->caller] || subjects[profile->locations[site->location].function])
            ranking_add(ranking, i, site->calls);
    }
    uint64_t calls = 0;
    for (uint32_t i = 1; inwards && i < profile->function_count; i++)
        calls += subjects[i] ? profile->functions[i].calls : 0;
    rank_unknown_caller(ranking, PROFILE_NONE, calls);
    uint64_t total = ranking_sum(ranking, UINT32_MAX);
    heading(view->terminal, "Calls %s %s: %s", inwards ? "to" : "from", view->function,
            NUMBER(total));
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        uint32_t index = RANKED(ranking, i).index;
        const struct call_site *site =
            index == PROFILE_NONE ? &(struct call_site){0} : &profile->call_sites[index];
        const struct location *location = &profile->locations[site->location];
        put_share(view, RANKED(ranking, i).value, total, UNIT_COUNT);
        put_name(view->terminal, STYLE_PLAIN,
                 profile->functions[inwards ? site->caller : site->callee].short_name, 20);
        g_autofree char *file = g_path_get_basename(location->file);
        if (*location->file)
            put(view->terminal, STYLE_DIM, "  at %s:%u", file, location->line);
        end_line(view->terminal);
    }
    show_remainder(view, ranking, shown, UNIT_COUNT);
}

/* The metric that passes through the subjects, by the line that calls them or that they
   call from. A path counts once, where it first meets a subject. */
static void show_flow(struct view *view, const bool *subjects, bool inwards)
{
    const struct profile *profile = view->profile;
    g_autofree uint32_t *keys = g_new(uint32_t, profile->location_count);
    for (uint32_t i = 0; i < profile->location_count; i++)
        keys[i] = subjects[profile->locations[i].function];
    g_autofree bool *outermost = profile_outermost_nodes(profile, keys, 2);
    g_autofree uint64_t *by_node = profile_node_sums(profile, view->heap, view->metric, true);
    g_autofree uint64_t *by_location = g_new0(uint64_t, profile->location_count);
    uint64_t total = 0;
    for (uint32_t i = 1; i < profile->node_count; i++) {
        if (outermost[i] && keys[profile->nodes[i].location]) {
            by_location[profile->nodes[inwards ? profile->nodes[i].parent : i].location] +=
                by_node[i];
            total += by_node[i];
        }
    }
    if (total == 0)
        return;
    const struct metric_description *metric = &metric_descriptions[view->metric];
    heap_heading(view, "%s under %s, by %s", metric->name, view->function,
                 inwards ? "caller" : "its own line");
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->location_count; i++)
        ranking_add(ranking, i, by_location[i]);
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        put_share(view, RANKED(ranking, i).value, total, metric->unit);
        put_location(view, RANKED(ranking, i).index);
        end_line(view->terminal);
    }
    show_remainder(view, ranking, shown, metric->unit);
}

void view_callers(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree bool *subjects = g_new0(bool, profile->function_count);
    bool was_called = false;
    for (uint32_t i = 1; i < profile->function_count; i++) {
        subjects[i] = function_matches(&profile->functions[i], view->function);
        was_called |= subjects[i] && profile->functions[i].calls > 0;
    }
    bool was_inlined = show_where_inlined(view, subjects);
    if (profile->has_calls) {
        if (was_called || !was_inlined)
            show_sites(view, subjects, true);
        show_sites(view, subjects, false);
    }
    for (view->heap = 0; view->heap < profile->heap_count; view->heap++) {
        show_flow(view, subjects, true);
        show_flow(view, subjects, false);
    }
    view->heap = 0;
}

static int compare_places(gconstpointer left, gconstpointer right)
{
    const struct unused_function *a = left, *b = right;
    int order = g_strcmp0(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

void view_unused(struct view *view)
{
    const struct profile *profile = view->profile;
    if (!calls_are_known(profile, view->error))
        return;
    if (!profile->knows_unused) {
        (void)FAIL(view->error,
                   profile->lost_calls
                       ? "some calls were not counted, so any function may have run; in firmware, "
                         "raise MEMPROF_RAM"
                       : NEEDS_BINARY);
        return;
    }
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct unused_function));
    g_array_append_vals(sorted, profile->unused_functions, profile->unused_function_count);
    g_array_sort(sorted, compare_places);
    heading(view->terminal, "Probed functions that were never called: %s", NUMBER(sorted->len));
    for (uint32_t i = 0; i < sorted->len; i++) {
        const struct unused_function *function = &g_array_index(sorted, struct unused_function, i);
        put(view->terminal, STYLE_DIM, "  %s:%u: ", function->file, function->line);
        put_name(view->terminal, STYLE_PLAIN, function->name, 0);
        end_line(view->terminal);
    }
}
