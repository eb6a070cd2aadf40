/* SPDX-License-Identifier: 0BSD */
/* What mode=trace adds to the probes of abi.h and to the format of capture.h. */
#ifndef MEMPROF_TRACE_H
#define MEMPROF_TRACE_H

#include <memprof/abi.h>
#include <memprof/capture.h>

#ifndef __cplusplus
/* Begins a timed call of the function that calls this, and returns how many
   were open before. NUMBER is a zeroed word of that function's own; on bare
   metal it is null. */
uintptr_t MEMPROF_ABI(trace_enter)(uint32_t *number);
/* Ends calls until at most DEPTH are open. So it also serves where a jump or
   an exception lands, and may be repeated. */
void MEMPROF_ABI(trace_leave)(uintptr_t depth);
/* Bare metal: comes before the entry probe of compact.h, whose time varies and
   is then left out. */
void MEMPROF_ABI(trace_approach)(void);
#endif

enum {
    /* memprof_trace_setup, then a memprof_frame_key for each function number from
       1. With no frame keys, a function's number is an address in it. */
    MEMPROF_TRACE_SETUP = 0x28,
    /* memprof_trace_block, then events. The owner only tells blocks apart. */
    MEMPROF_TRACE_BLOCK,
    /* The same, but no table: Linux adds these without end, each writer's in order. */
    MEMPROF_TRACE_STREAM_BLOCK
};

enum { MEMPROF_TRACE_COST_SCALE = 256 };

struct memprof_trace_setup {
    /* The trace's own clock read origin_ticks at origin_time on the header's. */
    uint64_t origin_ticks, origin_time;
    uint64_t tick_length; /* in 2^-32 of the header's ticks */
    /* The probes' ticks from an entry to its exit, and from there to the next
       entry; times MEMPROF_TRACE_COST_SCALE. */
    uint32_t inner_cost, outer_cost;
    uint32_t missed; /* calls that could not be timed */
    uint32_t reserved;
};

/* A writer is a context on Linux, and the whole chip on bare metal. A block
   can be read without those before it. */
struct memprof_trace_block {
    uint64_t ticks;
    uint32_t writer;
    uint32_t sequence; /* of the writer's blocks, from 1 */
    uint32_t used;     /* bytes of events */
    uint32_t reserved;
};

/* Numbers are ULEB128. An event starts with twice the ticks since the one
   before. If that is all, the innermost call ends. If 1 is added, a number
   follows: one of these, or else the function that is entered. */
enum memprof_trace_event {
    /* context: whose time passes from here on; 0 for nobody's, as when a block starts */
    MEMPROF_TRACE_RUN,
    /* depth, count, that many functions from the outermost: the open calls.
       The time until the next event went into writing them. */
    MEMPROF_TRACE_STACK,
    MEMPROF_TRACE_UNWIND, /* depth: calls end until so many are open */
    MEMPROF_TRACE_WAIT,   /* more ticks, in units of 2^MEMPROF_TRACE_WAIT_BITS */
    MEMPROF_TRACE_GAP,    /* the context's events are missing until its next STACK */
    MEMPROF_TRACE_SKIP,   /* the time until the next event is the probes' */
    MEMPROF_TRACE_SWITCH, /* Linux: as RUN 0, because the thread turns to another context */
    MEMPROF_TRACE_FIRST_FUNCTION
};
enum { MEMPROF_TRACE_WAIT_BITS = 28 };

#endif
