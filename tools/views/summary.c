/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The default report. */
#include "config.h"

#include "views/view.h"

enum { SUMMARY_DEPTH = 4, SUMMARY_CALLS = 2 /* times the number of paths */ };

/* Less is a handful of samples, which would rank functions by chance. */
enum { SUMMARY_LEAST_TIME = 50 * 1000 * 1000 };

/* Less is mostly the C library. */
enum { SUMMARY_LEAST_RESIDENT = 8 << 20 };

static void show_overview(struct view *view)
{
    const struct heap *heap = &view->profile->heaps[view->heap];
    const uint64_t *metrics = heap->metrics;
    struct terminal *terminal = view->terminal;
    heading(terminal, "Heap %s", heap->name);
    put(terminal, STYLE_FIGURE, "%11s", BYTES(metrics[METRIC_PEAK_BYTES]));
    put(terminal, STYLE_PLAIN, "  at the peak");
    if (view->profile->has_clock && view->profile->run_count == 1 && heap->peak_time)
        put(terminal, STYLE_PLAIN, ", after %s", DURATION(heap->peak_time));
    end_line(terminal);
    put(terminal, STYLE_FIGURE, "%11s", BYTES(metrics[METRIC_BYTES_ALLOCATED]));
    put(terminal, STYLE_PLAIN, "  in %s allocation%s, %s freed, %s temporary",
        NUMBER(metrics[METRIC_ALLOCATIONS]), plural(metrics[METRIC_ALLOCATIONS]),
        NUMBER(metrics[METRIC_FREES]), NUMBER(metrics[METRIC_TEMPORARIES]));
    end_line(terminal);
    put(terminal, STYLE_FIGURE, "%11s", BYTES(metrics[METRIC_LIVE_BYTES]));
    put(terminal, STYLE_PLAIN, "  at the end, in %s block%s", NUMBER(metrics[METRIC_LIVE_BLOCKS]),
        plural(metrics[METRIC_LIVE_BLOCKS]));
    uint64_t leaked = metrics[METRIC_LEAKED_BYTES];
    if (view->profile->leaks_checked && view->heap == 0)
        put(terminal,
            leaked                      ? STYLE_BAD
            : *view->profile->selection ? STYLE_PLAIN
                                        : STYLE_GOOD,
            "; %s leaked", leaked ? BYTES(leaked) : "nothing");
    end_line(terminal);
    if (heap->tells_free_bytes) {
        put(terminal, STYLE_FIGURE, "%11s", BYTES(heap->least_free_bytes));
        put(terminal, STYLE_PLAIN, "  free when it was fullest, and %s at the end",
            BYTES(heap->free_bytes));
        end_line(terminal);
    }
    if (heap->inherited.bytes == 0)
        return;
    put(terminal, STYLE_FIGURE, "%11s", BYTES(heap->inherited.bytes));
    put(terminal, STYLE_PLAIN, "  inherited by fork and not counted above, of which %s freed",
        BYTES(heap->inherited.bytes_freed));
    end_line(terminal);
}

static void show_heap(struct view *view)
{
    const uint64_t *metrics = view->profile->heaps[view->heap].metrics;
    show_overview(view);
    if (metrics[METRIC_ALLOCATIONS] == 0)
        return;
    view->metric = METRIC_PEAK_BYTES;
    view_paths(view);
    if (metrics[METRIC_LIVE_BLOCKS] > 0)
        show_live_blocks(view);
    view->metric = METRIC_ALLOCATIONS;
    view_paths(view);
}

static void show_last_paths(struct view *view)
{
    enum { MOST_THREADS = 32 };
    const struct profile *profile = view->profile;
    uint32_t count = 0;
    for (uint32_t i = 0; i < profile->thread_count; i++) {
        const struct thread *thread = &profile->threads[i];
        if (thread->last_node == 0 || ++count > MAX(view->top, MOST_THREADS))
            continue;
        heading(view->terminal, "Last seen in %s %s", thread->kind, thread->name);
        if (thread->last_callee)
            paragraph(view->terminal, STYLE_DIM, "      in or after a call of %s, from",
                      profile->functions[thread->last_callee].short_name);
        show_frames(view, thread->last_node);
    }
    if (count > MAX(view->top, MOST_THREADS))
        paragraph(view->terminal, STYLE_DIM, "--top 0 shows all %s threads.", NUMBER(count));
}

void view_summary(struct view *view)
{
    const struct profile *profile = view->profile;
    struct terminal *terminal = view->terminal;
    put_name(terminal, STYLE_HEADING, *profile->command ? profile->command : profile->target, 24);
    put(terminal, STYLE_DIM, " (%s%s%s)", profile->state, profile->has_clock ? ", " : "",
        profile->has_clock ? DURATION(profile->duration) : "");
    end_line(terminal);
    if (*profile->selection)
        paragraph(terminal, STYLE_PLAIN, "Only what passes %s", profile->selection);
    view->groups_paths = true;
    if (view->depth == 0)
        view->depth = SUMMARY_DEPTH;
    if (profile_stops_short(profile))
        show_last_paths(view);
    if (profile->fault_count > 0)
        view_faults(view);
    for_each_heap(view, show_heap);
    if (profile->resident.peak_bytes >= SUMMARY_LEAST_RESIDENT && !*profile->selection)
        show_resident_briefly(view);

    uint32_t top = view->top;
    view->top = (uint32_t)MIN((uint64_t)top * SUMMARY_CALLS, UINT32_MAX);
    if (profile->has_calls)
        view_calls(view);
    if (profile->heaps[0].metrics[METRIC_TIME] >= SUMMARY_LEAST_TIME)
        view_time(view);
    view->top = 1;
    if (deepest_thread(profile)->stack_peak_bytes > 0)
        view_stack(view);
    view->top = top;
}
