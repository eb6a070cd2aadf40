/* SPDX-License-Identifier: 0BSD */
/* Timed calls. All contexts share one run of events: a ring of blocks in the
   capture, or a single block that is sent whenever it is full. */
#include "state.h"

#include "core/tracer.h"

/* The name is what a link without <memprof/storage.h> complains of. */
#define room memprof_mode_trace_needs_MEMPROF_TRACE_BYTES

enum {
    /* What an entry returns names its context too: a task that has announced
       a switch still returns from its own calls. */
    CONTEXT_SHIFT = 22,
    DEPTH_MASK = (1 << CONTEXT_SHIFT) - 1,
    STACK_BYTES = 32 + MEMPROF_TRACED_CALLERS * MEMPROF_LONGEST_TRACE_NUMBER
};

static struct memprof_tracer tracer;
static struct memprof_trace_setup *setup;
static uint32_t sequence;
static unsigned running;  /* the context whose time passes, or 0 */
static uint64_t approach; /* when the coming entry's probes began, or 0 */

INLINE struct memprof_traced_calls *calls_of(unsigned context_index)
{
    return &room.contexts[context_index - 1];
}

INLINE struct memprof_chunk *chunk_of(void *payload)
{
    return (struct memprof_chunk *)payload - 1;
}

static uint64_t now(void)
{
    memprof_read_clock();
    return memprof_layout.header->duration;
}

static void stop_time(void)
{
    if (running)
        memprof_tracer_run(&tracer, now(), 0);
    running = 0;
}

static void send_block(void)
{
    memprof_state.busy = 0; /* the port's function may have probes */
    if (sequence == 1)
        memprof_send(MEMPROF_RUNNING);
    memprof_state.sending = 1;
    if (sequence == 1)
        memprof_send_chunk(chunk_of(setup), 0, setup, sizeof *setup);
    memprof_send_chunk(chunk_of(tracer.block), 0, tracer.block,
                       (uint32_t)sizeof *tracer.block + tracer.block->used);
    memprof_state.sending = 0;
    memprof_state.busy = 1;
}

static void take_block(void)
{
    stop_time();
    if (room.blocks == 1 && sequence > 0 && memprof_port_emit)
        send_block();
    uint8_t *first = (uint8_t *)setup + memprof_table_span(sizeof *setup);
    void *block = first + (sequence & (room.blocks - 1)) * memprof_table_span(room.block_bytes);
    if (room.blocks == 1) {
        /* On the host, it must not replace the one that was sent. */
        struct memprof_chunk *chunk = chunk_of(block);
        chunk->owner = sequence;
        memprof_frame_chunk(chunk, chunk->sequence, chunk->length);
    }
    memprof_tracer_begin(&tracer, block, 0, ++sequence, now());
    for (unsigned context_index = memprof_state.contexts; context_index > 0; context_index--)
        calls_of(context_index)->is_listed = 0;
}

/* Lets CONTEXT's time pass. Returns whether an event of its own can follow. */
static int run(unsigned context_index)
{
    struct memprof_traced_calls *calls = calls_of(context_index);
    if (memprof_state.stopped || memprof_state.sending) {
        calls->has_gap = 1;
        return 0;
    }
    int needs_list = !calls->is_listed || calls->has_gap;
    if (sizeof *tracer.block + tracer.block->used + MEMPROF_TRACE_MARGIN +
            (needs_list ? STACK_BYTES : 0) >
        room.block_bytes) {
        take_block();
        needs_list = 1;
    }
    if (running != context_index)
        memprof_tracer_run(&tracer, now(), running = context_index);
    if (calls->has_gap)
        memprof_tracer_put(&tracer, now(), MEMPROF_TRACE_GAP);
    if (needs_list) {
        uint32_t count =
            calls->depth < MEMPROF_TRACED_CALLERS ? calls->depth : MEMPROF_TRACED_CALLERS;
        uint8_t *out = memprof_tracer_stack(&tracer, calls->depth, count);
        for (uint32_t i = 0; i < count; i++)
            out = memprof_encode_number(out, calls->open[i]);
        memprof_tracer_commit(&tracer, out);
        memprof_tracer_run(&tracer, now(), context_index);
    }
    calls->is_listed = 1;
    calls->has_gap = 0;
    return 1;
}

/* Or 0. A task that takes over an ended one's record has none of its calls. */
static unsigned context_of(const struct memprof_context *context)
{
    if (!context)
        return 0;
    struct memprof_traced_calls *calls = calls_of(context->index);
    if (calls->lives != (uint8_t)context->record->lives) {
        calls->lives = (uint8_t)context->record->lives;
        calls->has_gap = calls->depth > 0;
        calls->depth = 0;
    }
    return context->index;
}

INLINE int is_open_interrupt(unsigned context_index)
{
    return context_index && memprof_layout.contexts[context_index - 1].interrupt &&
           calls_of(context_index)->depth;
}

/* Gives the time to the innermost timed interrupt, or else to the task. */
static void run_whoever_is_due(unsigned context_index)
{
    if (!is_open_interrupt(context_index) && context_index)
        context_index = calls_of(context_index)->interrupted;
    if (!is_open_interrupt(context_index))
        context_index = context_of(memprof_state.task);
    if (!context_index)
        stop_time();
    else if (context_index != running)
        run(context_index);
}

/* Times the real probes, and takes their events back. */
static void measure_cost(void)
{
    enum { CALLS = 64 };
    uintptr_t (*volatile enter)(uint32_t *) = MEMPROF_ABI(trace_enter);
    void (*volatile leave)(uintptr_t) = MEMPROF_ABI(trace_leave);
    void (*volatile come_near)(void) = MEMPROF_ABI(trace_approach);
    uint8_t was_stopped = memprof_state.stopped;
    memprof_state.stopped = 0;
    leave(enter(NULL));
    uint32_t used = tracer.block->used;
    for (unsigned call = 0; call < CALLS; call++) {
        /* A tick may be many instructions long, so each round starts elsewhere in one. */
        for (unsigned delay = 0; delay < call; delay++)
            __asm__ volatile("");
        uintptr_t depth = enter(NULL);
        uint32_t entered = (uint32_t)tracer.ticks;
        leave(depth);
        uint32_t left = (uint32_t)tracer.ticks;
        come_near();
        setup->inner_cost += (left - entered) * (MEMPROF_TRACE_COST_SCALE / CALLS);
        setup->outer_cost += ((uint32_t)approach - left) * (MEMPROF_TRACE_COST_SCALE / CALLS);
        approach = 0;
        tracer.block->used = used;
    }
    memprof_state.stopped = was_stopped;
    running = sequence = 0;
    take_block();
}

static int start_tracing(void)
{
    uint32_t bytes =
        memprof_table_span(sizeof *setup) + room.blocks * memprof_table_span(room.block_bytes);
    if (!memprof_port_clock || memprof_state.capture_bytes + bytes > memprof_layout.capture_bytes)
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

static uintptr_t push(unsigned context_index, uint32_t function)
{
    struct memprof_traced_calls *calls = calls_of(context_index);
    if (calls->depth == 0)
        calls->interrupted =
            (uint8_t)(memprof_layout.contexts[context_index - 1].interrupt ? running : 0);
    if (running && approach >= tracer.ticks && approach && !memprof_state.stopped)
        memprof_tracer_put(&tracer, approach, MEMPROF_TRACE_SKIP);
    approach = 0;
    if (run(context_index))
        memprof_tracer_put(&tracer, now(), function);
    if (calls->depth < MEMPROF_TRACED_CALLERS)
        calls->open[calls->depth] = function;
    return (uintptr_t)context_index << CONTEXT_SHIFT | calls->depth++;
}

void MEMPROF_ABI(trace_approach)(void)
{
    if (!memprof_has_begun() || !setup || memprof_state.busy || memprof_state.sending)
        return;
    uintptr_t lock = memprof_port_lock();
    approach = now();
    memprof_port_unlock(lock);
}

// NOLINTNEXTLINE(readability-non-const-parameter): Linux writes to it
uintptr_t MEMPROF_ABI(trace_enter)(uint32_t *number)
{
    (void)number;
    uintptr_t depth = MEMPROF_UNTIMED;
    if (!memprof_has_begun() || memprof_state.sending)
        return depth;
    uintptr_t lock = memprof_port_lock();
    if (!memprof_state.busy && (setup || start_tracing())) {
        memprof_state.busy = 1;
        unsigned context_index = context_of(memprof_running_context());
        if (context_index) /* The call before the return address is at least two bytes long. */
            depth = push(context_index, (uint32_t)RETURN_ADDRESS() - 2);
        memprof_state.busy = 0;
    }
    if (setup && depth == MEMPROF_UNTIMED)
        setup->missed++;
    memprof_port_unlock(lock);
    return depth;
}

void MEMPROF_ABI(trace_leave)(uintptr_t depth)
{
    if (depth >= MEMPROF_UNTIMED)
        return;
    unsigned context_index = (unsigned)(depth >> CONTEXT_SHIFT);
    struct memprof_traced_calls *calls = calls_of(context_index);
    depth &= DEPTH_MASK;
    uintptr_t lock = memprof_port_lock();
    if (depth < calls->depth) {
        memprof_state.busy = 1;
        if (run(context_index))
            memprof_tracer_leave(&tracer, now(), calls->depth, (uint32_t)depth);
        calls->depth = (uint32_t)depth;
        run_whoever_is_due(context_index);
        memprof_state.busy = 0;
    }
    memprof_port_unlock(lock);
}

void memprof_trace_follow(void)
{
    if (!memprof_has_begun() || !setup)
        return;
    uintptr_t lock = memprof_port_lock();
    memprof_state.busy = 1;
    if (memprof_state.stopped && running) {
        memprof_tracer_put(&tracer, now(), MEMPROF_TRACE_GAP);
        calls_of(running)->is_listed = 0;
        stop_time();
    }
    run_whoever_is_due(running);
    memprof_state.busy = 0;
    memprof_port_unlock(lock);
}
