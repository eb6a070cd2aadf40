/* SPDX-License-Identifier: 0BSD */
/* The system heap over a run of unknown length, in a fixed number of buckets. */
#ifndef MEMPROF_CORE_TIMELINE_H
#define MEMPROF_CORE_TIMELINE_H

#include "port.h"

/* Starts as zeros. */
struct memprof_timeline_cursor {
    uint64_t start; /* of the bucket */
    unsigned bucket;
    memprof_count live_bytes; /* at the latest note */
};

MEMPROF_INLINE memprof_count memprof_larger(memprof_count one, memprof_count other)
{
    return one > other ? one : other;
}

/* Doubles the length of the buckets, which frees the later half of them. */
static inline void memprof_timeline_merge(struct memprof_timeline *timeline, unsigned buckets)
{
    for (unsigned from = 0; from < buckets; from++) {
        memprof_pause();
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

/* The heap holds LIVE_BYTES now, and has held up to HIGHEST since the latest note. The timeline
   has an even number of BUCKETS, of at least one tick. NOW never goes back. */
MEMPROF_INLINE void memprof_timeline_add(struct memprof_timeline *timeline, unsigned buckets,
                                         struct memprof_timeline_cursor *cursor, uint64_t now,
                                         memprof_count live_bytes, memprof_count highest)
{
    while (unlikely(now - cursor->start >= timeline->bucket_ticks)) {
        memprof_pause();
        cursor->start += timeline->bucket_ticks;
        if (++cursor->bucket == buckets) {
            memprof_timeline_merge(timeline, buckets);
            cursor->bucket /= 2;
        }
    }
    memprof_pause();
    /* What was held when the bucket began counts towards it. */
    highest = memprof_larger(highest, cursor->live_bytes);
    cursor->live_bytes = live_bytes;
    __typeof__(timeline->buckets[0]) *bucket = &timeline->buckets[cursor->bucket];
    bucket->highest = memprof_larger(bucket->highest, highest + 1);
    bucket->last = live_bytes + 1;
}

#endif
