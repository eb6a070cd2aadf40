/* SPDX-License-Identifier: 0BSD */
/* The heaps over time, for a port with a clock. */
#include "state.h"

#include "core/timeline.h"

enum { FIRST_BUCKET_TICKS = 1024 };

void memprof_note_heap(unsigned heap_index, bool is_peak)
{
    static struct memprof_timeline_cursor cursor;
    if (heap_index && !is_peak)
        return;
    memprof_read_clock();
    uint64_t now = memprof_layout.header->duration;
    struct memprof_heap *heap = &memprof_layout.heaps[heap_index];
    if (is_peak)
        heap->peak_time = now;
    if (heap_index)
        return;
    struct memprof_timeline *timeline = memprof_layout.timeline;
    if (!timeline->bucket_ticks)
        timeline->bucket_ticks = FIRST_BUCKET_TICKS;
    memprof_count live_bytes = heap->peak_bytes - heap->headroom;
    memprof_timeline_add(timeline, memprof_layout.timeline_buckets, &cursor, now, live_bytes,
                         live_bytes);
}
