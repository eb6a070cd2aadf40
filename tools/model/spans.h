/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The calls that mode=trace timed: one by one, and summed by function. */
#ifndef MEMPROF_MODEL_SPANS_H
#define MEMPROF_MODEL_SPANS_H

#include "model/profile.h"

/* On the run's own timeline, so the probes' cost is still in it. A call that was open at an edge
   of the trace is cut there. */
struct span {
    uint64_t start, end;
    uint64_t caller_start; /* UINT64_MAX if it has no caller */
    uint64_t entry;        /* its number in the order in which the calls began */
    uint32_t thread, function;
};

/* As a function: within a call, another task, fiber or interrupt handler ran instead. */
#define SPAN_SWITCHED_OUT PROFILE_NONE

/* Returns false to stop. */
typedef bool span_visitor(const struct span *span, void *data);

/* Visits each call, a thread's in the order of their ends. It can be repeated. A profile of
   several runs has none. */
bool profile_spans(const struct profile *profile, span_visitor *visit, void *data, GError **error);

enum { TIMING_STEP_BITS = 5, TIMING_CLASSES = 64 << TIMING_STEP_BITS };

/* Without the probes' cost, and without the time in which its task was switched out. */
struct timing {
    double self_time, total_time; /* a recursion counts once */
    uint64_t calls;               /* those seen from entry to exit, which the rest describes */
    uint64_t shortest, longest;
    uint32_t classes[TIMING_CLASSES]; /* private */
};

/* Classes of times, with 2^STEP_BITS equal steps within each power of two. */
static inline unsigned time_class(uint64_t time, unsigned step_bits)
{
    unsigned shift = size_class_of(time >> (step_bits + 1));
    return (shift << step_bits) + (unsigned)(time >> shift);
}

void timing_add_call(struct timing *timing, uint64_t time);

/* The time that PERCENT of the calls did not exceed, to within 1.6%. */
uint64_t timing_percentile(const struct timing *timing, unsigned percent);

static inline uint64_t whole_nanoseconds(double time)
{
    return (uint64_t)CLAMP(time + 0.5, 0, 0x1p62);
}

/* What is taken out for the probes is a mean, so a sum of very short calls can be negative. */
static inline uint64_t timing_total(const struct timing *timing)
{
    return whole_nanoseconds(timing->total_time);
}

static inline uint64_t timing_self(const struct timing *timing)
{
    return MIN(whole_nanoseconds(timing->self_time), timing_total(timing));
}

#endif
