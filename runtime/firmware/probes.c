/* SPDX-License-Identifier: 0BSD */
/* Entry probes: frames and stack peaks. */
#include "frames.h"

/* Only the probes that count calls bring this into the link. */
#pragma weak memprof_add_call

MEMPROF_INLINE bool is_repeated(const struct memprof_short_frame *outer,
                                const struct memprof_short_frame *inner)
{
    return outer->function == inner->function && (int32_t)outer->bytes >= 0 &&
           (outer->bytes ^ inner->bytes) << (32 - MEMPROF_FRAME_REPEATS_SHIFT) == 0;
}

/* Names the frames of a new deepest stack, which ends at INNERMOST. */
static MEMPROF_NOINLINE void keep_stack(const struct memprof_frame *innermost, uintptr_t bytes)
{
    struct memprof_context *context = innermost->context;
    context->record.stack_peak_bytes = (uint32_t)bytes;
    struct memprof_chunk *slab = memprof_publish(context);
    if (!slab)
        return;
    struct memprof_short_context *record = (struct memprof_short_context *)(slab + 1);
    struct memprof_short_frame *out = (struct memprof_short_frame *)(record + 1);
    uintptr_t above = context->stack_base;
    unsigned count = 0;
    for (const struct memprof_frame *frame = &context->first; count < record->frame_room;
         frame = frame->next) {
        memprof_pause();
        out->function = (uint32_t)frame->function;
        if (!frame->next || (count + 1 == record->frame_room && frame != innermost)) {
            out->function = 0;
            frame = innermost;
        }
        /* A frame out of order is one that a longjmp left behind. */
        out->bytes = (uint32_t)(above - memprof_frame_stack_pointer(frame));
        if (!memprof_frame_is_site(frame) && (int32_t)out->bytes >= 0) {
            above -= out->bytes;
            if (count > 0 && is_repeated(out - 1, out)) {
                out[-1].bytes += 1U << MEMPROF_FRAME_REPEATS_SHIFT;
            } else {
                out++;
                count++;
            }
        }
        if (frame == innermost)
            break;
    }
    record->stack_peak_frames = context->record.stack_peak_frames = (uint16_t)count;
    if (memprof_state.is_streaming)
        slab->length = (uint32_t)((uintptr_t)out - (uintptr_t)record);
}

/* Takes the last frame of a context that has no use for it now. An entry that was interrupted may
   be about to make the next frame its top. */
static struct memprof_frame *take_idle_frame(const struct memprof_context *taker)
{
    FOR_EACH_CONTEXT (context) {
        struct memprof_frame *kept = context->top->previous ? context->top->next : context->top;
        struct memprof_frame *last = kept;
        memprof_pause_soon();
        if (context == taker || context->overflow || !kept)
            continue;
        for (; last->next; last = last->next)
            memprof_pause_soon();
        if (last != kept) {
            last->previous->limit = last->limit = 0;
            last->previous->next = NULL;
            return last;
        }
    }
    return NULL;
}

/* The last of the RAM is for new tasks and interrupts, and for the records of totals. */
static struct memprof_frame *new_frame(const struct memprof_context *context)
{
    uintptr_t spared =
        4 * sizeof *context + (memprof_state.is_streaming ? 0 : memprof_state.shared_bytes / 4);
    struct memprof_frame *frame = memprof_private_room() < spared ? take_idle_frame(context) : NULL;
    return frame ? frame : memprof_take_private(sizeof *frame);
}

/* Gives FRAME a next, and lets later entries through it take the fast path. The
   outermost never does: the stack's base may move, or another context may run. */
MEMPROF_INLINE void arm(struct memprof_frame *frame)
{
    struct memprof_context *context = frame->context;
    if (!frame->next) {
        struct memprof_frame *next = context->overflow ? NULL : new_frame(context);
        if (!next) {
            context->overflow = frame;
            return;
        }
        next->previous = frame;
        next->context = context;
        frame->next = next;
    }
    if (frame->previous)
        frame->limit = (uintptr_t)context->record.stack_peak_bytes +
                       MEMPROF_TRAMPOLINE_STACK_BYTES - context->stack_base;
}

/* A handler's stack begins wherever the code that it interrupts has got to. Its frames stay armed.
 */
MEMPROF_INLINE void move_base(struct memprof_context *context, uintptr_t base)
{
    uintptr_t fall = context->stack_base - base;
    context->stack_base = base;
    for (struct memprof_frame *frame = context->first.next; frame; frame = frame->next) {
        memprof_pause_soon();
        if (frame->limit) {
            frame->limit += fall;
            frame->headroom += fall;
        }
    }
}

MEMPROF_INLINE struct memprof_frame *open_frame(const struct memprof_probe *probe, uintptr_t work)
{
    struct memprof_context *context = memprof_running_context();
    struct memprof_frame *frame = memprof_live_top(MEMPROF_ABI(top), STACK_POINTER_OF(work));
    if (!context)
        return frame;
    if (!frame->previous && probe->detail && context->stack_base != probe->detail)
        move_base(context, probe->detail);
    memprof_pause();
    arm(frame);
    memprof_push_frame(frame, probe->caller, probe->function, STACK_POINTER_OF(work));
    if (!frame->next) /* each depth wants a frame and a step of a path */
        memprof_sketch_wanted((uint32_t)work, sizeof *frame + sizeof(struct memprof_short_path));
    uintptr_t depth = context->stack_base - STACK_POINTER_OF(work);
    if (!(work & MEMPROF_NO_STACK_CHECK) &&
        (intptr_t)depth > (intptr_t)context->record.stack_peak_bytes)
        keep_stack(frame, depth);
    return frame;
}

void *memprof_record_entry(void *object, uintptr_t work)
{
    const struct memprof_probe *probe = object;
    struct memprof_frame *frame = MEMPROF_ABI(top);
    if (memprof_state.busy) {
        memprof_lose(MEMPROF_LOST_CALLS);
        return frame;
    }
    memprof_state.busy = 1;
    /* What the port's clock calls is on no stack of the program's. */
    if (memprof_state.job_depth == 1)
        frame = open_frame(probe, work);
    memprof_pause();
    /* The outermost call may begin an interrupt: no fast path finds its key. */
    if (!(work & MEMPROF_NO_COUNT))
        memprof_add_call((uint32_t)probe->caller,
                         (uint32_t)probe->function & (frame->previous ? ~0U : ~1U), 0);
    memprof_state.busy = 0;
    return frame;
}

/* It is a function of its own to keep its frame small. */
static MEMPROF_NOINLINE struct memprof_frame *open_by_job(uintptr_t caller, uintptr_t function,
                                                          uintptr_t frame_top, uintptr_t work)
{
    return memprof_send_if_due(
        memprof_run_probe(memprof_record_entry, caller, function, frame_top, work));
}

REPLACEABLE(memprof_open);
struct memprof_frame *memprof_open_alone(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                         uintptr_t work)
{
    return memprof_is_recording() ? open_by_job(caller, function, frame_top, work) : NOWHERE;
}
