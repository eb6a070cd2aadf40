/* SPDX-License-Identifier: 0BSD */
/* The timeline of a run of unknown length, for the target and for the host's replay. */
#ifndef MEMPROF_BUCKETS_H
#define MEMPROF_BUCKETS_H

#include <memprof/capture.h>

/* Doubles the length of the first COUNT buckets, which frees the later half of them. */
static inline void memprof_merge_buckets(struct memprof_timeline *timeline, unsigned count)
{
    for (unsigned from = 0; from < count; from++) {
        memprof_count highest = timeline->buckets[from].highest;
        memprof_count last = timeline->buckets[from].last;
        timeline->buckets[from].highest = timeline->buckets[from].last = 0;
        if (highest > timeline->buckets[from / 2].highest)
            timeline->buckets[from / 2].highest = highest;
        if (last)
            timeline->buckets[from / 2].last = last;
    }
    timeline->bucket_ticks *= 2;
}

#endif
