/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Trace Event JSON: threads, a counter for each heap, markers and, if they were timed, calls. */
#include "config.h"

#include "export/curve.h"
#include "export/export.h"
#include "failure.h"
#include "model/spans.h"
#include "units.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_COUNTER_POINTS = 100000,
    COUNTER_POINT_BYTES = 240, /* two events, less their names */
    COUNTER_SHARE = 4,         /* counters get at most one part in this many */
    CLOSING_BYTES = 64
};

struct trace {
    const struct export_job *job;
    FILE *stream;
    GString *event;
    uint64_t bytes_left, events_left_out;
    bool has_events;
};

static void append_microseconds(GString *text, const char *key, uint64_t nanoseconds)
{
    g_string_append_printf(text, ",\"%s\":%" PRIu64 ".%03u", key, nanoseconds / 1000,
                           (unsigned)(nanoseconds % 1000));
}

/* Fibers and tasks may share a system id, so each thread goes by its place in the profile. */
static void begin_event(struct trace *trace, char phase, const char *quoted_name, uint32_t thread,
                        uint64_t time)
{
    g_string_printf(trace->event,
                    "%s\n{\"ph\":\"%c\",\"name\":%s,\"pid\":%" PRIu32 ",\"tid\":%" PRIu32,
                    trace->has_events ? "," : "", phase, quoted_name,
                    MAX(trace->job->profile->process, 1), thread + 1);
    append_microseconds(trace->event, "ts", time);
}

static void end_event(struct trace *trace)
{
    g_string_append_c(trace->event, '}');
    if (trace->event->len > trace->bytes_left) {
        trace->events_left_out++;
        return;
    }
    trace->bytes_left -= trace->event->len;
    trace->has_events = true;
    fwrite(trace->event->str, 1, trace->event->len, trace->stream);
}

static void write_name(struct trace *trace, const char *quoted_kind, uint32_t thread,
                       const char *name)
{
    g_autofree char *quoted = json_quote(name);
    begin_event(trace, 'M', quoted_kind, thread, 0);
    g_string_append_printf(trace->event, ",\"args\":{\"name\":%s}", quoted);
    end_event(trace);
}

static void write_count(struct trace *trace, const char *quoted_name, uint64_t time, uint64_t bytes)
{
    begin_event(trace, 'C', quoted_name, 0, time);
    g_string_append_printf(trace->event, ",\"args\":{\"bytes\":%" PRIu64 "}", bytes);
    end_event(trace);
}

/* A point stands for a stretch of time: first its highest value, then the one it ends with. */
static void write_counter(struct trace *trace, const char *heap, const GArray *curve,
                          uint64_t longest_stretch)
{
    g_autofree char *name = g_strconcat(heap, " heap", NULL);
    g_autofree char *quoted = json_quote(name);
    const struct timeline_point *points = (void *)curve->data;
    for (uint32_t i = 0; i < curve->len; i++) {
        uint64_t end = i + 1 < curve->len ? points[i + 1].time : trace->job->until;
        write_count(trace, quoted, points[i].time, points[i].highest_bytes);
        if (points[i].last_bytes != points[i].highest_bytes)
            write_count(trace, quoted,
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
        g_autofree char *quoted = json_quote(marker->name);
        begin_event(trace, 'I', quoted, marker->thread, marker->time);
        g_string_append_printf(trace->event,
                               ",\"s\":\"t\",\"cat\":\"%s\",\"args\":{\"live_bytes\":%" PRIu64 "}",
                               marker_kind_names[marker->kind], marker->live_bytes);
        end_event(trace);
    }
}

/* When not all calls fit, the shortest go. A caller is never shorter than its callee, so what
   is left is still a tree. One pass finds the length at which the room runs out. */
enum { LENGTH_STEP_BITS = 4, LENGTH_CLASSES = 64 << LENGTH_STEP_BITS };

struct call_writer {
    struct trace *trace;
    char **names;   /* by function, quoted */
    uint64_t *room; /* by class of length: the bytes that it needs, and then that it gets */
    size_t most_bytes_unnamed;
};

static const char *name_of(const struct call_writer *writer, const struct span *span)
{
    return span->function == SPAN_SWITCHED_OUT ? "\"(switched out)\""
                                               : writer->names[span->function];
}

static uint64_t *room_for(const struct call_writer *writer, const struct span *span)
{
    return &writer->room[time_class(span->end - span->start, LENGTH_STEP_BITS)];
}

/* Returns false if none of it is in the range. */
static bool cut_to_range(const struct export_job *job, struct span *span)
{
    span->start = MAX(span->start, job->from);
    span->end = MIN(span->end, job->until);
    return span->start <= span->end;
}

static size_t most_bytes(const struct call_writer *writer, const struct span *span)
{
    return writer->most_bytes_unnamed + strlen(name_of(writer, span));
}

static void begin_call(struct trace *trace, const char *quoted_name, const struct span *span)
{
    begin_event(trace, 'X', quoted_name, span->thread, span->start);
    append_microseconds(trace->event, "dur", span->end - span->start);
}

static bool measure_call(const struct span *whole, void *data)
{
    const struct call_writer *writer = data;
    struct span span = *whole;
    if (cut_to_range(writer->trace->job, &span))
        *room_for(writer, &span) += most_bytes(writer, &span);
    return true;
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
    begin_call(writer->trace, name_of(writer, &span), &span);
    end_event(writer->trace);
    return !ferror(writer->trace->stream);
}

static bool write_calls(struct trace *trace, GError **error)
{
    const struct profile *profile = trace->job->profile;
    g_auto(GStrv) names = g_new0(char *, profile->function_count + 1);
    for (uint32_t i = 0; i < profile->function_count; i++)
        names[i] = json_quote(profile->functions[i].short_name);
    uint64_t room[LENGTH_CLASSES] = {0}, left = trace->bytes_left;
    begin_call(trace, "}",
               &(struct span){profile->duration, 2 * profile->duration, profile->thread_count, 0});
    struct call_writer writer = {trace, names, room, trace->event->len};
    if (!profile_spans(profile, measure_call, &writer, error))
        return false;
    for (unsigned i = LENGTH_CLASSES; i-- > 0;) {
        room[i] = MIN(room[i], left);
        left -= room[i];
    }
    return profile_spans(profile, write_call, &writer, error);
}

bool export_trace(FILE *stream, const struct export_job *job, GError **error)
{
    const struct profile *profile = job->profile;
    if (profile->run_count > 1)
        return FAIL(error, "a merged capture has no timeline; export one of its runs");
    g_autoptr(GString) event = g_string_new("");
    struct trace trace = {job, stream, event, job->size_limit - CLOSING_BYTES, 0, false};
    g_string_printf(event, "{\"otherData\":{\"complete\":%s},\"traceEvents\":[",
                    profile->complete ? "true" : "false");
    fputs(event->str, stream);
    trace.bytes_left -= event->len;
    write_name(&trace, "\"process_name\"", 0, profile->command);
    if (!write_counters(&trace, error))
        return false;
    for (uint32_t i = 0; i < profile->thread_count; i++)
        write_name(&trace, "\"thread_name\"", i, profile->threads[i].name);
    write_markers(&trace);
    if (profile->has_spans && !write_calls(&trace, error))
        return false;
    fputs("\n]}\n", stream);
    if (trace.events_left_out > 0)
        export_note("the %s shortest events did not fit in %s; raise --size-limit or narrow --from "
                    "and --until",
                    NUMBER(trace.events_left_out), BYTES(job->size_limit));
    return true;
}
