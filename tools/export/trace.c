/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Trace Event JSON: threads, a counter for each heap, markers and, if they were timed, calls. */
#include "config.h"

#include "export/export.h"
#include "failure.h"
#include "json-writer.h"
#include "model/curve.h"
#include "model/spans.h"
#include "units.h"

enum {
    MAX_COUNTER_POINTS = 100000,
    COUNTER_POINT_BYTES = 240, /* two events, less their names */
    COUNTER_SHARE = 4,         /* counters get at most one part in this many */
    CLOSING_BYTES = 64
};

struct trace {
    const struct export_job *job;
    FILE *stream;
    struct json json; /* without a stream: an event is measured before it is written */
    uint64_t bytes_left, events_left_out;
    bool has_events;
};

static void write_microseconds(struct trace *trace, const char *key, uint64_t nanoseconds)
{
    json_decimal(&trace->json, key, nanoseconds, 3);
}

static void write_pending(struct trace *trace)
{
    GString *text = trace->json.pending;
    trace->bytes_left -= fwrite(text->str, 1, text->len, trace->stream);
    g_string_truncate(text, 0);
}

static void drop_pending(struct trace *trace)
{
    g_string_truncate(trace->json.pending, 0);
    trace->json.follows_value = trace->has_events;
}

/* Fibers and tasks may share a system id, so each thread goes by its place in the profile. */
static void begin_event(struct trace *trace, const char *phase, const char *name, uint32_t thread,
                        uint64_t time)
{
    struct json *json = &trace->json;
    json_open(json, NULL, '{');
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_number(json, "pid", MAX(trace->job->profile->process, 1));
    json_number(json, "tid", thread + 1);
    write_microseconds(trace, "ts", time);
}

static void end_event(struct trace *trace)
{
    json_close(&trace->json, '}');
    if (trace->json.pending->len > trace->bytes_left) {
        trace->events_left_out++;
        drop_pending(trace);
    } else {
        trace->has_events = true;
        write_pending(trace);
    }
}

static void end_event_with(struct trace *trace, const char *argument, uint64_t value)
{
    json_open(&trace->json, "args", '{');
    json_number(&trace->json, argument, value);
    json_close(&trace->json, '}');
    end_event(trace);
}

static void write_name(struct trace *trace, const char *kind, uint32_t thread, const char *name)
{
    begin_event(trace, "M", kind, thread, 0);
    json_open(&trace->json, "args", '{');
    json_text(&trace->json, "name", name);
    json_close(&trace->json, '}');
    end_event(trace);
}

static void write_count(struct trace *trace, const char *name, uint64_t time, uint64_t bytes)
{
    begin_event(trace, "C", name, 0, time);
    end_event_with(trace, "bytes", bytes);
}

/* A point stands for a stretch of time: first its highest value, then the one it ends with. */
static void write_counter(struct trace *trace, const char *heap, const GArray *curve,
                          uint64_t longest_stretch)
{
    g_autofree char *name = g_strconcat(heap, " heap", NULL);
    const struct timeline_point *points = (void *)curve->data;
    for (uint32_t i = 0; i < curve->len; i++) {
        uint64_t end = i + 1 < curve->len ? points[i + 1].time : trace->job->until;
        write_count(trace, name, points[i].time, points[i].highest_bytes);
        if (points[i].last_bytes != points[i].highest_bytes)
            write_count(trace, name,
                        points[i].time + MIN((end - points[i].time) / 2, longest_stretch),
                        points[i].last_bytes);
    }
}

static bool write_counters(struct trace *trace, GError **error)
{
    const struct export_job *job = trace->job;
    const struct profile *profile = job->profile;
    uint64_t room = job->size_limit / COUNTER_SHARE / COUNTER_POINT_BYTES / profile->heap_count;
    uint32_t resolution = (uint32_t)CLAMP(room, 1, MAX_COUNTER_POINTS);
    g_autoptr(GPtrArray) curves = heap_curves(profile, job->from, job->until, resolution, error);
    uint64_t length = MAX(MIN(job->until, profile->duration), job->from) - job->from;
    for (uint32_t i = 0; curves && i < profile->heap_count; i++)
        if (profile->heaps[i].metrics[METRIC_ALLOCATIONS] > 0)
            write_counter(trace, profile->heaps[i].name, curves->pdata[i],
                          curve_step(profile, length, resolution));
    return curves != NULL;
}

static void write_markers(struct trace *trace)
{
    const struct export_job *job = trace->job;
    for (uint32_t i = 0; i < job->profile->marker_count; i++) {
        const struct marker *marker = &job->profile->markers[i];
        if (marker->time < job->from || marker->time > job->until)
            continue;
        begin_event(trace, "I", marker->name, marker->thread, marker->time);
        json_text(&trace->json, "s", "t");
        json_text(&trace->json, "cat", marker_kind_names[marker->kind]);
        end_event_with(trace, "live_bytes", marker->live_bytes);
    }
}

/* When not all calls fit, the shortest go. A caller is never shorter than its callee, so what
   is left is still a tree. One pass finds the length at which the room runs out. */
enum { LENGTH_STEP_BITS = 4, LENGTH_CLASSES = 64 << LENGTH_STEP_BITS };

struct call_writer {
    struct trace *trace;
    size_t *most_bytes; /* that a call's event takes, by function and then for a switch */
    uint64_t *room;     /* by class of length: the bytes that it needs, and then that it gets */
    /* Spans come callee first, but of two slices at one time a viewer takes the first for the
       caller. So a span that starts with its caller waits here until that has been written. */
    GArray *waiting;
};

static uint64_t *room_for(const struct call_writer *writer, const struct span *span)
{
    return &writer->room[time_class(span->end - span->start, LENGTH_STEP_BITS)];
}

/* Returns false if none of it is in the range. One that only touches the range would be taken for
   a part of its neighbour. */
static bool cut_to_range(const struct export_job *job, struct span *span)
{
    bool takes_time = span->start < span->end;
    span->start = MAX(span->start, job->from);
    span->caller_start = MAX(span->caller_start, job->from);
    span->end = MIN(span->end, job->until);
    return takes_time ? span->start < span->end : span->start == span->end;
}

static size_t most_bytes(const struct call_writer *writer, const struct span *span)
{
    return writer->most_bytes[MIN(span->function, writer->trace->job->profile->function_count)];
}

static void begin_call(struct trace *trace, const struct span *span)
{
    const struct profile *profile = trace->job->profile;
    begin_event(trace, "X",
                span->function < profile->function_count
                    ? profile->functions[span->function].short_name
                    : "(switched out)",
                span->thread, span->start);
    write_microseconds(trace, "dur", span->end - span->start);
}

static size_t measure_longest_event(struct trace *trace, uint32_t function)
{
    const struct profile *profile = trace->job->profile;
    begin_call(trace, &(struct span){profile->duration, 2 * profile->duration,
                                     .thread = profile->thread_count, .function = function});
    json_close(&trace->json, '}');
    size_t bytes = trace->json.pending->len;
    drop_pending(trace);
    return bytes;
}

static bool measure_call(const struct span *whole, void *data)
{
    const struct call_writer *writer = data;
    struct span span = *whole;
    if (cut_to_range(writer->trace->job, &span))
        *room_for(writer, &span) += most_bytes(writer, &span);
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

static void write_waiting(const struct call_writer *writer, guint first)
{
    GArray *waiting = writer->waiting;
    if (first == waiting->len)
        return;
    qsort(&g_array_index(waiting, struct span, first), waiting->len - first, sizeof(struct span),
          compare_entries);
    for (guint i = first; i < waiting->len; i++) {
        begin_call(writer->trace, &g_array_index(waiting, struct span, i));
        end_event(writer->trace);
    }
    g_array_set_size(waiting, first);
}

static bool write_call(const struct span *whole, void *data)
{
    const struct call_writer *writer = data;
    struct span span = *whole;
    if (!cut_to_range(writer->trace->job, &span))
        return true;
    uint64_t *room = room_for(writer, &span);
    if (*room < most_bytes(writer, &span)) {
        writer->trace->events_left_out++;
        return true;
    }
    *room -= most_bytes(writer, &span);
    g_array_append_val(writer->waiting, span);
    if (span.start == span.caller_start)
        return true;
    const struct span *waiting = (void *)writer->waiting->data;
    guint first = writer->waiting->len;
    while (first > 0 && waiting[first - 1].thread == span.thread &&
           waiting[first - 1].start == span.start)
        first--;
    write_waiting(writer, first);
    return !ferror(writer->trace->stream);
}

static bool write_calls(struct trace *trace, GError **error)
{
    const struct profile *profile = trace->job->profile;
    g_autofree size_t *event_bytes = g_new(size_t, profile->function_count + 1);
    for (uint32_t i = 0; i <= profile->function_count; i++)
        event_bytes[i] = measure_longest_event(trace, i);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(struct span));
    uint64_t room[LENGTH_CLASSES] = {0}, left = trace->bytes_left;
    struct call_writer writer = {trace, event_bytes, room, waiting};
    if (!profile_spans(profile, measure_call, &writer, error))
        return false;
    for (unsigned i = LENGTH_CLASSES; i-- > 0;) {
        room[i] = MIN(room[i], left);
        left -= room[i];
    }
    if (!profile_spans(profile, write_call, &writer, error))
        return false;
    write_waiting(&writer, 0);
    return true;
}

static bool write_events(struct trace *trace, GError **error)
{
    const struct profile *profile = trace->job->profile;
    json_open(&trace->json, NULL, '{');
    json_open(&trace->json, "otherData", '{');
    json_flag(&trace->json, "complete", profile->complete);
    json_close(&trace->json, '}');
    json_open(&trace->json, "traceEvents", '[');
    write_pending(trace);
    write_name(trace, "process_name", 0, profile->command);
    if (!write_counters(trace, error))
        return false;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        write_name(trace, "thread_name", i, profile->threads[i].name);
    write_markers(trace);
    if (profile->has_spans && !write_calls(trace, error))
        return false;
    json_close(&trace->json, ']');
    json_close(&trace->json, '}');
    write_pending(trace);
    fputc('\n', trace->stream);
    return true;
}

bool export_trace(FILE *stream, const struct export_job *job, GError **error)
{
    if (job->profile->run_count > 1)
        return FAIL(error, "a merged capture has no timeline; export one of its runs");
    struct trace trace = {job, stream, json_start(NULL, (struct json_style){.line_depth = 2}),
                          .bytes_left = job->size_limit - CLOSING_BYTES};
    bool written = write_events(&trace, error);
    json_finish(&trace.json);
    if (!written)
        return false;
    if (trace.events_left_out > 0)
        export_note("the %s shortest events did not fit in %s; raise --size-limit or narrow --from "
                    "and --until",
                    NUMBER(trace.events_left_out), BYTES(job->size_limit));
    return true;
}
