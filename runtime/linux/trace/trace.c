/* SPDX-License-Identifier: 0BSD */
#include "trace/trace.h"

#include "arch.h"
#include "core/tracer.h"
#include "heap/heap.h"
#include "record/modules.h"
#include "sys/runtime_stack.h"
#include "trace/trace_blocks.h"

enum { SHORT_INTERVALS = 64 }; /* ticks: these take one byte */

/* A function's number, kept as events hold it so that an entry only copies it. */
union code {
    uint32_t word; /* 0 until the function is registered */
    struct {
        uint8_t bytes[3], length;
    };
};

struct memprof_context_trace {
    struct memprof_tracer tracer;
    /* Where the stack was when the probe at work began, or 0. A signal handler keeps off. */
    volatile uintptr_t busy;
    uint32_t limit; /* of the block's use; 0 unless the context's time is running */
    uint32_t sequence;
    struct memprof_open_calls calls; /* each function is the word of a union code */
};

static struct memprof_trace_block no_block;
static struct memprof_context_trace no_trace = {.tracer.block = &no_block, .busy = 1};
static __thread struct memprof_context_trace *running = &no_trace;
static __thread bool has_lost_clock;

static struct memprof_table setup_table = {
    .kind = MEMPROF_TRACE_SETUP, .capacity = 64 << 20, .is_inherited = true};
static struct memprof_trace_setup *setup;

#define STACK_HERE() ((uintptr_t)__builtin_dwarf_cfa())

#ifndef MEMPROF_ARCH_TICKS
#define MEMPROF_ARCH_TICKS memprof_clock
#endif

MEMPROF_INLINE void set_busy(struct memprof_context_trace *trace, uintptr_t stack_pointer)
{
    memprof_keep_order();
    trace->busy = stack_pointer;
    memprof_keep_order();
}

/* Of length 0 if NUMBER is too large. */
static union code code_of(uint32_t number)
{
    union code code = {0};
    if (number >> 7 * sizeof code.bytes == 0)
        code.length = (uint8_t)(memprof_encode_number(code.bytes, number) - code.bytes);
    return code;
}

MEMPROF_INLINE uint8_t *put_code(uint8_t *out, union code code)
{
    __builtin_memcpy(out, &code, sizeof code);
    return out + code.length;
}

MEMPROF_INLINE uint8_t *encode_function(uint8_t *out, uint32_t function)
{
    return put_code(out, (union code){function});
}

MEMPROF_INLINE uint64_t trace_clock(void)
{
    return MEMPROF_ARCH_TICKS();
}

/* The two readings of ticks show whether the thread was interrupted in between. */
static bool read_both_clocks(uint64_t *ticks, uint64_t *time)
{
    for (int tries = 0; tries < 8; tries++) {
        uint64_t before = trace_clock();
        *time = memprof_clock();
        uint64_t passed = trace_clock() - before;
        *ticks = before + passed / 2;
        if (passed < 2000)
            return true;
    }
    return false;
}

/* The longer the run, the better the ratio of the clocks is known. */
static void measure_tick(void)
{
    uint64_t ticks, time;
    if (!read_both_clocks(&ticks, &time) && setup->tick_length)
        return;
    ticks -= setup->origin_ticks;
    time -= setup->origin_time;
    for (; time >> 32; time >>= 1)
        ticks >>= 1;
    if ((int64_t)ticks > 0)
        setup->tick_length = (time << 32) / ticks;
}

/* Times the real probes, on a block that no capture holds. The least disturbed round counts. */
static void measure_cost(void)
{
    enum { ROUNDS = 32, CALLS = 128 };
    static struct {
        struct memprof_trace_block block;
        uint8_t events[CALLS * MEMPROF_TRACE_MARGIN];
    } scratch;
    static struct memprof_context_trace trace = {.limit = sizeof scratch.events};
    uintptr_t (*volatile enter)(uint32_t *) = MEMPROF_ABI(trace_enter);
    void (*volatile leave)(uintptr_t) = MEMPROF_ABI(trace_leave);
    uint32_t number = code_of(MEMPROF_TRACE_FIRST_FUNCTION).word;
    uint64_t least = UINT64_MAX;
    struct memprof_context_trace *own = running;
    running = &trace;
    for (int round = 0; round < ROUNDS; round++) {
        memprof_tracer_begin(&trace.tracer, &scratch.block, 0, 0, trace_clock());
        uint64_t inside = 0;
        for (int call = 0; call < CALLS; call++) {
            uintptr_t depth = enter(&number);
            inside -= trace.tracer.ticks;
            leave(depth);
            inside += trace.tracer.ticks;
        }
        uint64_t passed = trace.tracer.ticks - scratch.block.ticks;
        if (passed > 0 && passed < least) {
            least = passed;
            setup->inner_cost = (uint32_t)(inside * MEMPROF_TRACE_COST_SCALE / CALLS);
            setup->outer_cost = (uint32_t)((passed - inside) * MEMPROF_TRACE_COST_SCALE / CALLS);
        }
    }
    running = own;
}

static bool start_tracing(void)
{
    if (!setup && (setup = memprof_table_append(&setup_table, sizeof *setup)))
        read_both_clocks(&setup->origin_ticks, &setup->origin_time);
    return setup;
}

void memprof_trace_after_fork(void)
{
    memprof_trace_forget_blocks();
    if (setup) {
        setup->missed = 0;
        if (!memprof_counter_is_barred)
            read_both_clocks(&setup->origin_ticks, &setup->origin_time);
    }
    FOR_EACH_CONTEXT (context) {
        if (context->trace) {
            context->trace->tracer.block = &no_block;
            context->trace->limit = context->trace->sequence = 0;
        }
    }
}

static uintptr_t take_block(uintptr_t trace_address, uintptr_t writer)
{
    struct memprof_context_trace *trace = (struct memprof_context_trace *)trace_address;
    struct memprof_trace_block *block = NULL;
    memprof_lock();
    if (start_tracing()) {
        if (!setup->inner_cost)
            measure_cost();
        block =
            memprof_trace_exchange(trace->tracer.block == &no_block ? NULL : trace->tracer.block);
        measure_tick();
    }
    if (block)
        memprof_tracer_begin(&trace->tracer, block, (uint32_t)writer, ++trace->sequence,
                             trace_clock());
    memprof_unlock();
    trace->calls.is_listed = false;
    return block != NULL;
}

static uint32_t limit_of(const struct memprof_trace_block *block)
{
    return memprof_trace_room(block) - MEMPROF_TRACE_MARGIN;
}

static void stop_time(struct memprof_context_trace *trace, bool is_switch)
{
    if (!trace->limit)
        return;
    trace->limit = 0;
    uint64_t now = trace_clock();
    if (memprof_is_paused)
        memprof_tracer_pause(&trace->tracer, now, &trace->calls);
    if (is_switch)
        memprof_tracer_put(&trace->tracer, now, MEMPROF_TRACE_SWITCH);
    else
        memprof_tracer_run(&trace->tracer, now, 0);
}

/* What is slow happens between stop_time and this, so that it is no function's time. */
static bool start_time(struct memprof_context_trace *trace)
{
    uint32_t context_index = memprof_running_context->index;
    if (memprof_is_paused) {
        trace->calls.is_listed = false;
        return false;
    }
    if ((trace->tracer.block == &no_block ||
         trace->tracer.block->used + MEMPROF_TRACE_LIST_BYTES >= limit_of(trace->tracer.block)) &&
        !memprof_on_runtime_stack(take_block, (uintptr_t)trace, context_index))
        return false;
    memprof_tracer_run(&trace->tracer, trace_clock(), context_index);
    memprof_tracer_list(&trace->tracer, &trace->calls, context_index);
    trace->limit = limit_of(trace->tracer.block);
    return true;
}

static uintptr_t add_trace(uintptr_t context_address)
{
    struct memprof_context *context = (struct memprof_context *)context_address;
    if (!context->trace &&
        (context->trace = memprof_arena_take(&memprof_common_arena, sizeof *context->trace)))
        context->trace->tracer.block = &no_block;
    return 0;
}

/* The running context's trace, now busy; or null. */
static struct memprof_context_trace *claim(uintptr_t stack_pointer)
{
    bool may_trace = memprof_trace_is_wanted() && !memprof_holds_lock() && !has_lost_clock &&
                     !memprof_counter_is_barred;
    struct memprof_context *context = may_trace ? memprof_context_here() : NULL;
    if (context && !context->trace)
        memprof_under_lock(add_trace, (uintptr_t)context);
    struct memprof_context_trace *trace = context ? context->trace : NULL;
    if (!trace || trace->busy)
        return NULL;
    set_busy(trace, stack_pointer);
    if (memprof_open_calls_renew(&trace->calls, context->record->lives))
        trace->limit = 0;
    return running = trace;
}

static uintptr_t register_function(uintptr_t address, MEMPROF_UNUSED uintptr_t second)
{
    memprof_lock();
    bool is_started = start_tracing();
    memprof_unlock();
    struct memprof_frame_key frame_key = memprof_address_key(address, MEMPROF_KEY_FUNCTION);
    struct memprof_frame_key *record =
        is_started ? memprof_table_append(&setup_table, sizeof frame_key) : NULL;
    if (!record)
        return 0;
    *record = frame_key;
    uint32_t index = (uint32_t)(record - (struct memprof_frame_key *)(setup + 1));
    return code_of(MEMPROF_TRACE_FIRST_FUNCTION + index).word;
}

MEMPROF_INLINE uintptr_t push(struct memprof_context_trace *trace, union code function)
{
    uint32_t depth = memprof_open_calls_push(&trace->calls, function.word);
    set_busy(trace, 0);
    return depth;
}

static MEMPROF_NOINLINE uintptr_t enter_at_length(union code function,
                                                  struct memprof_context_trace *trace, uint64_t now)
{
    memprof_tracer_commit(&trace->tracer,
                          put_code(memprof_tracer_stamp(&trace->tracer, now, 1), function));
    return push(trace, function);
}

static MEMPROF_NOINLINE void leave_at_length(uintptr_t depth, struct memprof_context_trace *trace,
                                             uint64_t now)
{
    if (depth < trace->calls.depth) {
        memprof_tracer_leave(&trace->tracer, now, &trace->calls, (uint32_t)depth);
        trace->calls.depth = (uint32_t)depth;
    }
    set_busy(trace, 0);
}

static MEMPROF_COLD uintptr_t enter_slowly(uint32_t *number, uintptr_t address)
{
    struct memprof_context_trace *trace = claim(STACK_HERE());
    if (!trace) {
        if (setup && !memprof_is_paused && !memprof_holds_lock())
            __atomic_fetch_add(&setup->missed, 1, __ATOMIC_RELAXED);
        return MEMPROF_UNTIMED;
    }
    stop_time(trace, false);
    if (!*number)
        *number = (uint32_t)memprof_on_runtime_stack(register_function, address, 0);
    union code function = {*number};
    if (!function.word) {
        set_busy(trace, 0);
        return MEMPROF_UNTIMED;
    }
    return start_time(trace) ? enter_at_length(function, trace, trace_clock())
                             : push(trace, function);
}

static MEMPROF_COLD void leave_slowly(uintptr_t depth)
{
    struct memprof_context_trace *trace = depth < MEMPROF_UNTIMED ? claim(STACK_HERE()) : NULL;
    if (!trace)
        return;
    if (depth < trace->calls.depth) {
        stop_time(trace, false);
        if (start_time(trace))
            memprof_tracer_leave(&trace->tracer, trace_clock(), &trace->calls, (uint32_t)depth);
        trace->calls.depth = (uint32_t)depth;
    }
    set_busy(trace, 0);
}

/* Whether the probe may go on, in which case the trace is busy. */
MEMPROF_INLINE bool claim_quickly(struct memprof_context_trace *trace, uintptr_t stack_pointer)
{
    if (unlikely(trace->busy || memprof_is_paused))
        return false;
    set_busy(trace, stack_pointer);
    if (likely(trace->tracer.block->used < trace->limit))
        return true;
    set_busy(trace, 0);
    return false;
}

/* A processor runs some forty other instructions in the shadow of a clock read, so the two
   probes keep to that. They branch on the interval's length: a store whose address waited for
   the clock would hold up the loads after it. */

MEMPROF_EXPORT uintptr_t MEMPROF_ABI(trace_enter)(uint32_t *number)
{
    struct memprof_context_trace *trace = running;
    union code function = {*number};
    if (unlikely(!function.word || !claim_quickly(trace, STACK_HERE())))
        return enter_slowly(number, (uintptr_t)__builtin_return_address(0) - 1);
    struct memprof_trace_block *block = trace->tracer.block;
    size_t used = block->used;
    uint64_t now = trace_clock(), passed = now - trace->tracer.ticks;
    if (unlikely(passed >= SHORT_INTERVALS))
        return enter_at_length(function, trace, now);
    trace->tracer.ticks = now;
    uint8_t *events = (uint8_t *)(block + 1);
    events[used] = (uint8_t)(2 * passed + 1);
    put_code(&events[used + 1], function);
    memprof_keep_order();
    block->used = (uint32_t)used + 1 + function.length;
    return push(trace, function);
}

MEMPROF_EXPORT void MEMPROF_ABI(trace_leave)(uintptr_t depth)
{
    struct memprof_context_trace *trace = running;
    if (unlikely(!claim_quickly(trace, STACK_HERE()))) {
        leave_slowly(depth);
        return;
    }
    struct memprof_trace_block *block = trace->tracer.block;
    size_t used = block->used;
    uint64_t now = trace_clock(), passed = now - trace->tracer.ticks;
    if (unlikely(passed >= SHORT_INTERVALS || trace->calls.depth != depth + 1)) {
        leave_at_length(depth, trace, now);
        return;
    }
    trace->tracer.ticks = now;
    trace->calls.depth = (uint32_t)depth;
    ((uint8_t *)(block + 1))[used] = (uint8_t)(2 * passed);
    memprof_keep_order();
    block->used = (uint32_t)used + 1;
    set_busy(trace, 0);
}

void memprof_trace_suspend(void)
{
    struct memprof_context_trace *trace = running;
    running = &no_trace;
    if (trace->busy)
        return;
    set_busy(trace, STACK_HERE());
    stop_time(trace, true);
    set_busy(trace, 0);
}

void memprof_trace_resume(void)
{
    struct memprof_context_trace *trace =
        memprof_running_context->trace ? claim(STACK_HERE()) : NULL;
    if (!trace)
        return;
    if (!trace->limit)
        start_time(trace);
    set_busy(trace, 0);
}

void memprof_trace_end(void)
{
    if (!memprof_running_context->trace || has_lost_clock)
        return;
    MEMPROF_ABI(trace_leave)(0);
    memprof_trace_suspend();
    memprof_lock();
    if (setup)
        measure_tick();
    memprof_unlock();
}

void memprof_trace_lose_clock(void)
{
    memprof_trace_end();
    has_lost_clock = true;
}

void memprof_trace_unwind(uintptr_t stack_pointer)
{
    struct memprof_context_trace *trace = memprof_running_context->trace;
    if (trace && trace->busy && trace->busy <= stack_pointer) {
        trace->calls.is_listed = false;
        trace->limit = 0;
        set_busy(trace, 0);
    }
}
