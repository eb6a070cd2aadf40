/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Replays the events of <memprof/trace.h>: once for the sums, and again for each use of spans. */
#include "config.h"

#include "capture/limits.h"
#include "load/reading.h"
#include "load/trace/trace-blocks.h"
#include "load/trace/traced-paths.h"
#include "model/spans.h"

#include <inttypes.h>

enum {
    /* Past this many nodes, a new path has its innermost frame only. */
    MAX_TRACED_NODES = 1 << 19
};

/* An exit has no number in the trace, and is timed as an unwinding is. */
enum { EXIT = MEMPROF_TRACE_UNWIND };

struct open_call {
    uint64_t start;   /* ticks */
    double own_start; /* on its thread's own clock */
    uint32_t function, node;
    double self_time;
    bool is_whole, is_outermost;
    uint64_t entry;
};

struct context {
    uint32_t index;
    GArray *calls;         /* of open_call */
    GHashTable *functions; /* the set of those that are open */
    GHashTable *times;     /* a node to its self time, a double */
    double clock;          /* nanoseconds in which it ran, less the probes' */
    uint64_t latest;       /* ticks */
    bool is_known;         /* no event is missing since its calls were listed */
    bool is_running;       /* at its latest event */
    bool is_switched_out;
    uint32_t sequence; /* of the latest block, if it writes its own */
};

struct tracer {
    struct reading *reading;
    struct memprof_trace_setup setup;
    struct cursor frame_keys;
    double origin, tick, inner_cost, outer_cost; /* nanoseconds */
    GHashTable *frames;                          /* a function's number to its key_frames */
    GHashTable *contexts;                        /* by index */
    struct context *running;                     /* or null */
    struct context *ran_last;                    /* on bare metal; or null */
    uint64_t ticks, entries;
    size_t open_calls, timed_functions, listed_calls;
    uint32_t previous; /* event */
    bool is_over;
    bool is_shared;      /* the block is every context's, as on bare metal */
    GArray *times;       /* of traced_time; null if the paths are not wanted */
    span_visitor *visit; /* if null, the sums are made */
    void *data;
};

static uint64_t time_at(const struct tracer *tracer, uint64_t ticks)
{
    return whole_nanoseconds(tracer->origin +
                             (double)(int64_t)(ticks - tracer->setup.origin_ticks) * tracer->tick);
}

static const struct key_frames *frames_of(struct tracer *tracer, uint32_t number)
{
    const struct key_frames *frames = g_hash_table_lookup(tracer->frames, GUINT_TO_POINTER(number));
    if (frames)
        return frames;
    struct memprof_frame_key frame_key = {number, 0, MEMPROF_KEY_FUNCTION};
    if (cursor_left(&tracer->frame_keys) > 0) {
        struct cursor record = tracer->frame_keys;
        record.next += MIN((size_t)(number - MEMPROF_TRACE_FIRST_FUNCTION) * sizeof frame_key,
                           cursor_left(&record));
        frame_key.key = cursor_u32(&record);
        frame_key.module = (uint16_t)cursor_number(&record, sizeof frame_key.module);
    }
    if (frame_key.key == 0)
        frame_key = (struct memprof_frame_key){.kind = MEMPROF_KEY_SITE}; /* an unknown frame */
    frames = key_frames(tracer->reading, frame_key);
    g_hash_table_insert(tracer->frames, GUINT_TO_POINTER(number), (gpointer)frames);
    tracer->is_over |= reading_failed(tracer->reading);
    return frames;
}

static struct timing *timing_of(struct tracer *tracer, uint32_t index)
{
    struct builder *builder = tracer->reading->builder;
    struct function *function = ITEM(builder, LIST_FUNCTIONS, struct function, index);
    if (!function->timing) {
        g_ptr_array_add(builder->kept, function->timing = g_new0(struct timing, 1));
        function->probed |= index != 0;
        tracer->is_over |= !builder_within(builder, ++tracer->timed_functions, MAX_TIMED_FUNCTIONS,
                                           "timed functions");
    }
    return function->timing;
}

static struct open_call *innermost(const struct context *context)
{
    const GArray *calls = context ? context->calls : NULL;
    return calls && calls->len ? &g_array_index(calls, struct open_call, calls->len - 1) : NULL;
}

/* Intervals are not cut off at zero: with a coarse clock only their sum is right. */
static void charge(struct context *context, double time)
{
    struct open_call *call = innermost(context);
    if (!call)
        return;
    context->clock += time;
    call->self_time += time;
}

static void charge_node(struct context *context, const struct open_call *call)
{
    double *time = g_hash_table_lookup(context->times, GUINT_TO_POINTER(call->node));
    if (!time)
        g_hash_table_insert(context->times, GUINT_TO_POINTER(call->node), time = g_new0(double, 1));
    *time += call->self_time;
}

static void enter(struct tracer *tracer, uint32_t number, bool seen_starting)
{
    struct builder *builder = tracer->reading->builder;
    struct context *context = tracer->running;
    const struct key_frames *frames = frames_of(tracer, number);
    const struct open_call *outer = innermost(context);
    bool continues = frames->is_part && outer && outer->function == frames->function;
    struct open_call call = {
        tracer->ticks,
        context->clock,
        frames->function,
        outer ? outer->node : 0,
        0,
        seen_starting && !continues,
        g_hash_table_add(context->functions, GUINT_TO_POINTER(frames->function)),
        tracer->entries++};
    if (tracer->times && !continues) {
        bool has_room = COUNT(builder, LIST_NODES) < MAX_TRACED_NODES;
        call.node = builder_node(builder, has_room ? call.node : 0, frames->locations[0]);
    }
    g_array_append_val(context->calls, call);
    tracer->is_over |= !builder_within(builder, ++tracer->open_calls, MAX_OPEN_CALLS, "open calls");
}

/* SPAN comes in ticks, and lies within DEPTH of the context's open calls. */
static void visit_span(struct tracer *tracer, const struct context *context, uint32_t depth,
                       struct span span)
{
    span.start = time_at(tracer, span.start);
    span.end = MAX(span.start, time_at(tracer, span.end));
    span.caller_start =
        depth ? time_at(tracer, g_array_index(context->calls, struct open_call, depth - 1).start)
              : UINT64_MAX;
    span.thread = reading_thread(tracer->reading, context->index);
    tracer->is_over |= !tracer->visit(&span, tracer->data);
}

static void leave(struct tracer *tracer, struct context *context, uint64_t depth, bool seen_ending)
{
    while (context->calls->len > depth && !tracer->is_over) {
        const struct open_call *call = innermost(context);
        /* A call cut by an edge has no others to even its error out. */
        if (!call->is_whole && call->self_time < 0)
            charge(context, -call->self_time);
        if (call->is_outermost)
            g_hash_table_remove(context->functions, GUINT_TO_POINTER(call->function));
        if (tracer->visit) {
            visit_span(tracer, context, context->calls->len - 1,
                       (struct span){call->start, context->latest, .entry = call->entry,
                                     .function = call->function});
        } else {
            struct timing *timing = timing_of(tracer, call->function);
            double time = context->clock - call->own_start;
            timing->self_time += call->self_time;
            if (tracer->times)
                charge_node(context, call);
            timing->total_time += call->is_outermost ? time : 0;
            if (call->is_whole && seen_ending)
                timing_add_call(timing, whole_nanoseconds(time));
        }
        g_array_set_size(context->calls, context->calls->len - 1);
        tracer->open_calls--;
    }
}

/* Some of its events are missing. */
static void lose_track(struct tracer *tracer, struct context *context)
{
    leave(tracer, context, 0, false);
    context->is_known = false;
}

static void context_free(gpointer data)
{
    struct context *context = data;
    g_array_unref(context->calls);
    g_hash_table_unref(context->functions);
    g_hash_table_unref(context->times);
    g_free(context);
}

static void keep_times(struct tracer *tracer, const struct context *context)
{
    uint32_t thread = reading_thread(tracer->reading, context->index);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, context->times);
    for (gpointer node, sum; g_hash_table_iter_next(&iterator, &node, &sum);) {
        struct traced_time time = {thread, GPOINTER_TO_UINT(node),
                                   whole_nanoseconds(*(double *)sum)};
        if (time.time > 0)
            g_array_append_val(tracer->times, time);
    }
}

static void resume(struct tracer *tracer, struct context *context)
{
    if (tracer->is_shared && tracer->ran_last && tracer->ran_last != context)
        tracer->ran_last->is_switched_out = true;
    if (context->is_switched_out && tracer->visit && innermost(context))
        visit_span(tracer, context, context->calls->len,
                   (struct span){context->latest, tracer->ticks, .entry = tracer->entries++,
                                 .function = SPAN_SWITCHED_OUT});
    context->is_switched_out = false;
    context->is_running = true;
    context->latest = tracer->ticks;
    tracer->running = tracer->ran_last = context;
}

static void switch_to(struct tracer *tracer, uint64_t index)
{
    if (tracer->running)
        tracer->running->is_running = false;
    tracer->running = NULL;
    /* A firmware's stream may end before its contexts are sent. */
    if (index == 0 || index > MAX(tracer->reading->threads->len, UINT8_MAX))
        return;
    struct context *context = g_hash_table_lookup(tracer->contexts, GUINT_TO_POINTER(index));
    if (!context) {
        context = g_new0(struct context, 1);
        context->index = (uint32_t)index;
        context->calls = g_array_new(FALSE, FALSE, sizeof(struct open_call));
        context->functions = g_hash_table_new(NULL, NULL);
        context->times = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(tracer->contexts, GUINT_TO_POINTER(index), context);
    }
    resume(tracer, context);
}

static void read_stack(struct tracer *tracer, struct cursor *events)
{
    struct context *context = tracer->running;
    uint64_t depth = cursor_uleb(events), count = cursor_uleb(events);
    bool is_news = context && !(context->is_known && context->calls->len == depth);
    if (is_news) {
        leave(tracer, context, 0, false);
        context->is_known = true;
    }
    for (; count > 0 && !events->overrun && !tracer->is_over; count--) {
        uint32_t number = (uint32_t)cursor_uleb(events);
        if (is_news)
            enter(tracer, number, false);
    }
    /* Callers that the list had no room for cost no bytes, so their number needs a limit. */
    while (is_news && context->calls->len < depth && !tracer->is_over) {
        enter(tracer, 0, false);
        tracer->is_over |= !builder_within(tracer->reading->builder, ++tracer->listed_calls,
                                           MAX_OPEN_CALLS, "unknown callers");
    }
}

static void pass_time(struct tracer *tracer, uint64_t ticks, double cost)
{
    tracer->ticks += ticks;
    if (tracer->running) {
        tracer->running->latest = tracer->ticks;
        charge(tracer->running, (double)ticks * tracer->tick - cost);
    }
}

/* Passes the time before EVENT, less what the probes on either side took of it. */
static void reach_event(struct tracer *tracer, uint64_t ticks, uint32_t event)
{
    uint32_t previous = tracer->previous;
    double cost = (tracer->inner_cost + tracer->outer_cost) / 2;
    if (previous == MEMPROF_TRACE_SKIP || previous == MEMPROF_TRACE_STACK ||
        event == MEMPROF_TRACE_STACK)
        cost = (double)ticks * tracer->tick;
    else if (previous >= MEMPROF_TRACE_FIRST_FUNCTION && event == EXIT)
        cost = tracer->inner_cost;
    else if (previous == EXIT &&
             (event >= MEMPROF_TRACE_FIRST_FUNCTION || event == MEMPROF_TRACE_SKIP))
        cost = tracer->outer_cost;
    pass_time(tracer, ticks, cost);
    tracer->previous = event;
}

static void read_event(struct tracer *tracer, struct cursor *events)
{
    struct context *context = tracer->running;
    uint64_t head = cursor_uleb(events);
    if (head % 2 == 0) {
        reach_event(tracer, head / 2, EXIT);
        if (context && innermost(context))
            leave(tracer, context, context->calls->len - 1, true);
        return;
    }
    uint32_t event = (uint32_t)cursor_uleb(events);
    if (event != MEMPROF_TRACE_WAIT)
        reach_event(tracer, head / 2, event);
    if (event == MEMPROF_TRACE_RUN) {
        switch_to(tracer, cursor_uleb(events));
    } else if (event == MEMPROF_TRACE_STACK) {
        read_stack(tracer, events);
    } else if (event == MEMPROF_TRACE_WAIT) {
        pass_time(tracer, cursor_uleb(events) << MEMPROF_TRACE_WAIT_BITS, 0);
    } else if (event == MEMPROF_TRACE_UNWIND) {
        uint64_t depth = cursor_uleb(events);
        if (context)
            leave(tracer, context, depth, true);
    } else if (context && event == MEMPROF_TRACE_GAP) {
        lose_track(tracer, context);
    } else if (context && event == MEMPROF_TRACE_SWITCH) {
        context->is_switched_out = true;
        switch_to(tracer, 0);
    } else if (context && event != MEMPROF_TRACE_SKIP) {
        enter(tracer, event, true);
    }
}

static void read_block(struct tracer *tracer, const struct trace_block *block)
{
    struct cursor events = block->events;
    size_t stored = MIN(cursor_left(&events), block->header.used);
    events.end = events.next + stored;
    tracer->ticks = block->header.ticks;
    tracer->running = NULL;
    tracer->is_shared = block->header.writer == 0;
    gpointer writer = GUINT_TO_POINTER(block->header.writer);
    struct context *context = g_hash_table_lookup(tracer->contexts, writer);
    if (context && context->sequence + 1 != block->header.sequence)
        lose_track(tracer, context);
    while (cursor_left(&events) > 0 && !tracer->is_over)
        read_event(tracer, &events);
    if ((context = g_hash_table_lookup(tracer->contexts, writer)))
        context->sequence = block->header.sequence;
    /* A table loses its trailing zeros, and each is an exit within the same tick. */
    for (size_t zeros = block->header.used - stored;
         zeros > 0 && innermost(tracer->running) && !tracer->is_over; zeros--)
        read_event(tracer, &events);
}

/* A thread that was still running goes on in its open calls to the end of the run. */
static void run_to_end(struct tracer *tracer, struct context *context)
{
    tracer->running = context;
    tracer->ticks = context->latest;
    uint64_t end = reading_time(tracer->reading, tracer->reading->run->header.duration);
    uint64_t now = time_at(tracer, tracer->ticks);
    if (end > now && tracer->tick > 0)
        pass_time(tracer, whole_nanoseconds((double)(end - now) / tracer->tick), 0);
}

static void end_stretch(struct tracer *tracer)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, tracer->contexts);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        struct context *context = value;
        if (context->is_running)
            run_to_end(tracer, context);
        leave(tracer, context, 0, false);
        keep_times(tracer, context);
        g_hash_table_iter_remove(&iterator);
    }
    tracer->running = tracer->ran_last = NULL;
}

static void read_blocks(struct tracer *tracer, struct trace_blocks *blocks, GError **error)
{
    const struct run *run = tracer->reading->run;
    struct cursor *table = &tracer->frame_keys;
    *table = run_table(run, MEMPROF_TRACE_SETUP, 0);
    tracer->setup.origin_ticks = cursor_number(table, sizeof(uint64_t));
    tracer->origin = (double)reading_time(tracer->reading, cursor_number(table, sizeof(uint64_t)));
    tracer->tick = (double)cursor_number(table, sizeof(uint64_t)) * 0x1p-32 *
                   (run->header.clock_rate ? 1e9 / (double)run->header.clock_rate : 1);
    tracer->inner_cost = cursor_u32(table) * tracer->tick / MEMPROF_TRACE_COST_SCALE;
    tracer->outer_cost = cursor_u32(table) * tracer->tick / MEMPROF_TRACE_COST_SCALE;
    tracer->setup.missed = cursor_u32(table);
    cursor_u32(table);

    tracer->frames = g_hash_table_new(NULL, NULL);
    tracer->contexts = g_hash_table_new_full(NULL, NULL, NULL, context_free);
    for (struct trace_block block; !tracer->is_over && trace_blocks_next(blocks, &block, error);) {
        read_block(tracer, &block);
        if (block.ends_stretch)
            end_stretch(tracer);
    }
    end_stretch(tracer);
    g_hash_table_unref(tracer->contexts);
    g_hash_table_unref(tracer->frames);
}

static void add_times(struct reading *reading, struct trace_blocks *blocks)
{
    struct builder *builder = reading->builder;
    bool whole = trace_blocks_are_whole(blocks);
    bool narrowed = filter_needs_events(&builder->options->filter);
    /* Samples cover what a trace has lost. */
    struct cursor samples = run_table(reading->run, MEMPROF_SAMPLES, 0);
    bool has_samples = cursor_left(&samples) > sizeof(struct memprof_sampling);
    bool by_trace = (whole || !has_samples) && !narrowed;
    if (!by_trace)
        read_samples(reading);

    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(struct traced_time));
    struct tracer tracer = {.reading = reading, .times = by_trace ? times : NULL};
    g_autoptr(GError) failure = NULL;
    read_blocks(&tracer, blocks, &failure);
    if (failure)
        READING_FAIL(reading, "%s", failure->message);
    if (by_trace)
        add_traced_paths(reading, times, has_samples);
    builder->profile.has_spans = true;
    builder->profile.has_time |= by_trace;
    builder->profile.has_wall_time |= by_trace;
    if (!whole)
        builder_say(builder, LIST_NOTES, "%s%s",
                    reading->run->trace_chunks
                        ? "Parts of the trace are missing."
                        : "The trace holds only the latest calls; raise MEMPROF_TRACE_MB or, in "
                          "firmware, MEMPROF_TRACE_BYTES.",
                    has_samples ? " Times outside the trace view come from samples." : "");
    if (tracer.setup.missed)
        builder_say(builder, LIST_NOTES,
                    "%" PRIu32 " calls were not timed, since they interrupted a probe.",
                    tracer.setup.missed);
}

void read_times(struct reading *reading)
{
    struct trace_blocks blocks = trace_blocks_open(reading->run, reading->trace_reader);
    if (trace_blocks_exist(&blocks))
        add_times(reading, &blocks);
    else
        read_samples(reading);
    trace_blocks_close(&blocks);
}

bool profile_spans(const struct profile *profile, span_visitor *visit, void *data, GError **error)
{
    if (!profile->has_spans || profile->run_count > 1)
        return true;
    struct tracer tracer = {.reading = profile->builder->reading, .visit = visit, .data = data};
    struct chunk_reader reader = {0};
    source_open(&reader.source, &profile->builder->file);
    struct trace_blocks blocks = trace_blocks_open(tracer.reading->run, &reader);
    GError *failure = NULL;
    read_blocks(&tracer, &blocks, &failure);
    trace_blocks_close(&blocks);
    source_close(&reader.source);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
