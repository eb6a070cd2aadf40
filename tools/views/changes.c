/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/changes.h"

#include "model/inlining.h"

#define CHANGE(changes, index) (&g_array_index(changes, struct change, index))

static void put_difference(struct terminal *terminal, const struct change *change)
{
    uint64_t old = change->values[SIDE_OLD], new = change->values[SIDE_NEW];
    g_autofree char *text = g_strconcat(
        new > old ? "+" : "-", format_quantity(change_size(change), change->unit).text, NULL);
    enum style style = new > old ? STYLE_BAD : STYLE_GOOD;
    put(terminal, new == old ? STYLE_DIM : style, "%12s", new == old ? "no change" : text);
}

static void put_change(struct terminal *terminal, const struct change *change)
{
    put_difference(terminal, change);
    put(terminal, STYLE_PLAIN, "  %s to %s",
        format_quantity(change->values[SIDE_OLD], change->unit).text,
        format_quantity(change->values[SIDE_NEW], change->unit).text);
}

/* Sorted. */
static GArray *rank_changes(const GArray *changes, bool growth_only)
{
    GArray *ranking = ranking_new();
    for (uint32_t i = 0; i < changes->len; i++)
        if (!growth_only ||
            CHANGE(changes, i)->values[SIDE_NEW] > CHANGE(changes, i)->values[SIDE_OLD])
            ranking_add(ranking, i, change_size(CHANGE(changes, i)));
    ranking_sort(ranking, 0);
    return ranking;
}

static void change_heading(struct view *view, const char *noun, const char *what, const char *heap)
{
    bool is_named = heap && !g_str_equal(heap, SYSTEM_HEAP);
    heading(view->terminal, "%c%ss whose %s changed%s%s", g_ascii_toupper(*noun), noun + 1, what,
            is_named ? ", in heap " : "", is_named ? heap : "");
}

/* By site: its paths on the side that stands for it, ranked by how much they changed. */
static GPtrArray *paths_by_site(const struct matching *matching, const GArray *paths,
                                const GArray *sites)
{
    GPtrArray *members = rankings_new(sites->len);
    for (uint32_t i = 0; i < paths->len; i++) {
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            uint32_t path = CHANGE(paths, i)->items[side];
            uint32_t site = path == PROFILE_NONE ? PROFILE_NONE : matching->sides[side].sites[path];
            if (site != PROFILE_NONE && change_side(CHANGE(sites, site)) == side)
                ranking_add(ranking_at(members, site), path, change_size(CHANGE(paths, i)));
        }
    }
    return members;
}

enum rows { PATHS, SITES, SITES_IF_MANY };
enum purpose { LIST, LIST_IF_ANY, BLAME /* only growth, and no heading */ };

static void show_changes(struct view *view, const struct matching *matching, const char *heap,
                         enum rows rows, enum purpose purpose)
{
    g_autoptr(GArray) paths = diff_paths(matching, heap, view->metric);
    g_autoptr(GArray) ranking = rank_changes(paths, purpose == BLAME);
    view->groups_paths = rows == SITES_IF_MANY;
    bool by_site = rows == SITES || has_many_paths(view, ranking);
    g_autoptr(GArray) changes =
        by_site ? diff_sites(matching, heap, view->metric) : g_array_ref(paths);
    g_autoptr(GArray) order = rank_changes(changes, purpose == BLAME);
    if (ranking->len == 0 && purpose != LIST)
        return;
    if (purpose != BLAME)
        change_heading(view, by_site ? "line" : "path", metric_descriptions[view->metric].name,
                       heap);

    g_autoptr(GPtrArray) sites = by_site ? paths_by_site(matching, paths, changes) : NULL;
    struct view views[SIDE_COUNT] = {*view, *view};
    uint32_t shown =
        by_site && rows != SITES ? sites_to_show(view, order) : MIN(order->len, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct change *change = CHANGE(changes, RANKED(order, i).index);
        enum side side = change_side(change);
        views[side].profile = matching->sides[side].profile;
        put_change(view->terminal, change);
        if (!by_site) {
            show_path(&views[side], change->items[side]);
            continue;
        }
        GArray *members = ranking_at(sites, RANKED(order, i).index);
        if (members->len == 0)
            ranking_add(members, change->items[side], 1);
        put(view->terminal, STYLE_PLAIN, "  ");
        show_site(&views[side], members);
    }
    show_remainder(view, order, shown, metric_descriptions[view->metric].unit);
    view_clear(&views[SIDE_OLD]);
    view_clear(&views[SIDE_NEW]);
}

void show_growth(struct view *view, const struct matching *matching, const char *heap)
{
    show_changes(view, matching, heap, SITES_IF_MANY, BLAME);
}

/* Takes CHANGES. */
static void show_named(struct view *view, GArray *changes, enum unit unit)
{
    g_autoptr(GArray) ranking = rank_changes(changes, false);
    uint32_t shown = MIN(ranking->len, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct change *change = CHANGE(changes, RANKED(ranking, i).index);
        put_change(view->terminal, change);
        put(view->terminal, STYLE_PLAIN, "  ");
        put_name(view->terminal, STYLE_PLAIN, change->name, 0);
        end_line(view->terminal);
    }
    show_remainder(view, ranking, shown, unit);
    g_array_unref(changes);
}

#define DIFF_VIEW(name)                                                                            \
    static void name(struct view *view, const struct matching *matching,                           \
                     G_GNUC_UNUSED const char *heap, G_GNUC_UNUSED const struct diff_view *entry)

static void show_total(struct terminal *terminal, const struct change *total, int name_width)
{
    uint64_t old = total->values[SIDE_OLD], new = total->values[SIDE_NEW];
    put(terminal, STYLE_PLAIN, "  %-*s %12s %12s ", name_width, total->name,
        format_quantity(old, total->unit).text, format_quantity(new, total->unit).text);
    put_difference(terminal, total);
    if (old != 0 && change_size(total) != 0)
        put(terminal, STYLE_DIM, " %+.1f%%", 100 * ((double)new - (double)old) / (double)old);
    end_line(terminal);
}

static void show_totals(struct terminal *terminal, const struct matching *matching,
                        const char *heap)
{
    g_autoptr(GPtrArray) heaps = used_heaps((const struct profile *[]){
        matching->sides[SIDE_OLD].profile, matching->sides[SIDE_NEW].profile});
    g_autoptr(GArray) totals = diff_totals(matching, heap, g_str_equal(heap, heaps->pdata[0]));
    heading(terminal, "Heap %-14s %12s %12s", heap, "old", "new");
    for (uint32_t i = 0; i < totals->len; i++)
        show_total(terminal, CHANGE(totals, i), sizeof STACK_PEAK_NAME);
}

static void show_resident_parts(struct terminal *terminal, const char *name, struct change total,
                                const struct census *old, const struct census *new)
{
    enum { WIDTH = 23 };
    total.name = name;
    show_total(terminal, &total, WIDTH);
    for (size_t part = 0; part < MEMPROF_PART_COUNT; part++) {
        g_autofree char *title = g_strconcat("  ", resident_parts[part].title, NULL);
        show_total(
            terminal,
            &(struct change){{old->parts[part], new->parts[part]}, .name = title, UNIT_BYTES},
            WIDTH);
    }
}

static struct change resident_change(const struct matching *matching, bool at_peak)
{
    struct change change = {.unit = UNIT_BYTES};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct resident *resident = &matching->sides[side].profile->resident;
        change.values[side] = at_peak ? resident->peak_bytes : resident->latest.total_bytes;
    }
    return change;
}

DIFF_VIEW(show_resident)
{
    const struct profile *old = matching->sides[SIDE_OLD].profile,
                         *new = matching->sides[SIDE_NEW].profile;
    if (!resident_is_known(old, view->error) || !resident_is_known(new, view->error))
        return;
    heading(view->terminal, "%-25s %12s %12s", "Resident memory", "old", "new");
    show_resident_parts(view->terminal, RESIDENT_PEAK_NAME, resident_change(matching, true),
                        &old->resident.at_peak, &new->resident.at_peak);
    show_resident_parts(view->terminal, RESIDENT_END_NAME, resident_change(matching, false),
                        &old->resident.latest, &new->resident.latest);
}

/* It differs a little between any two runs. */
static bool has_resident_changed(const struct matching *matching)
{
    enum { LEAST_CHANGE = 1 << 20, LEAST_SHARE = 20 };
    bool has_changed = false;
    for (int at_peak = 0; at_peak <= 1; at_peak++) {
        struct change change = resident_change(matching, at_peak);
        uint64_t smaller = MIN(change.values[SIDE_OLD], change.values[SIDE_NEW]);
        has_changed |= smaller > 0 && change_size(&change) > LEAST_CHANGE + smaller / LEAST_SHARE;
    }
    return has_changed;
}

DIFF_VIEW(show_summary)
{
    static const enum metric usual[] = {METRIC_PEAK_BYTES, METRIC_LIVE_BYTES, METRIC_ALLOCATIONS};
    show_totals(view->terminal, matching, heap);
    struct view list = *view;
    for (size_t i = 0; i < (view->metric == METRIC_COUNT ? G_N_ELEMENTS(usual) : 1); i++) {
        list.metric = view->metric == METRIC_COUNT ? usual[i] : view->metric;
        show_changes(&list, matching, heap, SITES_IF_MANY, LIST_IF_ANY);
    }
}

DIFF_VIEW(show_changed_paths)
{
    show_changes(view, matching, heap, PATHS, LIST);
}

DIFF_VIEW(show_lines)
{
    show_changes(view, matching, heap, SITES, LIST);
}

DIFF_VIEW(show_groups)
{
    change_heading(view, grouping_nouns[entry->grouping], metric_descriptions[view->metric].name,
                   heap);
    show_named(view, diff_groups(matching, heap, view->metric, entry->grouping),
               metric_descriptions[view->metric].unit);
}

DIFF_VIEW(show_functions)
{
    const struct profile *old = matching->sides[SIDE_OLD].profile,
                         *new = matching->sides[SIDE_NEW].profile;
    g_autofree uint64_t *before =
        profile_function_sums(old, profile_heap_named(old, heap), view->metric, true);
    g_autofree uint64_t *after =
        profile_function_sums(new, profile_heap_named(new, heap), view->metric, true);
    enum unit unit = metric_descriptions[view->metric].unit;
    change_heading(view, "function", metric_descriptions[view->metric].name, heap);
    show_named(view, diff_functions(matching, (uint64_t *[]){before, after}, unit), unit);
}

DIFF_VIEW(show_times)
{
    const struct profile *old = matching->sides[SIDE_OLD].profile,
                         *new = matching->sides[SIDE_NEW].profile;
    if (!metric_is_known(old, METRIC_TIME, view->error) ||
        !metric_is_known(new, METRIC_TIME, view->error))
        return;
    g_autofree uint64_t *before = profile_code_times(old), *after = profile_code_times(new);
    change_heading(view, "function", "own time", NULL);
    show_named(view, diff_functions(matching, (uint64_t *[]){before, after}, UNIT_NANOSECONDS),
               UNIT_NANOSECONDS);
}

static uint64_t *calls_by_function(const struct profile *profile)
{
    uint64_t *calls = g_new(uint64_t, profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++)
        calls[i] = profile->functions[i].calls;
    return calls;
}

DIFF_VIEW(show_calls)
{
    const struct profile *old = matching->sides[SIDE_OLD].profile,
                         *new = matching->sides[SIDE_NEW].profile;
    if (!calls_are_known(old, view->error) || !calls_are_known(new, view->error))
        return;
    g_autofree uint64_t *before = calls_by_function(old), *after = calls_by_function(new);
    change_heading(view, "function", "calls", NULL);
    show_named(view, diff_functions(matching, (uint64_t *[]){before, after}, UNIT_COUNT),
               UNIT_COUNT);
}

DIFF_VIEW(show_stacks)
{
    change_heading(view, "thread", STACK_PEAK_NAME, NULL);
    show_named(view, diff_stacks(matching), UNIT_BYTES);
}

const struct diff_view diff_views[] = {
    {"summary", show_summary, METRIC_COUNT, .is_per_heap = true},
    {"paths", show_changed_paths, METRIC_PEAK_BYTES, .is_per_heap = true},
    {"leaks", show_changed_paths, METRIC_LEAKED_BYTES, .is_per_heap = true},
    {"lines", show_lines, METRIC_PEAK_BYTES, .is_per_heap = true},
    {"functions", show_functions, METRIC_PEAK_BYTES, .is_per_heap = true},
    {"files", show_groups, METRIC_PEAK_BYTES, true, BY_FILE},
    {"modules", show_groups, METRIC_PEAK_BYTES, true, BY_MODULE},
    {"types", show_groups, METRIC_PEAK_BYTES, true, BY_TYPE},
    {"tags", show_groups, METRIC_PEAK_BYTES, true, BY_TAG},
    {"calls", show_calls, .metric = METRIC_COUNT},
    {"time", show_times, .metric = METRIC_COUNT},
    {"stack", show_stacks, .metric = METRIC_COUNT},
    {"resident", show_resident, .metric = METRIC_COUNT},
    {0}};

bool diff_view_show(const struct diff_view *entry, struct view settings,
                    const struct matching *matching, GError **error)
{
    const struct profile *profiles[] = {matching->sides[SIDE_OLD].profile,
                                        matching->sides[SIDE_NEW].profile};
    settings.metric = settings.metric == METRIC_COUNT ? entry->metric : settings.metric;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (settings.metric != METRIC_COUNT &&
            !metric_is_known(profiles[side], settings.metric, error))
            return false;
    GError *failure = NULL;
    settings.error = &failure;
    g_autoptr(GPtrArray) heaps = used_heaps(profiles);
    for (uint32_t i = 0; i < (entry->is_per_heap ? heaps->len : 1); i++)
        if (entry->metric == METRIC_COUNT || heap_has_metric(heaps->pdata[i], settings.metric))
            entry->show(&settings, matching, heaps->pdata[i], entry);
    if (entry == diff_views && settings.metric == METRIC_COUNT && !*profiles[SIDE_NEW]->selection &&
        has_resident_changed(matching))
        show_resident(&settings, matching, NULL, entry);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
