/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "views/gates.h"

#include "failure.h"
#include "model/groups.h"
#include "views/changes.h"

#include <memprof/capture.h>
#include <string.h>

enum { GUILTY_PATHS = 3 };

static uint64_t stack_peak(const struct profile *profile)
{
    return deepest_thread(profile)->stack_peak_bytes;
}

static const struct {
    const char *name;
    const char *pattern; /* of what the command line takes for it */
} subjects[] = {[ON_STACK] = {STACK_PEAK_NAME, "^stack(_peak(_bytes)?)?$"},
                [ON_RESIDENT_PEAK] = {RESIDENT_PEAK_NAME, "^resident([_.]peak(_bytes)?)?$"},
                [ON_RESIDENT_END] = {RESIDENT_END_NAME, "^resident[_.]end(_bytes)?$"}};

enum limit_subject limit_subject_named(const char *name)
{
    g_autofree char *plain = g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "-", '_');
    enum limit_subject subject = ON_RESIDENT_END;
    while (subject != ON_METRIC &&
           !g_regex_match_simple(subjects[subject].pattern, plain, G_REGEX_RAW, 0))
        subject--;
    return subject;
}

static uint64_t limited_value(const struct profile *profile, const struct limit *limit,
                              const char *heap)
{
    if (!profile || limit->subject == ON_METRIC)
        return heap_total(profile, heap, limit->metric);
    return limit->subject == ON_STACK           ? stack_peak(profile)
           : limit->subject == ON_RESIDENT_PEAK ? profile->resident.peak_bytes
                                                : profile->resident.latest.total_bytes;
}

static bool is_on_share_of_stack(const struct gate *gate, const struct limit *limit)
{
    return limit->subject == ON_STACK && limit->relative && !gate->profiles[SIDE_OLD];
}

/* Null if no stack that was used has a known size. */
static const struct thread *fullest_thread(const struct gate *gate)
{
    const struct profile *profile = gate->profiles[SIDE_NEW];
    const struct thread *fullest = NULL;
    for (const struct thread *thread = profile->threads;
         thread < profile->threads + profile->thread_count; thread++)
        if (thread->stack_size_bytes &&
            (!fullest || thread_stack_percent(thread) > thread_stack_percent(fullest)))
            fullest = thread;
    return fullest;
}

/* Limits are on the system heap, unless only others were selected, or only pools were used. */
static GPtrArray *limited_heaps(const struct gate *gate)
{
    GPtrArray *heaps = used_heaps(gate->profiles);
    const char *selection = gate->profiles[SIDE_NEW]->selection;
    guint mappings;
    if (!strstr(selection, "--heap ") &&
        g_ptr_array_find_with_equal_func(heaps, MEMPROF_MMAP_HEAP, g_str_equal, &mappings))
        g_ptr_array_remove_index(heaps, mappings);
    if (heaps->len == 0)
        g_ptr_array_add(heaps, (gpointer)SYSTEM_HEAP);
    if (g_str_equal(heaps->pdata[0], SYSTEM_HEAP))
        g_ptr_array_set_size(heaps, 1);
    return heaps;
}

static uint64_t distance(uint64_t old, uint64_t new)
{
    return MAX(old, new) - MIN(old, new);
}

bool gate_can_judge(const struct gate *gate, GError **error)
{
    g_autoptr(GPtrArray) heaps = limited_heaps(gate);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = gate->profiles[side];
        /* An incomplete profile may lack anything, and fails in any case. */
        for (uint32_t i = 0; profile && profile->complete && i < gate->limits->len; i++) {
            const struct limit *limit = &g_array_index(gate->limits, struct limit, i);
            if (limit->subject == ON_STACK && stack_peak(profile) == 0)
                return FAIL(error, "%s is not known: no stack peak was recorded", STACK_PEAK_NAME);
            if (is_on_share_of_stack(gate, limit) && !fullest_thread(gate))
                return FAIL(error, "no stack's size is known; give the limit in bytes");
            if (limit->subject >= ON_RESIDENT_PEAK && !resident_is_known(profile, error))
                return false;
            if (limit->subject == ON_METRIC && !metric_is_known(profile, limit->metric, error))
                return false;
            if (limit->subject == ON_METRIC && !heap_has_metric(heaps->pdata[0], limit->metric))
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
    view.groups_paths = true;
    view.top = MIN(view.top, GUILTY_PATHS);
    if (limit->subject == ON_STACK) {
        show_stack(&view, is_on_share_of_stack(gate, limit) ? fullest_thread(gate)
                                                            : deepest_thread(view.profile));
    } else if (limit->subject != ON_METRIC) {
        show_resident_briefly(&view);
    } else if (gate->profiles[SIDE_OLD]) {
        g_autoptr(Matching) matching = matching_new(gate->profiles[SIDE_OLD], view.profile);
        view.metric = limit->metric;
        show_growth(&view, matching, heap);
    } else {
        view.heap = profile_heap_named(view.profile, heap);
        view.metric = limit->metric;
        view_paths(&view);
    }
    view_clear(&view);
    end_line(view.terminal);
}

static bool judge_share_of_stack(struct gate *gate, const struct limit *limit)
{
    struct terminal *terminal = gate->view.terminal;
    const struct profile *profile = gate->profiles[SIDE_NEW];
    const struct thread *thread = fullest_thread(gate);
    if (!thread)
        return false;
    bool within = thread_stack_percent(thread) <= limit->percent;
    put(terminal, within ? STYLE_GOOD : STYLE_BAD, within ? "ok    " : "FAIL  ");
    put(terminal, STYLE_PLAIN, "the fullest stack, of %s, is %.2f%% used; the limit is %g%%",
        thread->name, thread_stack_percent(thread), limit->percent);
    end_line(terminal);
    if (!within)
        show_guilty(gate, limit, NULL);
    uint32_t unknown = 0;
    for (thread = profile->threads; thread < profile->threads + profile->thread_count; thread++)
        unknown += !thread->stack_size_bytes && thread->stack_peak_bytes > 0 &&
                   !g_str_equal(thread->kind, "interrupt");
    if (unknown > 0)
        paragraph(terminal, STYLE_DIM, "Not judged, as their size is not known: %s stack%s",
                  NUMBER(unknown), plural(unknown));
    return within;
}

static bool judge(struct gate *gate, const struct limit *limit, const char *heap)
{
    struct terminal *terminal = gate->view.terminal;
    if (is_on_share_of_stack(gate, limit))
        return judge_share_of_stack(gate, limit);
    uint64_t values[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++)
        values[side] = limited_value(gate->profiles[side], limit, heap);
    uint64_t old = values[SIDE_OLD], new = values[SIDE_NEW];
    enum unit unit =
        limit->subject != ON_METRIC ? UNIT_BYTES : metric_descriptions[limit->metric].unit;
    bool within = is_within(limit, old, new);
    put(terminal, within ? STYLE_GOOD : STYLE_BAD, within ? "ok    " : "FAIL  ");
    put(terminal, STYLE_PLAIN, "%s",
        limit->subject != ON_METRIC ? subjects[limit->subject].name
                                    : metric_descriptions[limit->metric].name);
    if (limit->subject == ON_METRIC && !g_str_equal(heap, SYSTEM_HEAP))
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
        for (uint32_t heap = 0; heap < (limit->subject != ON_METRIC ? 1 : heaps->len); heap++)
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
