/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The size histogram, the heap over time, and its markers. */
#include "config.h"

#include "failure.h"
#include "model/curve.h"
#include "views/view.h"

#include <string.h>

enum { CHART_WIDTH = 80, CHART_HEIGHT = 10, AXIS_WIDTH = 12, CURVE_POINTS = 16 * CHART_WIDTH };

static bool is_shown(const struct profile *profile, uint32_t heap)
{
    return heap == profile_main_heap(profile) ||
           profile->heaps[heap].metrics[METRIC_ALLOCATIONS] > 0;
}

/* False if they are not known. */
static bool show_sizes(struct view *view, const uint64_t *sizes)
{
    uint64_t total = 0, most = 0;
    unsigned first = PROFILE_SIZE_CLASSES, last = 0;
    for (unsigned i = 0; i < PROFILE_SIZE_CLASSES; i++) {
        total += sizes[i];
        most = MAX(most, sizes[i]);
        first = sizes[i] ? MIN(first, i) : first;
        last = sizes[i] ? i : last;
    }
    if (total == 0 && view->profile->heaps[view->heap].metrics[METRIC_ALLOCATIONS] > 0)
        return false;
    heap_heading(view, "Allocations by size: %s", NUMBER(total));
    for (unsigned i = first; i <= last; i++) {
        if (i <= 1)
            put(view->terminal, STYLE_PLAIN, "%10s%13s", BYTES(i), "");
        else
            put(view->terminal, STYLE_PLAIN, "%10s to %-9s", BYTES(size_class_min(i)),
                BYTES(size_class_max(i)));
        put_share(view, sizes[i], total, UNIT_COUNT);
        put_bar(view->terminal, (double)sizes[i] / (double)most, BAR_WIDTH);
        end_line(view->terminal);
    }
    return true;
}

void view_sizes(struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree uint64_t *sizes = heap_sizes(profile, view->error);
    bool knows_any = false;
    for (view->heap = 0; sizes && view->heap < profile->heap_count; view->heap++)
        if (is_shown(profile, view->heap))
            knows_any |= show_sizes(view, &sizes[(size_t)view->heap * PROFILE_SIZE_CLASSES]);
    view->heap = 0;
    if (sizes && !knows_any)
        (void)FAIL(view->error, "these blocks' sizes are not in the totals, so %s",
                   needs_events(profile));
}

static unsigned column_at(uint64_t time, uint64_t duration, unsigned width)
{
    return (unsigned)MIN((double)time / (double)duration * width, width - 1);
}

static void show_chart_row(struct view *view, const uint64_t *heights, unsigned width, uint64_t top,
                           unsigned row)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {" ", ".", ".", ".", ":", ":", ":", "#", "#"};
    const unsigned steps = G_N_ELEMENTS(blocks) - 1;
    bool labelled = row == CHART_HEIGHT - 1 || row == CHART_HEIGHT / 2 - 1;
    put(view->terminal, STYLE_DIM, "%*s |", AXIS_WIDTH - 2,
        labelled ? BYTES(row == CHART_HEIGHT - 1 ? top : top / 2) : "");
    g_autoptr(GString) line = g_string_new("");
    for (unsigned i = 0; i < width; i++) {
        double filled = ((double)heights[i] / (double)top * CHART_HEIGHT - row) * steps;
        filled = CLAMP(filled, row == 0 && heights[i] > 0, steps);
        g_string_append(line, (view->terminal->unicode ? blocks : plain)[(unsigned)filled]);
    }
    put(view->terminal, STYLE_FIGURE, "%s", g_strchomp(line->str));
    end_line(view->terminal);
}

static void show_time_axis(struct view *view, const struct profile *profile, uint64_t duration,
                           unsigned width)
{
    g_autofree char *axis = g_strnfill(width, '-');
    for (uint32_t i = 0; i < profile->marker_count; i++)
        axis[column_at(profile->markers[i].time, duration, width)] = '^';
    put(view->terminal, STYLE_DIM, "%*s +%s", AXIS_WIDTH - 2, "0", axis);
    end_line(view->terminal);
    g_autofree char *operations = g_strdup_printf("%s heap operations", NUMBER(duration));
    put(view->terminal, STYLE_DIM, "%*s%*s", AXIS_WIDTH + 1, "0", (int)width - 1,
        profile->has_clock ? DURATION(duration) : operations);
    end_line(view->terminal);
}

void show_chart(struct view *view, const struct profile *profile, const char *title,
                const struct timeline_point *points, uint32_t count)
{
    unsigned width = MIN(view->terminal->width, CHART_WIDTH) - AXIS_WIDTH;
    uint64_t duration = MAX(profile->duration, points[count - 1].time);
    duration = MAX(duration, 1);
    uint64_t heights[CHART_WIDTH] = {0}, top = 1;
    for (uint32_t i = 0; i < count; i++) {
        const struct timeline_point *point = &points[i];
        uint64_t end = i + 1 < count ? point[1].time : duration;
        for (unsigned column = column_at(point->time, duration, width);
             column <= column_at(MAX(end, point->time + 1) - 1, duration, width); column++)
            heights[column] = MAX(heights[column], point->highest_bytes);
        top = MAX(top, point->highest_bytes);
    }
    heading(view->terminal, "%s", title);
    for (unsigned row = CHART_HEIGHT; row-- > 0;)
        show_chart_row(view, heights, width, top, row);
    show_time_axis(view, profile, duration, width);
}

/* A heap whose timeline is not in the totals has it in the events. */
static void show_heap_charts(struct view *view, const struct profile *profile)
{
    g_autoptr(GPtrArray) curves = NULL;
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        const struct heap *heap = &profile->heaps[i];
        if (!is_shown(profile, i))
            continue;
        g_autofree char *title =
            i ? g_strdup_printf("Heap %s over time", heap->name) : g_strdup("The heap over time");
        if (profile->has_clock && heap->timeline_count > 0) {
            show_chart(view, profile, title, heap->timeline, heap->timeline_count);
        } else if (profile->has_events) {
            if (!curves &&
                !(curves = heap_curves(profile, 0, UINT64_MAX, CURVE_POINTS, view->error)))
                return;
            const GArray *curve = curves->pdata[i];
            show_chart(view, profile, title, (void *)curve->data, curve->len);
        }
    }
    if (profile->marker_count > 0)
        view_markers(view);
}

static void show_charts_by_operations(struct view *view)
{
    struct profile counted = *view->profile;
    g_autofree struct heap *heaps = counted.heaps =
        g_memdup2(counted.heaps, counted.heap_count * sizeof *heaps);
    g_autofree struct marker *markers = counted.markers =
        g_memdup2(counted.markers, counted.marker_count * sizeof *markers);
    if (count_operations_as_time(&counted, view->error))
        show_heap_charts(view, &counted);
}

void view_timeline(struct view *view)
{
    const struct profile *profile = view->profile;
    bool knows_any = false;
    for (uint32_t i = 0; i < profile->heap_count; i++)
        knows_any |= is_shown(profile, i) && profile->heaps[i].timeline_count > 0;
    if (!profile->has_clock && profile->has_events)
        show_charts_by_operations(view);
    else if (profile->has_events || (profile->has_clock && knows_any))
        show_heap_charts(view, profile);
    else if (profile->run_count > 1)
        (void)FAIL(view->error, "a merged capture has no timeline");
    else if (!profile->has_clock)
        (void)FAIL(view->error, "the port has no clock, so %s", needs_events(profile));
    else
        (void)FAIL(view->error, "these blocks have no timeline in the totals, so %s",
                   needs_events(profile));
}

void view_markers(struct view *view)
{
    const struct profile *profile = view->profile;
    heading(view->terminal, "Markers: %s", NUMBER(profile->marker_count));
    uint32_t shown = MIN(profile->marker_count, view->top);
    for (uint32_t i = 0; i < shown; i++) {
        const struct marker *marker = &profile->markers[i];
        put(view->terminal, STYLE_DIM, "  #%-4u", i + 1);
        put(view->terminal, STYLE_FIGURE, "%10s %11s  ",
            profile->has_clock ? DURATION(marker->time) : "", BYTES(marker->live_bytes));
        put(view->terminal, STYLE_PLAIN, "%-8s  %s", marker_kind_names[marker->kind], marker->name);
        end_line(view->terminal);
    }
    if (shown < profile->marker_count)
        paragraph(view->terminal, STYLE_DIM, "  %s more", NUMBER(profile->marker_count - shown));
}
