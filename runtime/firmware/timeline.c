/* SPDX-License-Identifier: 0BSD */
/* The system heap over time, for a port with a clock. */
#include "state.h"

#include "core/buckets.h"

static struct {
    uint64_t end; /* of the bucket */
    unsigned bucket;
    memprof_count peak_bytes;
} latest;

static __attribute__((noinline)) void next_bucket(struct memprof_timeline *timeline)
{
    if (!timeline->bucket_ticks) {
        timeline->bucket_ticks = 1024;
    } else if (++latest.bucket == memprof_layout.timeline_buckets) {
        memprof_merge_buckets(timeline, latest.bucket);
        latest.bucket /= 2;
    }
    latest.end += timeline->bucket_ticks;
}

void memprof_note_live_bytes(const struct memprof_heap *changed)
{
    struct memprof_heap *heap = memprof_layout.heaps;
    if (changed != heap)
        return;
    memprof_read_clock();
    struct memprof_timeline *timeline = memprof_layout.timeline;
    while (memprof_layout.header->duration >= latest.end)
        next_bucket(timeline);

    memprof_count level = heap->peak_bytes - heap->headroom + 1;
    timeline->buckets[latest.bucket].last = level;
    if (level > timeline->buckets[latest.bucket].highest)
        timeline->buckets[latest.bucket].highest = level;
    if (heap->peak_bytes != latest.peak_bytes) {
        latest.peak_bytes = heap->peak_bytes;
        heap->peak_time = memprof_layout.header->duration;
    }
}
