/* SPDX-License-Identifier: 0BSD */
#include "heap/timeline.h"

#include "core/timeline.h"
#include "heap/quotas.h"
#include "thread/stack_saving.h"

enum { FIRST_BUCKET_TICKS = MEMPROF_CLOCK_RATE / 100000, LONGEST_INTERVAL = 128 << 10 };

void (*memprof_timeline_observer)(uint64_t now, uint64_t live_bytes, struct memprof_range leaving);

static struct memprof_timeline *timeline;
static struct memprof_timeline_cursor cursor;
static memprof_count noted_peak;

bool memprof_timeline_start(void)
{
    struct memprof_timeline *fresh = memprof_storage_block(MEMPROF_TIMELINE, 0, sizeof *fresh);
    /* A child can go on in what is left of its parent's. */
    timeline = fresh ? fresh : timeline;
    cursor = (struct memprof_timeline_cursor){0};
    noted_peak = 0;
    if (timeline)
        timeline->bucket_ticks = FIRST_BUCKET_TICKS;
    return fresh;
}

uint64_t memprof_timeline_note(void)
{
    uint64_t now = memprof_clock();
    memprof_count live = memprof_live_bytes(), highest = live;
    if (noted_peak != memprof_system_heap->peak_bytes) {
        highest = noted_peak = memprof_system_heap->peak_bytes;
        memprof_system_heap->peak_time = now;
    }
    memprof_timeline_add(timeline, MEMPROF_TIMELINE_BUCKETS, &cursor, now, live, highest);
    memprof_header->duration = now;
    return now;
}

/* Returns the live bytes. */
static memprof_count tick(struct memprof_context *context)
{
    memprof_heap_lock(context);
    uint64_t now = memprof_timeline_note();
    bool is_busy = now - context->latest_tick < timeline->bucket_ticks / 4;
    intptr_t longest = (intptr_t)memprof_larger(LONGEST_INTERVAL, noted_peak / 1024);
    memprof_count live_bytes = cursor.live_bytes;
    memprof_heap_unlock();
    intptr_t interval = is_busy ? context->tick_interval + context->tick_interval / 4 + 64 : 0;
    context->tick_interval = interval < longest ? interval : longest;
    /* Uneven, so that ticks do not keep step with a loop. */
    context->until_tick = context->tick_interval - (intptr_t)(now % 1024);
    context->latest_tick = now;
    return live_bytes;
}

void memprof_timeline_tick(struct memprof_context *context)
{
    bool is_saved = memprof_stack_save(context);
    memprof_count live_bytes = tick(context);
    memprof_timeline_observer(context->latest_tick, live_bytes, (struct memprof_range){0});
    if (is_saved)
        memprof_stack_restore(context);
}

void memprof_timeline_tick_at_free(struct memprof_context *context, const void *block, size_t size)
{
    bool is_saved = memprof_stack_save(context);
    memprof_count live_bytes = tick(context);
    if (block)
        memprof_timeline_observer(
            context->latest_tick, live_bytes,
            (struct memprof_range){(uintptr_t)block, (uintptr_t)block + size});
    if (is_saved)
        memprof_stack_restore(context);
}
