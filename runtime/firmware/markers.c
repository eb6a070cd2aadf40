/* SPDX-License-Identifier: 0BSD */
/* The API that marks moments and pauses the recording. */
#include "state.h"

void memprof_add_marker(const struct memprof_context *context, unsigned path, uint32_t name,
                        enum memprof_marker_kind kind)
{
    if (!context) /* which has counted as a loss */
        return;
    struct memprof_marker *marker = memprof_take(TABLE_MARKERS, sizeof *marker);
    if (!marker) {
        memprof_want(memprof_state.header->lost[MEMPROF_LOST_STORAGE],
                     kind == MEMPROF_MARK ? sizeof *marker : 4U * memprof_state.slab_bytes,
                     MEMPROF_LOST_STORAGE);
        return;
    }
    memprof_state.markers++;
    memprof_read_clock();
    marker->time = memprof_state.header->duration;
    marker->name = name;
    marker->path = path;
    marker->context = context->index;
    marker->kind = kind;
    memprof_pause();
    if (memprof_state.header->flags & MEMPROF_HAS_EVENTS)
        memprof_events_mark(context);
    else
        memprof_totals_mark(marker);
}

static void *add_named_marker(void *name, uintptr_t kind)
{
    memprof_add_marker(memprof_running_context(), 0, memprof_intern(name),
                       (enum memprof_marker_kind)kind);
    return NULL;
}

static void mark(enum memprof_marker_kind kind, const char *name)
{
    memprof_run_and_send((void *)name, kind, add_named_marker);
}

REPLACEABLE(memprof_mark);
void memprof_mark_alone(const char *name)
{
    mark(MEMPROF_MARK, name);
}

REPLACEABLE(memprof_snapshot);
void memprof_snapshot_alone(const char *name)
{
    mark(MEMPROF_MARK_SNAPSHOT, name);
}

static MEMPROF_NOINLINE void set_stopped(uint8_t stopped)
{
    MEMPROF_ABI(begin)();
    memprof_room()->was_stopped |= memprof_state.stopped = stopped;
    memprof_tell_trace();
}

REPLACEABLE(memprof_start);
void memprof_start_alone(void)
{
    set_stopped(0);
}

REPLACEABLE(memprof_stop);
void memprof_stop_alone(void)
{
    set_stopped(1);
}

/* Reading the clock once in each wrap is not enough when the readings are a
   whole wrap apart, so this counts the wraps too. */
static void *count_wrap(void *unused, __attribute__((unused)) uintptr_t number)
{
    static uint32_t wraps;
    memprof_read_clock();
    uint64_t *duration = &memprof_state.header->duration;
    uint32_t first_reading = memprof_state.clock - (uint32_t)*duration;
    if ((uint32_t)((*duration + first_reading) >> 32) < ++wraps)
        *duration += (uint64_t)1 << 32;
    return unused;
}

void memprof_clock_wrapped(void)
{
    if (memprof_has_begun())
        memprof_run(NULL, 0, count_wrap);
}
