/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "model/curve.h"

#include "model/events.h"

struct plotter {
    const struct profile *profile;
    GPtrArray *curves;
    uint64_t from, until, step, operations;
};

/* Before the range begins, the first point just follows the heap. */
static void plot(const struct plotter *plotter, GArray *curve, struct timeline_point point)
{
    struct timeline_point *last = &g_array_index(curve, struct timeline_point, curve->len - 1);
    if (point.time < plotter->from) {
        last->highest_bytes = last->last_bytes = point.last_bytes;
    } else if (point.time - last->time < plotter->step) {
        last->highest_bytes = MAX(last->highest_bytes, point.highest_bytes);
        last->last_bytes = point.last_bytes;
    } else {
        g_array_append_val(curve, point);
    }
}

static bool plot_event(const struct event *event, void *data)
{
    struct plotter *plotter = data;
    if (!changes_heap(event))
        return true;
    uint64_t time = plotter->profile->has_clock ? event->time : ++plotter->operations;
    if (time > plotter->until)
        return false;
    GArray *curve = plotter->curves->pdata[plotter->profile->paths[event->block.path].heap];
    uint64_t bytes =
        g_array_index(curve, struct timeline_point, curve->len - 1).last_bytes + heap_change(event);
    plot(plotter, curve, (struct timeline_point){time, bytes, bytes});
    return true;
}

GPtrArray *heap_curves(const struct profile *profile, uint64_t from, uint64_t until,
                       uint32_t resolution, GError **error)
{
    g_autoptr(GPtrArray) curves = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < profile->heap_count; i++) {
        GArray *curve = g_array_new(FALSE, FALSE, sizeof(struct timeline_point));
        if (profile->has_events || profile->heaps[i].timeline_count > 0)
            g_array_append_val(curve, ((struct timeline_point){from, 0, 0}));
        g_ptr_array_add(curves, curve);
    }
    uint64_t end = MAX(from, MIN(until, profile->duration));
    struct plotter plotter = {profile, curves, from, until, (end - from) / resolution + 1, 0};
    if (profile->has_events)
        return profile_replay(profile, plot_event, &plotter, error) ? g_steal_pointer(&curves)
                                                                    : NULL;
    for (uint32_t index = 0; index < profile->heap_count; index++) {
        const struct heap *heap = &profile->heaps[index];
        for (uint32_t i = 0; i < heap->timeline_count && heap->timeline[i].time <= until; i++)
            plot(&plotter, curves->pdata[index], heap->timeline[i]);
    }
    return g_steal_pointer(&curves);
}

struct sizer {
    const struct profile *profile;
    uint64_t *sizes;
};

static bool count_size(const struct event *event, void *data)
{
    const struct sizer *sizer = data;
    if (event->kind == EVENT_ALLOCATE)
        sizer->sizes[(size_t)sizer->profile->paths[event->block.path].heap * PROFILE_SIZE_CLASSES +
                     size_class_of(event->block.size)]++;
    return true;
}

uint64_t *heap_sizes(const struct profile *profile, GError **error)
{
    static const uint64_t none[PROFILE_SIZE_CLASSES];
    g_autofree uint64_t *sizes = g_malloc0_n(profile->heap_count, sizeof none);
    for (uint32_t i = 0; i < profile->heap_count && profile->has_events; i++)
        if (profile->heaps[i].metrics[METRIC_ALLOCATIONS] > 0 &&
            memcmp(profile->heaps[i].sizes, none, sizeof none) == 0)
            return profile_replay(profile, count_size, &(struct sizer){profile, sizes}, error)
                       ? g_steal_pointer(&sizes)
                       : NULL;
    for (uint32_t i = 0; i < profile->heap_count; i++)
        memcpy(&sizes[(size_t)i * PROFILE_SIZE_CLASSES], profile->heaps[i].sizes, sizeof none);
    return g_steal_pointer(&sizes);
}

struct counter {
    struct profile *profile;
    uint64_t *live_bytes; /* by heap */
};

static bool count_operation(const struct event *event, void *data)
{
    const struct counter *counter = data;
    struct profile *profile = counter->profile;
    if (event->kind == EVENT_MARKER)
        profile->markers[event->marker].time = profile->duration;
    if (!changes_heap(event))
        return true;
    profile->duration++;
    uint32_t index = profile->paths[event->block.path].heap;
    struct heap *heap = &profile->heaps[index];
    counter->live_bytes[index] += heap_change(event);
    if (heap->peak_time == 0 && counter->live_bytes[index] >= heap->metrics[METRIC_PEAK_BYTES])
        heap->peak_time = profile->duration;
    return true;
}

bool count_operations_as_time(struct profile *framed, GError **error)
{
    g_autofree uint64_t *live_bytes = g_new0(uint64_t, framed->heap_count);
    framed->duration = 0;
    for (uint32_t i = 0; i < framed->heap_count; i++)
        framed->heaps[i].peak_time = 0;
    return !framed->has_events ||
           profile_replay(framed, count_operation, &(struct counter){framed, live_bytes}, error);
}

uint64_t curve_step(const struct profile *profile, uint64_t length, uint32_t resolution)
{
    /* A coarse point lasts until the next. */
    return profile->has_events ? length / resolution + 1 : profile->duration;
}
