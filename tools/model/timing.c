/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The spread of a function's times, in a histogram with equal steps within each power of two. */
#include "config.h"

#include "model/spans.h"

enum { STEPS = 1 << TIMING_STEP_BITS };

void timing_add_call(struct timing *timing, uint64_t time)
{
    timing->shortest = timing->calls++ ? MIN(timing->shortest, time) : time;
    timing->longest = MAX(timing->longest, time);
    timing->classes[time_class(time, TIMING_STEP_BITS)]++;
}

uint64_t timing_percentile(const struct timing *timing, unsigned percent)
{
    uint64_t rank = (timing->calls * percent + 99) / 100, seen = 0;
    for (unsigned index = 0; index < TIMING_CLASSES; index++) {
        seen += timing->classes[index];
        if (seen < rank)
            continue;
        unsigned shift = MAX(index / STEPS, 1) - 1;
        uint64_t middle = ((uint64_t)(index - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
        return CLAMP(middle, timing->shortest, timing->longest);
    }
    return timing->longest;
}
