/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where the time goes, and who calls the code that has no probes. */
#include "config.h"

#include "model/inlining.h"
#include "views/view.h"

enum { CALLERS_SHOWN = 3, INLINED_SHOWN = 4 };

static uint64_t whole_time(const struct profile *profile)
{
    return profile->heaps[0].metrics[METRIC_TIME];
}

static void show_caller(struct view *view, const struct call_site *site, const char *indent)
{
    put(view->terminal, STYLE_DIM, "%s%11s %15s  from ", indent,
        site->library_time ? DURATION(site->library_time) : "", NUMBER(site->calls));
    put_location(view, site->location);
    end_line(view->terminal);
}

static int compare_sites(gconstpointer left, gconstpointer right)
{
    const struct call_site *a = left, *b = right;
    if (a->library_time != b->library_time)
        return a->library_time < b->library_time ? 1 : -1;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

static void unref_sites(gpointer sites)
{
    if (sites)
        g_array_unref(sites);
}

/* For each function without probes, the sites that call it, or null. */
static GPtrArray *library_callers(const struct profile *profile)
{
    GPtrArray *callers = g_ptr_array_new_with_free_func(unref_sites);
    g_ptr_array_set_size(callers, (int)profile->function_count);
    for (uint32_t i = 0; i < profile->call_site_count; i++) {
        const struct call_site *site = &profile->call_sites[i];
        if (profile->functions[site->callee].probed)
            continue;
        if (!callers->pdata[site->callee])
            callers->pdata[site->callee] = g_array_new(FALSE, FALSE, sizeof *site);
        g_array_append_vals(callers->pdata[site->callee], site, 1);
    }
    return callers;
}

static void show_callers(struct view *view, GArray *sites, uint32_t most, const char *indent)
{
    if (!sites)
        return;
    g_array_sort(sites, compare_sites);
    for (uint32_t i = 0; i < MIN(sites->len, most); i++)
        show_caller(view, &g_array_index(sites, struct call_site, i), indent);
    if (sites->len > most)
        paragraph(view->terminal, STYLE_DIM, "%s%28s from %s more", indent, "",
                  NUMBER(sites->len - most));
}

/* The copies that the host's own source calls, each with what was inlined into it in turn. */
static void show_inlined(struct view *view, const GArray *inlinings, const GArray *copies)
{
    const struct profile *profile = view->profile;
    uint32_t most =
        view->depth == UINT32_MAX || view->top == UINT32_MAX ? UINT32_MAX : INLINED_SHOWN;
    for (uint32_t i = 0; copies && i < MIN(copies->len, most); i++) {
        const struct inlining *copy =
            &g_array_index(inlinings, struct inlining, RANKED(copies, i).index);
        const struct location *call = &profile->locations[copy->location];
        g_autofree char *file = g_path_get_basename(call->file);
        g_autofree char *place = g_strdup_printf("  inlined at %s:%u", file, call->line);
        put(view->terminal, STYLE_DIM, "%11s %5.1f%% %32s", DURATION(copy->time),
            100 * (double)copy->time / (double)whole_time(profile), "");
        put_name(view->terminal, STYLE_PLAIN, profile->functions[copy->function].short_name,
                 text_width(place));
        put(view->terminal, STYLE_DIM, "%s", place);
        end_line(view->terminal);
    }
}

void view_time(struct view *view)
{
    const struct profile *profile = view->profile;
    if (!metric_is_known(profile, METRIC_TIME, view->error))
        return;
    g_autofree uint64_t *times = profile_code_times(profile);
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < profile->function_count; i++)
        ranking_add(ranking, i, times[i]);
    g_autoptr(GArray) inlinings = profile_inlinings(profile);
    g_autoptr(GPtrArray) copies = rankings_new(profile->function_count);
    for (uint32_t i = 0; i < inlinings->len; i++) {
        const struct inlining *copy = &g_array_index(inlinings, struct inlining, i);
        if (copy->is_direct)
            ranking_add(ranking_at(copies, copy->host), i, copy->time);
    }
    bool shows_runtime = false;
    g_autoptr(GPtrArray) callers = library_callers(profile);
    heading(view->terminal, "%s: %s", profile->has_wall_time ? "Wall-clock time" : "Time",
            DURATION(whole_time(profile)));
    paragraph(view->terminal, STYLE_DIM, "%11s %19s %15s", "self", "total", "calls");
    uint32_t shown = ranking_sort(ranking, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct function *function = &profile->functions[RANKED(ranking, i).index];
        put_share(view, RANKED(ranking, i).value, whole_time(profile), UNIT_NANOSECONDS);
        put(view->terminal, STYLE_FIGURE, "%11s %15s  ", DURATION(function->total_time),
            function->calls ? NUMBER(function->calls) : "");
        put_name(view->terminal, STYLE_PLAIN, function->label, 0);
        end_line(view->terminal);
        shows_runtime |= g_str_equal(function->name, RUNTIME_FUNCTION);
        show_inlined(view, inlinings, copies->pdata[RANKED(ranking, i).index]);
        show_callers(view, callers->pdata[RANKED(ranking, i).index], CALLERS_SHOWN,
                     "                    ");
    }
    show_remainder(view, ranking, shown, UNIT_NANOSECONDS);
    if (shows_runtime)
        paragraph(view->terminal, STYLE_DIM, RUNTIME_EXPLANATION);
}

void view_library(struct view *view)
{
    const struct profile *profile = view->profile;
    if (!calls_are_known(profile, view->error))
        return;
    g_autoptr(GPtrArray) callers = library_callers(profile);
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(struct call_site));
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct function *function = &profile->functions[i];
        struct call_site total = {
            .callee = i, .calls = function->calls, .library_time = function->self_time};
        if (callers->pdata[i] && (!view->function || function_matches(function, view->function)))
            g_array_append_val(totals, total);
    }
    g_array_sort(totals, compare_sites);
    heading(view->terminal, "Libraries and compiler helpers: %s function%s", NUMBER(totals->len),
            plural(totals->len));
    if (totals->len == 0 && !view->function) {
        paragraph(view->terminal, STYLE_DIM,
                  "Firmware counts only helpers, and at -Os only with the plugin's helpers=on.");
        return;
    }
    paragraph(view->terminal, STYLE_DIM, "%11s %15s", profile->has_time ? "time" : "", "calls");
    for (uint32_t i = 0; i < MIN(totals->len, view->top); i++) {
        const struct call_site *total = &g_array_index(totals, struct call_site, i);
        put(view->terminal, STYLE_FIGURE, "%11s %15s  ",
            total->library_time ? DURATION(total->library_time) : "", NUMBER(total->calls));
        put_name(view->terminal, STYLE_HEADING, profile->functions[total->callee].short_name, 0);
        end_line(view->terminal);
        show_callers(view, callers->pdata[total->callee], view->top, "");
    }
    if (totals->len > view->top)
        paragraph(view->terminal, STYLE_DIM, "%28s and %s more", "",
                  NUMBER(totals->len - view->top));
}
