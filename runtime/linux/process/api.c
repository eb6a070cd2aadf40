/* SPDX-License-Identifier: 0BSD */
/* Pausing, markers and tags: the API of memprof.h but for tasks. */
#include "capture/file.h"
#include "core/snapshot.h"
#include "heap/events.h"
#include "heap/heap.h"
#include "heap/inheritance.h"
#include "heap/quotas.h"
#include "heap/timeline.h"
#include "trace/trace.h"

#define MEMPROF_ENABLE
#include <memprof.h>

static struct memprof_table markers = {.kind = MEMPROF_MARKERS, .capacity = 256 << 20};

MEMPROF_EXPORT void memprof_start(void)
{
    memprof_heap_pause(false);
    memprof_trace_resume();
}

MEMPROF_EXPORT void memprof_stop(void)
{
    memprof_heap_pause(true);
    memprof_trace_suspend();
}

/* A signal handler's call may find the context busy. */
static struct memprof_context *begin_recording(void)
{
    struct memprof_context *context = memprof_context_here();
    if (!context || context->recording)
        return NULL;
    memprof_set_recording(context, true);
    memprof_begin_history_if_due(context);
    return context;
}

/* In a file that is mapped, everything but the time is there already. */
MEMPROF_EXPORT void memprof_flush(void)
{
    struct memprof_context *context = begin_recording();
    if (!context)
        return;
    memprof_timeline_tick(context);
    if (!memprof_file_is_mapped()) {
        memprof_heap_lock(context);
        memprof_quotas_reclaim();
        memprof_lock();
        memprof_storage_save(memprof_header->state == MEMPROF_EXITED ? MEMPROF_EXITED
                                                                     : MEMPROF_FLUSHED);
        memprof_unlock();
        memprof_heap_unlock();
    }
    memprof_set_recording(context, false);
}

/* Hold the heap lock, with no quotas out, so that the totals stand still. */
static bool take_snapshot(uint32_t marker)
{
    uint32_t first = memprof_first_own_totals(),
             end = (uint32_t)(memprof_totals_table.used / sizeof(struct memprof_totals));
    size_t room = memprof_whole_pages(2 * sizeof(struct memprof_chunk) +
                                      (end - first) * sizeof(struct memprof_holding));
    struct memprof_chunk *chunk = memprof_map(room, PROT_READ | PROT_WRITE);
    if (!chunk)
        return false;
    size_t held = memprof_copy_holdings((struct memprof_holding *)(chunk + 1), end - first,
                                        memprof_numbered_totals(first), end - first);
    *chunk = (struct memprof_chunk){.kind = MEMPROF_SNAPSHOT,
                                    .owner = marker,
                                    .length = (uint32_t)(held * sizeof(struct memprof_holding))};
    memprof_lock();
    bool is_kept = held == 0 || memprof_storage_append(chunk, memprof_chunk_after(chunk));
    munmap(chunk, room);
    memprof_unlock();
    return is_kept;
}

static void mark(const char *name, enum memprof_marker_kind kind, struct memprof_caller caller)
{
    struct memprof_context *context = begin_recording();
    if (!context) {
        memprof_lose(MEMPROF_LOST_EVENTS);
        return;
    }
    struct memprof_marker wanted = {.name = memprof_name(name),
                                    .path = memprof_path_here(context, caller)->path,
                                    .context = context->index,
                                    .kind = kind};
    memprof_heap_lock(context);
    memprof_quotas_reclaim();
    struct memprof_marker *marker = memprof_table_append(&markers, sizeof *marker);
    if (marker) {
        uint32_t index = (uint32_t)(marker - (struct memprof_marker *)markers.base);
        wanted.time = memprof_timeline_note();
        wanted.live_bytes = memprof_live_bytes();
        if (memprof_has_snapshot(kind) && !take_snapshot(index))
            memprof_lose(MEMPROF_LOST_STORAGE);
        *marker = wanted;
        if (memprof_records_events)
            memprof_events_write(
                context, (struct memprof_event_record){MEMPROF_EVENT_MARKER, .index = index});
    } else {
        memprof_lose(MEMPROF_LOST_EVENTS);
    }
    memprof_heap_unlock();
    memprof_set_recording(context, false);
}

MEMPROF_EXPORT void memprof_mark(const char *name)
{
    mark(name, MEMPROF_MARK, MEMPROF_CALLER());
}

MEMPROF_EXPORT void memprof_snapshot(const char *name)
{
    mark(name, MEMPROF_MARK_SNAPSHOT, MEMPROF_CALLER());
}

MEMPROF_EXPORT void memprof_tag_push(const char *name)
{
    struct memprof_context *context = memprof_context_here();
    if (!context)
        return;
    uint32_t tag = memprof_name(name);
    size_t depth = context->tag_depth++;
    memprof_keep_order();
    if (depth < MEMPROF_MOST_TAGS)
        context->tags[depth] = tag;
}

MEMPROF_EXPORT void memprof_tag_pop(void)
{
    if (memprof_running_context->tag_depth > 0)
        memprof_running_context->tag_depth--;
}
