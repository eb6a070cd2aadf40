/* SPDX-License-Identifier: 0BSD */
/* The API that marks moments and pauses the recording. */
#include "names.h"

#include "core/snapshot.h"

#pragma weak memprof_marker_event

static void take_snapshot(unsigned marker)
{
    size_t count = memprof_copy_holdings(NULL, 0, memprof_layout.totals, memprof_state.totals);
    struct memprof_holding *holdings =
        memprof_add_table(MEMPROF_SNAPSHOT, marker, (uint32_t)(count * sizeof *holdings));
    if (holdings)
        memprof_copy_holdings(holdings, count, memprof_layout.totals, memprof_state.totals);
    else
        memprof_lose(LOSS(STORAGE, FULL_SNAPSHOTS));
}

static void add_marker(const struct memprof_context *context, unsigned path, uint32_t name,
                       enum memprof_marker_kind kind)
{
    if (!context) /* which has counted as a loss */
        return;
    if (memprof_state.markers == memprof_layout.max_markers) {
        memprof_lose(LOSS(STORAGE, FULL_MARKERS));
        return;
    }
    unsigned index = memprof_state.markers++;
    struct memprof_marker *marker = &memprof_layout.markers[index];
    memprof_read_clock();
    marker->time = memprof_layout.header->duration;
    marker->live_bytes = memprof_layout.heaps->peak_bytes - memprof_layout.heaps->headroom;
    marker->name = name;
    marker->path = path;
    marker->context = context->index;
    marker->kind = kind;
    if (memprof_layout.events)
        memprof_marker_event(context, index);
    else if (memprof_has_snapshot(kind))
        take_snapshot(index);
}

void memprof_mark_failure(const struct memprof_context *context, unsigned path)
{
    add_marker(context, path, 0, MEMPROF_MARK_FAILURE);
}

static void mark(enum memprof_marker_kind kind, const char *name)
{
    uintptr_t lock = memprof_begin_and_lock();
    add_marker(memprof_switch_context(), 0, memprof_intern(name), kind);
    memprof_port_unlock(lock);
}

void memprof_mark(const char *name)
{
    mark(MEMPROF_MARK, name);
}

void memprof_snapshot(const char *name)
{
    mark(MEMPROF_MARK_SNAPSHOT, name);
}

static MEMPROF_NOINLINE void set_stopped(uint8_t stopped)
{
    MEMPROF_ABI(begin)();
    memprof_state.ever_stopped |= memprof_state.stopped = stopped;
    memprof_tell_trace();
}

void memprof_start(void)
{
    set_stopped(0);
}

void memprof_stop(void)
{
    set_stopped(1);
}

/* Reading the clock once in each wrap is not enough when the readings are a
   whole wrap apart, so this counts the wraps too. */
void memprof_clock_wrapped(void)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_port_lock();
    memprof_read_clock();
    uint64_t *duration = &memprof_layout.header->duration;
    if ((uint32_t)((*duration + memprof_state.first_clock) >> 32) < ++memprof_state.clock_wraps)
        *duration += (uint64_t)1 << 32;
    memprof_port_unlock(lock);
}
