/* SPDX-License-Identifier: 0BSD */
/* Writes the events of <memprof/trace.h>. The caller keeps others out, and sees
   to it that the block has room. */
#ifndef MEMPROF_TRACER_H
#define MEMPROF_TRACER_H

#include "encode.h"

#include <memprof/trace.h>

/* What an entry returns if it is not timed: no exit reaches this depth. */
#define MEMPROF_UNTIMED (UINTPTR_MAX / 2)

enum {
    MEMPROF_LONGEST_TRACE_NUMBER = 5,
    /* For an event after a long wait, then the two that close a block. */
    MEMPROF_TRACE_MARGIN = 64
};

struct memprof_tracer {
    struct memprof_trace_block *block;
    uint64_t ticks; /* of the latest event */
};

static inline uint8_t *memprof_tracer_next(const struct memprof_tracer *tracer)
{
    return (uint8_t *)(tracer->block + 1) + tracer->block->used;
}

static inline void memprof_tracer_commit(struct memprof_tracer *tracer, const uint8_t *end)
{
    /* A killed run leaves whole events only. */
    __asm__ volatile("" ::: "memory");
    tracer->block->used = (uint32_t)(end - (uint8_t *)(tracer->block + 1));
}

static inline void memprof_tracer_begin(struct memprof_tracer *tracer,
                                        struct memprof_trace_block *block, uint32_t writer,
                                        uint32_t sequence, uint64_t now)
{
    block->used = 0;
    __asm__ volatile("" ::: "memory");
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

/* For GAP, or a function that is entered. */
static inline void memprof_tracer_put(struct memprof_tracer *tracer, uint64_t now, uint32_t event)
{
    memprof_tracer_commit(tracer, memprof_tracer_event(tracer, now, event));
}

static inline void memprof_tracer_run(struct memprof_tracer *tracer, uint64_t now, uint32_t context)
{
    uint8_t *out = memprof_tracer_event(tracer, now, MEMPROF_TRACE_RUN);
    memprof_tracer_commit(tracer, memprof_encode_number(out, context));
}

static inline void memprof_tracer_leave(struct memprof_tracer *tracer, uint64_t now,
                                        uint32_t old_depth, uint32_t depth)
{
    uint8_t *out =
        old_depth == depth + 1
            ? memprof_tracer_stamp(tracer, now, 0)
            : memprof_encode_number(memprof_tracer_event(tracer, now, MEMPROF_TRACE_UNWIND), depth);
    memprof_tracer_commit(tracer, out);
}

/* Returns where the COUNT outermost functions go, for the caller to commit. */
static inline uint8_t *memprof_tracer_stack(struct memprof_tracer *tracer, uint32_t depth,
                                            uint32_t count)
{
    uint8_t *out = memprof_tracer_event(tracer, tracer->ticks, MEMPROF_TRACE_STACK);
    return memprof_encode_number(memprof_encode_number(out, depth), count);
}

#endif
