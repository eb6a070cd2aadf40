/* SPDX-License-Identifier: 0BSD */
#include "thread/stack_peak.h"

#include "sys/runtime_stack.h"

#include <string.h>

static struct memprof_table records = {.kind = MEMPROF_STACKS, .capacity = 1 << 28};

static size_t probed_peak(const struct memprof_context *context)
{
    return (size_t)context->record->stack_peak_bytes - context->stack_use.growth;
}

size_t memprof_peak_bytes(const struct memprof_context *context)
{
    const struct memprof_stack_use *record = context->stack_use.record;
    return record && record->peak_bytes > probed_peak(context) ? (size_t)record->peak_bytes
                                                               : probed_peak(context);
}

uintptr_t memprof_peak_bottom(const struct memprof_context *context)
{
    return context->peak_base - (uintptr_t)context->record->stack_peak_bytes;
}

bool memprof_peak_may_hide_another(const struct memprof_context *context)
{
    enum { FEW_BYTES = 32 };
    size_t peak = memprof_peak_bytes(context);
    return context->record->stack_peak_bytes > peak + peak / 16 + FEW_BYTES;
}

static struct memprof_stack_frame *write_record(struct memprof_context *context, size_t peak,
                                                size_t frame_count)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    struct memprof_stack_use *record = use->record;
    size_t room = frame_count + frame_count % 2; /* which keeps the next one aligned */
    if (!record || record->frame_room < room) {
        record = memprof_table_append(&records,
                                      sizeof *record + room * sizeof(struct memprof_stack_frame));
        if (!record) {
            memprof_lose(MEMPROF_LOST_STORAGE);
            return NULL;
        }
        record->frame_room = (uint32_t)room;
    }
    record->size = use->extent.size;
    record->outside_bytes = (uint32_t)use->extent.outside;
    record->peak_bytes = peak;
    record->frames = (uint32_t)frame_count;
    record->context = context->index;
    use->record = record;
    return (struct memprof_stack_frame *)(record + 1);
}

void memprof_peak_begin(struct memprof_context *context)
{
    if (!context->stack_use.record)
        write_record(context, 0, 0);
}

void memprof_peak_offer(struct memprof_context *context, struct memprof_stack_path path,
                        uintptr_t lowest)
{
    if (lowest + path.growth >= context->stack_use.extent.entry)
        return;
    size_t peak = context->stack_use.extent.entry - lowest - path.growth;
    if (peak <= memprof_peak_bytes(context))
        return;
    bool goes_on = path.count > 0 && lowest < path.bottom;
    struct memprof_stack_frame *frames = write_record(context, peak, path.count + goes_on);
    if (!frames || path.count == 0)
        return;
    memcpy(frames, path.frames, path.count * sizeof *frames);
    if (path.last_site)
        frames[path.count - 1].frame_key.key = path.last_site;
    if (goes_on)
        frames[path.count] = memprof_peak_frame(MEMPROF_KEY_UNPROBED, 0, 0, path.bottom - lowest);
}

struct memprof_stack_path memprof_peak_probed_path(const struct memprof_context *context)
{
    return (struct memprof_stack_path){(const struct memprof_stack_frame *)context->stack_peak.base,
                                       context->record->stack_peak_frames,
                                       context->stack_use.growth, memprof_peak_bottom(context), 0};
}

static uintptr_t keep_peak(uintptr_t address, uintptr_t unused)
{
    (void)unused;
    struct memprof_context *context = (struct memprof_context *)address;
    struct memprof_stack_path path = memprof_peak_probed_path(context);
    memprof_lock();
    struct memprof_stack_frame *frames = write_record(context, probed_peak(context), path.count);
    if (frames)
        memcpy(frames, path.frames, path.count * sizeof *frames);
    memprof_unlock();
    return 0;
}

void memprof_peak_keep(struct memprof_context *context)
{
    const struct memprof_stack_use *record = context->stack_use.record;
    if (!record || record->peak_bytes < probed_peak(context))
        memprof_on_runtime_stack(keep_peak, (uintptr_t)context, 0);
}

static bool is_readable(const struct memprof_paint *paint, uintptr_t start, uintptr_t end)
{
    return start >= paint->floor && start < end && end <= paint->top + MEMPROF_ARCH_RUNTIME_BYTES &&
           memprof_access((const void *)start, end - start) == MEMPROF_READABLE;
}

static uint32_t site_of(const struct memprof_stack_frame *frame)
{
    return frame->frame_key.kind == MEMPROF_KEY_SITE ? frame->frame_key.key : 0;
}

/* The record of the innermost frame of PATH, or null if that has been overwritten or has none.
   The kernel has just confirmed the range READABLE. */
static const struct memprof_frame_record *record_left_behind(const struct memprof_context *context,
                                                             struct memprof_stack_path path,
                                                             struct memprof_range readable)
{
    const struct memprof_stack_frame *frame = &path.frames[path.count - 1];
    struct memprof_function_shape shape;
    uint32_t function = memprof_function_of_site(site_of(frame), &shape);
    uintptr_t address = shape.counters & MEMPROF_DESCRIPTOR_MOVES_STACK
                            ? path.bottom + frame->bytes - shape.above
                            : path.bottom + shape.below;
    const struct memprof_frame_record *record = (const void *)address;
    uintptr_t end = address + sizeof *record;
    return shape.above &&
                   ((memprof_range_holds(readable, address) && end <= readable.end) ||
                    is_readable(&context->stack_use.paint, address, end)) &&
                   memprof_could_be_record(record) &&
                   memprof_counter_offset(record->counters) == function
               ? record
               : NULL;
}

static bool has_record(const struct memprof_stack_frame *frame)
{
    struct memprof_function_shape shape;
    memprof_function_of_site(site_of(frame), &shape);
    return shape.above > 0;
}

static void drop_innermost(struct memprof_stack_path *path)
{
    const struct memprof_stack_frame *frame = &path->frames[--path->count];
    path->bottom += frame->bytes;
    path->growth -= frame->growth;
}

struct memprof_stack_path memprof_peak_path_left_behind(const struct memprof_context *context,
                                                        struct memprof_stack_path path)
{
    enum { MOST_FRAMES = 256 };
    bool is_sure = true;
    for (unsigned i = 0; path.count > 0 && i < MOST_FRAMES; i++, drop_innermost(&path)) {
        const struct memprof_frame_record *record =
            record_left_behind(context, path, (struct memprof_range){0});
        uint32_t number = record ? record->site & MEMPROF_RECORD_SITE_MASK : 0;
        is_sure &= record || !has_record(&path.frames[path.count - 1]);
        if (number == 0)
            continue;
        path.last_site = memprof_counter_offset((char *)memprof_site_identity(record, number));
        if (path.last_site != site_of(&path.frames[path.count - 1]))
            return is_sure ? path : (struct memprof_stack_path){.growth = path.growth};
    }
    return (struct memprof_stack_path){0};
}

/* What probes have added to the frames whose records lie in RANGE. */
static size_t growth_of_records(struct memprof_range range)
{
    size_t growth = 0;
    for (uintptr_t at = range.start; at + sizeof(struct memprof_frame_record) <= range.end;
         at += sizeof(void *)) {
        const struct memprof_frame_record *record = (const void *)at;
        if (memprof_could_be_record(record) && memprof_link_address(record->link) > at)
            growth += memprof_frame_growth(memprof_function_shape(record->counters).counters);
    }
    return growth;
}

/* Whether the function of SITE makes other calls about as often as that one. */
static bool makes_other_calls(const struct memprof_context *context, uint32_t site)
{
    struct memprof_function_shape shape;
    uint32_t first = memprof_function_of_site(site, &shape) / MEMPROF_COUNTER_SIZE;
    const volatile uint64_t *counters = (const uint64_t *)context->counters.areas[0].base;
    uint32_t count = shape.counters & MEMPROF_DESCRIPTOR_COUNT_MASK;
    for (uint32_t i = first + MEMPROF_COUNTER_FIRST_SITE; counters && i < first + count; i++)
        if (i != site / MEMPROF_COUNTER_SIZE &&
            2 * counters[i] >= counters[site / MEMPROF_COUNTER_SIZE])
            return true;
    return false;
}

/* Probes make the deepest path deeper than the plain build's, so that it may cover a call that
   needs more. Such a call has overwritten the records as far down as it went. It came from the
   nearest frame that makes other calls, and went through those whose records lie there now. */
void memprof_peak_check_dead_frames(struct memprof_context *context)
{
    enum { SEARCHED_BYTES = 1024 };
    const struct memprof_stack_use_state *use = &context->stack_use;
    const struct memprof_stack_path path = memprof_peak_probed_path(context);
    const struct memprof_range searched = {path.bottom, context->peak_base};
    if (use->spoiled_peak == context->record->stack_peak_bytes ||
        !memprof_peak_may_hide_another(context) ||
        !is_readable(&use->paint, searched.start, searched.end))
        return;
    size_t growth = 0, callers_growth = 0, found_growth = 0, most = 0;
    uintptr_t top = context->peak_base;
    uint32_t judged_site = 0;
    bool is_caller = false, has_lost_one = false;
    /* The innermost may have had no record. */
    for (const struct memprof_stack_frame *frame = path.frames;
         frame + 1 < path.frames + path.count; top -= frame++->bytes) {
        bool is_searched = frame->bytes <= SEARCHED_BYTES && frame->growth > 0;
        uintptr_t bottom = top - frame->bytes, depth = context->peak_base - bottom;
        size_t found = is_searched ? growth_of_records((struct memprof_range){bottom, top}) : 0;
        size_t known = callers_growth > found_growth ? callers_growth : found_growth;
        if (is_searched && found == 0 && depth > MEMPROF_EXIT_BYTES && depth > most + known)
            most = depth - known;
        /* A record of the path itself may survive in a buffer of that call. */
        const struct memprof_stack_path own = {frame, 1, .bottom = bottom};
        found_growth +=
            found && has_lost_one && record_left_behind(context, own, searched) ? 0 : found;
        has_lost_one |= is_searched && found == 0;
        growth += frame->growth;
        if (site_of(frame) != judged_site)
            is_caller = makes_other_calls(context, judged_site = site_of(frame));
        callers_growth = is_caller ? growth : callers_growth;
    }
    size_t peak = memprof_peak_bytes(context);
    if (most > peak + peak / 16)
        memprof_peak_offer(context, (struct memprof_stack_path){0}, context->peak_base - most);
}

static uintptr_t allow(uintptr_t stack_pointer, uintptr_t bytes)
{
    struct memprof_context *context = memprof_running_context;
    memprof_lock();
    struct memprof_stack_path path = memprof_running_path(context, stack_pointer);
    if (path.count > 0)
        memprof_peak_offer(context, path, stack_pointer - bytes);
    memprof_unlock();
    return 0;
}

void memprof_peak_allow(struct memprof_context *context, uintptr_t stack_pointer, size_t bytes)
{
    enum { MOST_TIMES = 128, NEGLIGIBLE_PART = 16 };
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->allowances >= MOST_TIMES || stack_pointer <= use->paint.floor ||
        stack_pointer > use->paint.top || context->noting_stack)
        return;
    size_t peak = memprof_peak_bytes(context);
    if (peak >= use->extent.entry - stack_pointer + bytes || peak / NEGLIGIBLE_PART > bytes)
        return;
    use->allowances++;
    memprof_on_runtime_stack(allow, stack_pointer, bytes);
}

void memprof_peak_wraps_handler(struct memprof_context *context, uintptr_t frame_top)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (frame_top > use->paint.floor && frame_top < use->mark &&
        (!use->wrapper.end || frame_top < use->wrapper.end))
        use->wrapper = (struct memprof_range){(uintptr_t)__builtin_dwarf_cfa(), frame_top};
}
