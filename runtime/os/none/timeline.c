/* SPDX-License-Identifier: 0BSD */
/* The system heap over time, for a port with a clock. */
#include "state.h"

#include "buckets.h"

static struct {
    uint64_t end; /* of the bucket */
    unsigned bucket;
    memprof_count peak_bytes;
} latest;

static void merge_pairs(struct memprof_timeline *timeline)
{
    memprof_merge_buckets(timeline, memprof_layout.timeline_buckets);
    latest.bucket = memprof_layout.timeline_buckets / 2U;
}

void memprof_note_live_bytes(const struct memprof_heap *heap)
{
    if (heap != memprof_layout.heaps)
        return;
    memprof_read_clock();
    uint64_t now = memprof_layout.header->duration;
    struct memprof_timeline *timeline = memprof_layout.timeline;
    if (!timeline->bucket_ticks)
        latest.end = timeline->bucket_ticks = 1024;
    for (; now >= latest.end; latest.end += timeline->bucket_ticks)
        if (++latest.bucket == memprof_layout.timeline_buckets)
            merge_pairs(timeline);

    memprof_count level = heap->peak_bytes - heap->room + 1;
    timeline->buckets[latest.bucket].last = level;
    if (level > timeline->buckets[latest.bucket].highest)
        timeline->buckets[latest.bucket].highest = level;
    if (heap->peak_bytes != latest.peak_bytes) {
        latest.peak_bytes = heap->peak_bytes;
        memprof_layout.heaps->peak_time = now;
    }
}
