/* SPDX-License-Identifier: 0BSD */
/* Timed calls. All contexts share one run of events: a ring of blocks in the
   capture, or a single block that is sent whenever it is full. */
#define MEMPROF_HAS_NO_JOBS
#include "chunks.h"
#include "state.h"

#include "core/tracer.h"

/* The name is what a link without <memprof/storage.h> complains of. */
#define room memprof_mode_trace_needs_MEMPROF_TRACE_BYTES

enum {
    /* What an entry returns names its context too: a task that has announced
       a switch still returns from its own calls. */
    CONTEXT_SHIFT = 16,
    DEPTH_MASK = (1 << CONTEXT_SHIFT) - 1
};

struct memprof_traced_context {
    struct memprof_open_calls calls;
    struct memprof_context *interrupted; /* the one that an interrupt took the time from */
};

static struct memprof_tracer tracer;
static struct memprof_trace_setup *setup;
static uint32_t sequence;
static struct memprof_context *running; /* whose time passes, or null */
static uint64_t approach;               /* when the coming entry's probes began, or 0 */

MEMPROF_INLINE struct memprof_open_calls *calls_of(const struct memprof_context *context)
{
    return &context->traced->calls;
}

MEMPROF_INLINE struct memprof_chunk *chunk_of(void *payload)
{
    return (struct memprof_chunk *)payload - 1;
}

static uint64_t trace_clock(void)
{
    memprof_read_clock();
    return memprof_layout.header->duration;
}

MEMPROF_INLINE uint8_t *encode_function(uint8_t *out, uint32_t function)
{
    return memprof_encode_number(out, function);
}

static void stop_time(void)
{
    if (running)
        memprof_tracer_run(&tracer, trace_clock(), 0);
    running = NULL;
}

static void send_block(void)
{
    memprof_state.busy = 0; /* the port's function may have probes */
    if (sequence == 1 || memprof_state.is_due)
        memprof_send(NULL, MEMPROF_RUNNING);
    memprof_state.sending = 1;
    if (sequence == 1)
        memprof_send_chunk(chunk_of(setup), setup, sizeof *setup, 0);
    memprof_send_chunk(chunk_of(tracer.block), tracer.block,
                       (uint32_t)sizeof *tracer.block + tracer.block->used, 0);
    memprof_state.sending = 0;
    memprof_state.busy = 1;
}

static void take_block(void)
{
    stop_time();
    if (room.blocks == 1 && sequence > 0 && HAS_TRANSPORT)
        send_block();
    uint8_t *first = (uint8_t *)setup + memprof_table_span(sizeof *setup);
    void *block = first + (sequence & (room.blocks - 1)) * memprof_table_span(room.block_bytes);
    if (room.blocks == 1) {
        /* On the host, it must not replace the one that was sent. */
        struct memprof_chunk *chunk = chunk_of(block);
        chunk->owner = sequence;
        memprof_complete_frame(chunk);
    }
    memprof_tracer_begin(&tracer, block, 0, ++sequence, trace_clock());
    FOR_EACH_CONTEXT (context)
        if (context->traced)
            calls_of(context)->is_listed = 0;
}

/* Lets the time of CONTEXT pass. Returns whether an event of its own can follow. */
static int run(struct memprof_context *context)
{
    struct memprof_open_calls *calls = calls_of(context);
    if (memprof_state.stopped || memprof_state.sending) {
        calls->has_gap = 1;
        return 0;
    }
    if (sizeof *tracer.block + tracer.block->used + MEMPROF_TRACE_MARGIN +
            (memprof_tracer_needs_list(calls) ? MEMPROF_TRACE_LIST_BYTES : 0) >
        room.block_bytes)
        take_block();
    if (running != context)
        memprof_tracer_run(&tracer, trace_clock(), context->index);
    running = context;
    memprof_tracer_list(&tracer, calls, context->index);
    return 1;
}

/* Returns CONTEXT, ready to be timed; or null. */
static struct memprof_context *prepared(struct memprof_context *context)
{
    if (!context)
        return NULL;
    if (!context->traced && !(context->traced = memprof_take_private(sizeof *context->traced))) {
        memprof_want(context->index, sizeof *context->traced, MEMPROF_LOST_STORAGE);
        return NULL;
    }
    memprof_open_calls_renew(calls_of(context),
                             context->record.lives + ((uint32_t)context->index << 16));
    return context;
}

MEMPROF_INLINE int is_open_interrupt(const struct memprof_context *context)
{
    return context && context->interrupt && calls_of(context)->depth;
}

/* Gives the time to the innermost timed interrupt, or else to the task. */
static void run_whoever_is_due(struct memprof_context *context)
{
    if (!is_open_interrupt(context) && context)
        context = context->traced->interrupted;
    if (!is_open_interrupt(context))
        context = prepared(memprof_state.task);
    if (!context)
        stop_time();
    else if (context != running)
        run(context);
}

/* Times the real probes, called as a program calls them, and takes their events back. */
static void measure_cost(void)
{
    enum { CALLS = 64 };
    uint8_t was_stopped = memprof_state.stopped;
    memprof_state.stopped = 0;
    MEMPROF_ABI(trace_leave)(MEMPROF_ABI(trace_enter)(NULL));
    uint32_t used = tracer.block->used;
    for (uint32_t call = 0, random = 0; call < CALLS; call++) {
        /* A tick may be many instructions long, so each round starts elsewhere in one. Delays that
           grow evenly would come back to a few places. */
        random = random * 1664525 + 1013904223;
        for (uint32_t delay = random >> 26; delay > 0; delay--)
            __asm__ volatile("");
        uintptr_t depth = MEMPROF_ABI(trace_enter)(NULL);
        uint32_t entered = (uint32_t)tracer.ticks;
        MEMPROF_ABI(trace_leave)(depth);
        uint32_t left = (uint32_t)tracer.ticks;
        MEMPROF_ABI(trace_approach)();
        setup->inner_cost += (left - entered) * (MEMPROF_TRACE_COST_SCALE / CALLS);
        setup->outer_cost += ((uint32_t)approach - left) * (MEMPROF_TRACE_COST_SCALE / CALLS);
        approach = 0;
        tracer.block->used = used;
    }
    memprof_state.stopped = was_stopped;
    running = NULL;
    sequence = 0;
    take_block();
}

static int start_tracing(void)
{
    if (memprof_port_clock == memprof_no_clock)
        return 0;
    setup = memprof_add_table(MEMPROF_TRACE_SETUP, 0, sizeof *setup);
    setup->tick_length = (uint64_t)1 << 32;
    if (room.blocks == 1)
        memprof_layout.header->flags |= MEMPROF_STREAMS_TRACE;
    for (unsigned i = 0; i < room.blocks; i++)
        memprof_add_table(MEMPROF_TRACE_BLOCK, i, room.block_bytes);
    take_block();
    measure_cost();
    return 1;
}

static uintptr_t push(struct memprof_context *context, uint32_t function)
{
    struct memprof_open_calls *calls = calls_of(context);
    if (calls->depth == 0)
        context->traced->interrupted = context->interrupt ? running : NULL;
    if (running && approach >= tracer.ticks && approach && !memprof_state.stopped)
        memprof_tracer_put(&tracer, approach, MEMPROF_TRACE_SKIP);
    approach = 0;
    if (run(context))
        memprof_tracer_put(&tracer, trace_clock(), function);
    return (uintptr_t)context->index << CONTEXT_SHIFT | memprof_open_calls_push(calls, function);
}

MEMPROF_NOINLINE void MEMPROF_ABI(trace_approach)(void)
{
    if (!memprof_has_begun() || !setup || memprof_state.busy || memprof_state.sending)
        return;
    uintptr_t lock = memprof_settle_and_lock();
    approach = trace_clock();
    memprof_unlock(lock);
}

// NOLINTNEXTLINE(readability-non-const-parameter): Linux writes to it
MEMPROF_NOINLINE uintptr_t MEMPROF_ABI(trace_enter)(uint32_t *number)
{
    (void)number;
    uintptr_t depth = MEMPROF_UNTIMED;
    if (!memprof_has_begun() || memprof_state.sending)
        return depth;
    uintptr_t lock = memprof_settle_and_lock();
    if (!memprof_state.busy && (setup || start_tracing())) {
        memprof_state.busy = 1;
        struct memprof_context *context = prepared(memprof_running_context());
        if (context) /* The call before the return address is at least two bytes long. */
            depth = push(context, (uint32_t)RETURN_ADDRESS() - 2);
        memprof_state.busy = 0;
    }
    if (setup && depth == MEMPROF_UNTIMED)
        setup->missed++;
    memprof_unlock(lock);
    return depth;
}

MEMPROF_NOINLINE void MEMPROF_ABI(trace_leave)(uintptr_t depth)
{
    if (depth >= MEMPROF_UNTIMED)
        return;
    uintptr_t lock = memprof_settle_and_lock();
    struct memprof_context *context = running;
    if (!context || context->index != depth >> CONTEXT_SHIFT)
        for (context = memprof_state.contexts; context && context->index != depth >> CONTEXT_SHIFT;)
            context = context->next;
    depth &= DEPTH_MASK;
    if (context && depth < calls_of(context)->depth) {
        struct memprof_open_calls *calls = calls_of(context);
        memprof_state.busy = 1;
        if (run(context))
            memprof_tracer_leave(&tracer, trace_clock(), calls, (uint32_t)depth);
        calls->depth = (uint32_t)depth;
        run_whoever_is_due(context);
        memprof_state.busy = 0;
    }
    memprof_unlock(lock);
}

void memprof_trace_follow(void)
{
    if (!memprof_has_begun() || !setup)
        return;
    uintptr_t lock = memprof_settle_and_lock();
    memprof_state.busy = 1;
    if (memprof_state.stopped && running) {
        memprof_tracer_pause(&tracer, trace_clock(), calls_of(running));
        stop_time();
    }
    run_whoever_is_due(running);
    memprof_state.busy = 0;
    memprof_unlock(lock);
}
