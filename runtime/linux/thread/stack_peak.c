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

static struct memprof_stack_path probed_path(const struct memprof_context *context)
{
    return (struct memprof_stack_path){
        (const struct memprof_stack_frame *)context->stack_peak.base,
        context->record->stack_peak_frames, context->stack_use.growth,
        context->peak_base - (uintptr_t)context->record->stack_peak_bytes, 0};
}

static uintptr_t keep_peak(uintptr_t address, uintptr_t unused)
{
    (void)unused;
    struct memprof_context *context = (struct memprof_context *)address;
    struct memprof_stack_path path = probed_path(context);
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

struct memprof_stack_path memprof_peak_path_left_behind(const struct memprof_context *context)
{
    const struct memprof_stack_path none = {0};
    struct memprof_stack_path path = probed_path(context);
    const struct memprof_frame_record *record =
        (const void *)(path.bottom + context->stack_use.deepest_record);
    if (path.count == 0 ||
        !is_readable(&context->stack_use.paint, (uintptr_t)record, (uintptr_t)(record + 1)) ||
        !memprof_could_be_record(record) ||
        memprof_counter_offset(record->counters) != path.frames[path.count - 1].frame_key.key)
        return none;
    uint32_t number = record->site & MEMPROF_RECORD_SITE_MASK;
    path.last_site = memprof_counter_offset((char *)memprof_site_identity(record, number));
    return number > 0 ? path : none;
}

static bool holds_record(uintptr_t bottom, uintptr_t top)
{
    enum { SEARCHED_BYTES = 512 };
    for (uintptr_t at = top - sizeof(struct memprof_frame_record);
         at >= bottom && top - at < SEARCHED_BYTES; at -= sizeof(void *))
        if (memprof_could_be_record((const void *)at))
            return true;
    return top - bottom > SEARCHED_BYTES;
}

/* Probes make the deepest path deeper than the plain build's, so that it may cover a call that
   needs more. Such a call has overwritten the records as far down as it went. */
void memprof_peak_check_dead_frames(struct memprof_context *context)
{
    const struct memprof_stack_use_state *use = &context->stack_use;
    struct memprof_stack_path path = probed_path(context);
    size_t peak = memprof_peak_bytes(context);
    uintptr_t end =
        use->extent.entry - (peak > MEMPROF_EXIT_BYTES ? peak : MEMPROF_EXIT_BYTES) - peak / 16;
    if (!is_readable(&use->paint, path.bottom, end))
        return;
    for (uintptr_t bottom = path.bottom; bottom < end && path.count-- > 0;) {
        const struct memprof_stack_frame *frame = &path.frames[path.count];
        bool has_record = frame->frame_key.module > 0 && bottom > path.bottom;
        if (has_record && !holds_record(bottom, bottom + frame->bytes)) {
            memprof_peak_offer(context, (struct memprof_stack_path){0}, bottom);
            return;
        }
        bottom += frame->bytes;
    }
}
