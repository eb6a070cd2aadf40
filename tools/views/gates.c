/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/gates.h"

#include "failure.h"

enum { GUILTY_PATHS = 3 };

static const char stack_name[] = "stack_peak_bytes";

static uint64_t heap_metric(const struct profile *profile, const char *name, enum metric metric)
{
    uint32_t heap = profile ? profile_heap_named(profile, name) : PROFILE_NONE;
    return heap == PROFILE_NONE ? 0 : profile->heaps[heap].metrics[metric];
}

static bool heap_has_metric(const char *name, enum metric metric)
{
    return metric_is_of_any_heap(metric) || g_str_equal(name, SYSTEM_HEAP);
}

static uint64_t stack_peak(const struct profile *profile)
{
    return profile ? deepest_thread(profile)->stack_peak_bytes : 0;
}

/* The names of the heaps that either side used; "system" if there are none. */
static GPtrArray *used_heaps(const struct gate *gate)
{
    GPtrArray *names = g_ptr_array_new();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = gate->profiles[side];
        for (uint32_t i = 0; profile && i < profile->heap_count; i++) {
            const struct heap *heap = &profile->heaps[i];
            if (heap->metrics[METRIC_ALLOCATIONS] > 0 &&
                !g_ptr_array_find_with_equal_func(names, heap->name, g_str_equal, NULL))
                g_ptr_array_insert(names, i == 0 ? 0 : -1, (gpointer)heap->name);
        }
    }
    if (names->len == 0)
        g_ptr_array_add(names, (gpointer)SYSTEM_HEAP);
    return names;
}

/* Limits are on the system heap, unless only others were used or selected. */
static GPtrArray *limited_heaps(const struct gate *gate)
{
    GPtrArray *heaps = used_heaps(gate);
    if (g_str_equal(heaps->pdata[0], SYSTEM_HEAP))
        g_ptr_array_set_size(heaps, 1);
    return heaps;
}

static uint64_t distance(uint64_t old, uint64_t new)
{
    return MAX(old, new) - MIN(old, new);
}

static void put_change(struct terminal *terminal, uint64_t old, uint64_t new, enum unit unit)
{
    g_autofree char *text =
        g_strconcat(new > old ? "+" : "-", format_quantity(distance(old, new), unit).text, NULL);
    put(terminal,
        new == old  ? STYLE_DIM
        : new > old ? STYLE_BAD
                    : STYLE_GOOD,
        "%12s", new == old ? "no change" : text);
}

static void show_changed_paths(struct gate *gate, const GArray *changes, enum metric metric,
                               bool growth_only, uint32_t top)
{
    enum unit unit = metric_descriptions[metric].unit;
    g_autoptr(GArray) ranking = ranking_new();
    for (uint32_t i = 0; i < changes->len; i++) {
        const struct path_change *change = &g_array_index(changes, struct path_change, i);
        uint64_t old = change->metrics[SIDE_OLD][metric], new = change->metrics[SIDE_NEW][metric];
        if (new > old || !growth_only)
            ranking_add(ranking, i, distance(old, new));
    }
    if (!growth_only && ranking->len > 0)
        heading(gate->view.terminal, "Paths whose %s changed", metric_descriptions[metric].name);
    struct view views[SIDE_COUNT] = {gate->view, gate->view};
    uint32_t shown = ranking_sort(ranking, top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct path_change *change =
            &g_array_index(changes, struct path_change, RANKED(ranking, i).index);
        uint64_t old = change->metrics[SIDE_OLD][metric], new = change->metrics[SIDE_NEW][metric];
        put_change(gate->view.terminal, old, new, unit);
        put(gate->view.terminal, STYLE_PLAIN, "  %s to %s", format_quantity(old, unit).text,
            format_quantity(new, unit).text);
        enum side side = change->paths[SIDE_NEW] != PROFILE_NONE ? SIDE_NEW : SIDE_OLD;
        views[side].profile = gate->profiles[side];
        show_path(&views[side], change->paths[side]);
    }
    if (ranking->len > 0)
        show_remainder(&gate->view, ranking, shown, unit);
    view_clear(&views[SIDE_OLD]);
    view_clear(&views[SIDE_NEW]);
}

static void show_total(struct terminal *terminal, const char *name, uint64_t old, uint64_t new,
                       enum unit unit)
{
    put(terminal, STYLE_PLAIN, "  %-17s %12s %12s ", name, format_quantity(old, unit).text,
        format_quantity(new, unit).text);
    put_change(terminal, old, new, unit);
    if (old != new &&old != 0)
        put(terminal, STYLE_DIM, " %+.1f%%", 100 * ((double)new - (double)old) / (double)old);
    end_line(terminal);
}

static void show_heap_diff(struct gate *gate, const char *heap, bool with_stack)
{
    const struct profile *old = gate->profiles[SIDE_OLD], *new = gate->profiles[SIDE_NEW];
    struct terminal *terminal = gate->view.terminal;
    heading(terminal, "Heap %-14s %12s %12s", heap, "old", "new");
    /* Time differs from run to run, so it is compared only on request. */
    FOR_EACH_RANKED_METRIC (metric)
        if (metric != METRIC_TIME && heap_has_metric(heap, metric) &&
            metric_is_known(old, metric, NULL) && metric_is_known(new, metric, NULL))
            show_total(terminal, metric_descriptions[metric].name, heap_metric(old, heap, metric),
                       heap_metric(new, heap, metric), metric_descriptions[metric].unit);
    if (with_stack)
        show_total(terminal, stack_name, stack_peak(old), stack_peak(new), UNIT_BYTES);

    g_autoptr(GArray) changes = profile_diff(gate->profiles, heap);
    if (gate->view.metric != METRIC_COUNT) {
        show_changed_paths(gate, changes, gate->view.metric, false, gate->view.top);
        return;
    }
    show_changed_paths(gate, changes, METRIC_PEAK_BYTES, false, gate->view.top);
    show_changed_paths(gate, changes, METRIC_LIVE_BYTES, false, gate->view.top);
    show_changed_paths(gate, changes, METRIC_ALLOCATIONS, false, gate->view.top);
}

void gate_show_diff(struct gate *gate)
{
    g_autoptr(GPtrArray) heaps = used_heaps(gate);
    for (uint32_t i = 0; i < heaps->len; i++)
        show_heap_diff(gate, heaps->pdata[i], i == 0);
}

bool gate_can_judge(const struct gate *gate, GError **error)
{
    g_autoptr(GPtrArray) heaps = limited_heaps(gate);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = gate->profiles[side];
        /* An incomplete profile may lack anything, and fails in any case. */
        for (uint32_t i = 0; profile && profile->complete && i < gate->limits->len; i++) {
            const struct limit *limit = &g_array_index(gate->limits, struct limit, i);
            if (limit->on_stack && stack_peak(profile) == 0)
                return FAIL(error, "%s is not known: no stack peak was recorded", stack_name);
            if (!limit->on_stack && !metric_is_known(profile, limit->metric, error))
                return false;
            if (!limit->on_stack && !heap_has_metric(heaps->pdata[0], limit->metric))
                return FAIL(error, "%s is not known for the heap %s; --heap system leaves it out",
                            metric_descriptions[limit->metric].name, (const char *)heaps->pdata[0]);
        }
    }
    return true;
}

static bool is_within(const struct limit *limit, uint64_t old, uint64_t new)
{
    if (new <= old)
        return true;
    return limit->relative ? (long double)(new - old) * 100 <= (long double)old * limit->percent
                           : new - old <= limit->amount;
}

/* Exact figures too: rounded ones can look equal on either side of a limit. */
static void put_exactly(struct terminal *terminal, uint64_t value, enum unit unit)
{
    put(terminal, STYLE_PLAIN, "%s", format_quantity(value, unit).text);
    if (unit == UNIT_BYTES && value >= 1024)
        put(terminal, STYLE_DIM, " (%s)", NUMBER(value));
}

static void show_guilty(struct gate *gate, const struct limit *limit, const char *heap)
{
    struct view view = gate->view;
    view.profile = gate->profiles[SIDE_NEW];
    view.top = MIN(view.top, GUILTY_PATHS);
    if (limit->on_stack) {
        view.top = 1;
        view_stack(&view);
    } else if (gate->profiles[SIDE_OLD]) {
        g_autoptr(GArray) changes = profile_diff(gate->profiles, heap);
        show_changed_paths(gate, changes, limit->metric, true, view.top);
    } else {
        view.heap = profile_heap_named(view.profile, heap);
        view.metric = limit->metric;
        view_paths(&view);
    }
    view_clear(&view);
    end_line(view.terminal);
}

static bool judge(struct gate *gate, const struct limit *limit, const char *heap)
{
    struct terminal *terminal = gate->view.terminal;
    uint64_t values[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        values[side] = limit->on_stack ? stack_peak(gate->profiles[side])
                                       : heap_metric(gate->profiles[side], heap, limit->metric);
    uint64_t old = values[SIDE_OLD], new = values[SIDE_NEW];
    enum unit unit = limit->on_stack ? UNIT_BYTES : metric_descriptions[limit->metric].unit;
    bool within = is_within(limit, old, new);
    put(terminal, within ? STYLE_GOOD : STYLE_BAD, within ? "ok    " : "FAIL  ");
    put(terminal, STYLE_PLAIN, "%s",
        limit->on_stack ? stack_name : metric_descriptions[limit->metric].name);
    if (!limit->on_stack && !g_str_equal(heap, SYSTEM_HEAP))
        put(terminal, STYLE_PLAIN, " of heap %s", heap);
    put(terminal, STYLE_PLAIN,
        !gate->profiles[SIDE_OLD] ? " is "
        : new < old               ? " fell by "
                                  : " grew by ");
    put_exactly(terminal, distance(old, new), unit);
    if (limit->relative && old > 0)
        put(terminal, STYLE_PLAIN, ", %.2f%%", 100 * (double)distance(old, new) / (double)old);
    put(terminal, STYLE_PLAIN, "; the limit is ");
    if (limit->relative)
        put(terminal, STYLE_PLAIN, "%g%%", limit->percent);
    else
        put_exactly(terminal, limit->amount, unit);
    end_line(terminal);
    if (!within)
        show_guilty(gate, limit, heap);
    return within;
}

bool gate_passes(struct gate *gate)
{
    struct terminal *terminal = gate->view.terminal;
    if (terminal->has_output)
        end_line(terminal);
    g_autoptr(GPtrArray) heaps = limited_heaps(gate);
    bool passes = true;
    for (uint32_t i = 0; i < gate->limits->len; i++) {
        const struct limit *limit = &g_array_index(gate->limits, struct limit, i);
        for (uint32_t heap = 0; heap < (limit->on_stack ? 1 : heaps->len); heap++)
            passes &= judge(gate, limit, heaps->pdata[heap]);
    }
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (gate->profiles[side] && !gate->profiles[side]->complete) {
            paragraph(terminal, STYLE_BAD, "FAIL  the %scapture is incomplete",
                      !gate->profiles[SIDE_OLD] ? ""
                      : side == SIDE_OLD        ? "old "
                                                : "new ");
            passes = false;
        }
    }
    return passes;
}
