/* SPDX-License-Identifier: 0BSD */
/* Follows timed calls, and writes the events of <memprof/trace.h>. The caller sees to it that
   the block has room. */
#ifndef MEMPROF_CORE_TRACER_H
#define MEMPROF_CORE_TRACER_H

#include "encode.h"

#include <memprof/trace.h>

/* What an entry returns if it is not timed: no exit reaches this depth. */
#define MEMPROF_UNTIMED (UINTPTR_MAX / 2)

enum {
    MEMPROF_LONGEST_TRACE_NUMBER = 5,
    /* For an event after a long wait, then the two that close a block. */
    MEMPROF_TRACE_MARGIN = 64,
    /* What memprof_tracer_list may write. */
    MEMPROF_TRACE_LIST_BYTES = 32 + MEMPROF_TRACED_CALLERS * MEMPROF_LONGEST_TRACE_NUMBER
};

struct memprof_tracer {
    struct memprof_trace_block *block;
    uint64_t ticks; /* of the latest event */
};

/* The including file defines these. */
static uint64_t trace_clock(void);
/* Encodes an entry of memprof_open_calls.functions. */
static uint8_t *encode_function(uint8_t *out, uint32_t function);

static inline uint8_t *memprof_tracer_next(const struct memprof_tracer *tracer)
{
    return (uint8_t *)(tracer->block + 1) + tracer->block->used;
}

static inline void memprof_tracer_commit(struct memprof_tracer *tracer, const uint8_t *end)
{
    /* A killed run leaves whole events only. */
    memprof_keep_order();
    tracer->block->used = (uint32_t)(end - (uint8_t *)(tracer->block + 1));
}

static inline void memprof_tracer_begin(struct memprof_tracer *tracer,
                                        struct memprof_trace_block *block, uint32_t writer,
                                        uint32_t sequence, uint64_t now)
{
    block->used = 0;
    memprof_keep_order();
    block->writer = writer;
    block->sequence = sequence;
    block->ticks = tracer->ticks = now;
    tracer->block = block;
}

/* These two return where the event's numbers go. A clock that steps back stands still. */
static inline uint8_t *memprof_tracer_stamp(struct memprof_tracer *tracer, uint64_t now,
                                            unsigned has_number)
{
    uint8_t *out = memprof_tracer_next(tracer);
    uint64_t passed = now > tracer->ticks ? now - tracer->ticks : 0;
    tracer->ticks += passed;
    if (passed >> MEMPROF_TRACE_WAIT_BITS) {
        *out++ = 1;
        *out++ = MEMPROF_TRACE_WAIT;
        out = memprof_encode_number(out, (uint32_t)(passed >> MEMPROF_TRACE_WAIT_BITS));
    }
    uint32_t rest = (uint32_t)passed & ((UINT32_C(1) << MEMPROF_TRACE_WAIT_BITS) - 1);
    return memprof_encode_number(out, 2 * rest + has_number);
}

static inline uint8_t *memprof_tracer_event(struct memprof_tracer *tracer, uint64_t now,
                                            uint32_t event)
{
    return memprof_encode_number(memprof_tracer_stamp(tracer, now, 1), event);
}

/* For an event with no operands, or a function that is entered. */
static inline void memprof_tracer_put(struct memprof_tracer *tracer, uint64_t now, uint32_t event)
{
    memprof_tracer_commit(tracer, memprof_tracer_event(tracer, now, event));
}

static inline void memprof_tracer_run(struct memprof_tracer *tracer, uint64_t now, uint32_t context)
{
    uint8_t *out = memprof_tracer_event(tracer, now, MEMPROF_TRACE_RUN);
    memprof_tracer_commit(tracer, memprof_encode_number(out, context));
}

/* Returns how many calls were open before. */
MEMPROF_INLINE uint32_t memprof_open_calls_push(struct memprof_open_calls *calls, uint32_t function)
{
    uint32_t depth = calls->depth++;
    if (likely(depth < MEMPROF_TRACED_CALLERS))
        calls->functions[depth] = function;
    return depth;
}

/* A thread that takes over an ended one's record has none of its calls. Returns whether so. */
MEMPROF_INLINE bool memprof_open_calls_renew(struct memprof_open_calls *calls, uint32_t lives)
{
    if (calls->lives == lives)
        return false;
    calls->lives = lives;
    calls->has_gap = calls->depth > 0;
    calls->depth = calls->is_listed = 0;
    return true;
}

/* Says that calls end until DEPTH, which is fewer than now, are open. */
MEMPROF_INLINE void memprof_tracer_leave(struct memprof_tracer *tracer, uint64_t now,
                                         const struct memprof_open_calls *calls, uint32_t depth)
{
    uint8_t *out =
        calls->depth == depth + 1
            ? memprof_tracer_stamp(tracer, now, 0)
            : memprof_encode_number(memprof_tracer_event(tracer, now, MEMPROF_TRACE_UNWIND), depth);
    memprof_tracer_commit(tracer, out);
}

/* Recording stops while the context's time runs. */
MEMPROF_INLINE void memprof_tracer_pause(struct memprof_tracer *tracer, uint64_t now,
                                         struct memprof_open_calls *calls)
{
    memprof_tracer_put(tracer, now, MEMPROF_TRACE_GAP);
    calls->is_listed = false;
}

MEMPROF_INLINE bool memprof_tracer_needs_list(const struct memprof_open_calls *calls)
{
    return !calls->is_listed || calls->has_gap;
}

/* Comes before the events of CONTEXT, whose time runs, so that each block can be read alone. */
MEMPROF_INLINE void memprof_tracer_list(struct memprof_tracer *tracer,
                                        struct memprof_open_calls *calls, uint32_t context)
{
    if (!memprof_tracer_needs_list(calls))
        return;
    if (calls->has_gap)
        memprof_tracer_put(tracer, trace_clock(), MEMPROF_TRACE_GAP);
    uint32_t count = calls->depth < MEMPROF_TRACED_CALLERS ? calls->depth : MEMPROF_TRACED_CALLERS;
    uint8_t *out = memprof_tracer_event(tracer, tracer->ticks, MEMPROF_TRACE_STACK);
    out = memprof_encode_number(memprof_encode_number(out, calls->depth), count);
    for (uint32_t i = 0; i < count; i++)
        out = encode_function(out, calls->functions[i]);
    memprof_tracer_commit(tracer, out);
    memprof_tracer_run(tracer, trace_clock(), context);
    calls->is_listed = true;
    calls->has_gap = false;
}

#endif
