/* SPDX-License-Identifier: 0BSD */
/* The API that marks moments and pauses the recording. */
#include "names.h"

static void take_snapshot(unsigned marker)
{
    const struct memprof_totals *first = memprof_layout.totals;
    const struct memprof_totals *end = first + memprof_layout.max_totals;
    uint32_t bytes = 0;
    for (const struct memprof_totals *totals = first; totals < end; totals++)
        if (totals->allocations != totals->frees)
            bytes += (uint32_t)sizeof(struct memprof_holding);
    struct memprof_holding *holding = memprof_add_table(MEMPROF_SNAPSHOT, marker, bytes);
    if (!holding) {
        memprof_lose(LOSS(STORAGE, FULL_SNAPSHOTS));
        return;
    }
    for (const struct memprof_totals *totals = first; totals < end; totals++)
        if (totals->allocations != totals->frees) {
            holding->path = totals->path;
            holding->reserved = totals->context;
            holding->live_bytes = totals->live_bytes;
            holding++->live_blocks = totals->allocations - totals->frees;
        }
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
    else if (kind != MEMPROF_MARK)
        take_snapshot(index);
}

void memprof_note_failure(struct memprof_context *context, unsigned path, uint32_t name)
{
    add_marker(context, path, name, MEMPROF_MARK_FAILURE);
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

static __attribute__((noinline)) void set_stopped(uint8_t stopped)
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
