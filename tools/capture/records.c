/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "capture/records.h"

/* Reads a field whose size is the same on every target. */
#define READ(field) ((field) = (__typeof__(field))cursor_number(table, sizeof(field)))
#define READ_ARRAY(array)                                                                          \
    for (size_t i = 0; i < G_N_ELEMENTS(array); i++)                                               \
    READ((array)[i])

struct memprof_header record_header(const struct run *run)
{
    struct cursor cursor = run_table(run, MEMPROF_HEADER, 0), *table = &cursor;
    struct memprof_header header;
    READ(header.word_size);
    READ(header.count_size);
    READ(header.state);
    READ(header.flags);
    READ(header.chunks);
    READ(header.process);
    READ(header.parent_process);
    READ(header.target);
    READ(header.toolchain);
    READ(header.command);
    READ(header.site_mask);
    READ(header.clock_rate);
    READ(header.duration);
    READ(header.start_date);
    READ_ARRAY(header.lost);
    READ(header.full_tables);
    return header;
}

struct memprof_module record_module(struct cursor *table)
{
    struct memprof_module module;
    READ(module.bias);
    READ(module.start);
    READ(module.end);
    READ(module.path);
    READ(module.build_id_size);
    READ_ARRAY(module.build_id);
    module.build_id_size = MIN(module.build_id_size, sizeof module.build_id);
    return module;
}

struct memprof_function record_function(struct cursor *table)
{
    struct memprof_function function;
    READ(function.key_low);
    READ(function.key_high);
    READ(function.module);
    READ(function.offset);
    return function;
}

static struct memprof_frame_key record_key(struct cursor *table)
{
    struct memprof_frame_key frame_key;
    READ(frame_key.key);
    READ(frame_key.module);
    READ(frame_key.kind);
    return frame_key;
}

struct memprof_path record_path(struct cursor *table)
{
    struct memprof_path path;
    READ(path.parent);
    path.frame_key = record_key(table);
    return path;
}

struct memprof_totals record_totals(const struct run *run, struct cursor *table)
{
    struct memprof_totals totals;
    READ(totals.path);
    READ(totals.context);
    totals.allocations = record_count(run, table);
    totals.frees = record_count(run, table);
    totals.bytes_allocated = record_count(run, table);
    totals.live_bytes = record_count(run, table);
    totals.temporaries = record_count(run, table);
    totals.bytes_at_peak = record_count(run, table);
    totals.peak_stamp = record_count(run, table);
    return totals;
}

struct memprof_heap record_heap(const struct run *run, struct cursor *table)
{
    struct memprof_heap heap;
    READ(heap.name);
    READ(heap.reserved);
    READ(heap.peak_time);
    heap.peak_bytes = record_count(run, table);
    heap.headroom = record_count(run, table);
    return heap;
}

struct memprof_context_record record_context(const struct run *run, struct cursor *table)
{
    struct memprof_context_record context;
    struct cursor start = *table;
    READ_ARRAY(context.probe_state);
    context.probe_state[0] = cursor_number(&start, run->header.word_size);
    READ(context.slots);
    READ(context.stack_peak_bytes);
    READ(context.stack_peak_frames);
    READ(context.last_path);
    READ(context.system_id);
    READ(context.lives);
    READ(context.kind);
    READ(context.ended);
    READ_ARRAY(context.name);
    context.name[sizeof context.name - 1] = '\0';
    return context;
}

struct memprof_stack_frame record_stack_frame(struct cursor *table)
{
    struct memprof_stack_frame frame;
    frame.frame_key = record_key(table);
    READ(frame.bytes);
    return frame;
}

struct memprof_stack_use record_stack_use(struct cursor *table)
{
    struct memprof_stack_use use;
    READ(use.context);
    READ(use.frame_room);
    READ(use.frames);
    READ(use.outside_bytes);
    READ(use.size);
    READ(use.peak_bytes);
    return use;
}

struct memprof_arc record_arc(const struct run *run, struct cursor *table)
{
    struct memprof_arc arc;
    arc.caller = record_key(table);
    arc.callee = record_key(table);
    READ(arc.kind);
    READ(arc.context);
    arc.calls = record_count(run, table);
    return arc;
}

struct memprof_marker record_marker(struct cursor *table)
{
    struct memprof_marker marker;
    READ(marker.time);
    READ(marker.live_bytes);
    READ(marker.name);
    READ(marker.path);
    READ(marker.context);
    READ(marker.kind);
    return marker;
}

struct memprof_holding record_holding(const struct run *run, struct cursor *table)
{
    struct memprof_holding holding;
    READ(holding.path);
    READ(holding.caller);
    holding.live_bytes = record_signed(run, record_count(run, table));
    holding.live_blocks = record_signed(run, record_count(run, table));
    return holding;
}

struct memprof_sample record_sample(const struct run *run, struct cursor *table)
{
    struct memprof_sample sample;
    sample.path = cursor_u32(table);
    sample.address = cursor_u32(table);
    sample.link = cursor_u32(table);
    sample.module = (uint16_t)cursor_number(table, sizeof sample.module);
    sample.context = (uint16_t)cursor_number(table, sizeof sample.context);
    sample.weight = record_count(run, table);
    return sample;
}
