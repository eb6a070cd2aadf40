/* SPDX-License-Identifier: 0BSD */
/* Entry probes: frames and stack peaks. They run where the stack is deepest, and should add no
   more than 144 bytes to it. So the work is in steps with small frames. */
#include "frames.h"

/* Names the frames of a new deepest stack, which ends at INNERMOST. */
static MEMPROF_NOINLINE void keep_stack(const struct memprof_frame *innermost)
{
    uintptr_t above = innermost->context->stack_base;
    struct memprof_short_context *record = innermost->context->record;
    struct memprof_short_frame *out = (struct memprof_short_frame *)(record + 1);
    record->stack_peak_frames = 0;
    for (const struct memprof_frame *frame = &innermost->context->first;
         record->stack_peak_frames < record->frame_room; frame = frame->next) {
        out->function = (uint32_t)frame->function;
        if (!frame->next ||
            (record->stack_peak_frames + 1 == record->frame_room && frame != innermost)) {
            out->function = 0;
            frame = innermost;
        }
        /* A frame out of order is one that a longjmp left behind. */
        out->bytes = (uint32_t)(above - memprof_frame_stack_pointer(frame));
        memprof_keep_order(); /* a reload needs no stack on Thumb-1 */
        if (!memprof_frame_is_site(frame) && (int32_t)out->bytes >= 0) {
            above -= out++->bytes;
            record->stack_peak_frames++;
        }
        if (frame == innermost)
            break;
    }
}

/* Gives FRAME a next, and lets later entries through it take the fast path. The
   outermost never does: the stack's base may move, or another context may run. */
MEMPROF_INLINE void arm(struct memprof_frame *frame)
{
    struct memprof_context *context = frame->context;
    if (frame == &context->overflow)
        return;
    if (!frame->next) {
        struct memprof_frame *next = memprof_take(TABLE_PRIVATE, sizeof *next);
        frame->next = next ? next : &context->overflow;
        frame->next->previous = frame;
        frame->next->context = context;
    }
    if (frame->previous)
        frame->limit = (uintptr_t)context->record->stack_peak_bytes +
                       MEMPROF_TRAMPOLINE_STACK_BYTES - context->stack_base;
}

/* Returns the frame that the entry is to fill. */
static MEMPROF_NOINLINE struct memprof_frame *prepare_frame(uintptr_t frame_top, uintptr_t work)
{
    struct memprof_frame *frame = memprof_live_top(STACK_POINTER_OF(work));
    struct memprof_context *context = frame->context;
    if (!context)
        return frame;
    if (!frame->previous && frame_top && context->stack_base != frame_top) {
        context->stack_base = frame_top;
        memprof_disarm(context);
    }
    arm(frame);
    return frame;
}

/* Returns whether the stack is now the deepest so far. */
static MEMPROF_NOINLINE bool fill_frame(struct memprof_frame *frame, uintptr_t caller,
                                        uintptr_t function, uintptr_t work)
{
    const struct memprof_context *context = frame->context;
    if (!context)
        return false;
    memprof_push_frame(frame, caller, function, STACK_POINTER_OF(work));
    if (!frame->next) { /* each depth wants a frame and a step of a path */
        memprof_sketch(memprof_room()->wanted, (uint32_t)work);
        memprof_sketch(memprof_room()->wanted, (uint32_t)~work);
        memprof_sketch(memprof_room()->wanted, (uint32_t)work + 1);
    }
    uintptr_t depth = context->stack_base - STACK_POINTER_OF(work);
    if (work & MEMPROF_NO_STACK_CHECK ||
        (intptr_t)depth <= (intptr_t)context->record->stack_peak_bytes)
        return false;
    context->record->stack_peak_bytes = (uint32_t)depth;
    return true;
}

MEMPROF_INLINE void count_entry(const struct memprof_frame *frame, uint32_t caller, uint32_t callee)
{
    /* The outermost call may begin an interrupt: no fast path finds this key. */
    memprof_add_call(caller, frame->previous ? callee : callee & ~1U, 0);
}

/* For a handler that cannot be masked, and has interrupted a probe. */
static MEMPROF_NOINLINE struct memprof_frame *give_up(uintptr_t lock)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    memprof_lose(MEMPROF_LOST_CALLS);
    memprof_unlock(lock);
    return top;
}

/* Returns whether the top is that of whatever is running. */
static MEMPROF_NOINLINE bool begin_probe(void)
{
    memprof_state.busy = 1;
    return memprof_task_has_top();
}

static MEMPROF_NOINLINE void end_probe(uintptr_t lock)
{
    memprof_state.busy = 0;
    memprof_unlock_and_send(lock);
}

REPLACEABLE(memprof_open);
struct memprof_frame *memprof_open_alone(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                         uintptr_t work)
{
    if (!memprof_has_begun())
        return NOWHERE;
    uintptr_t lock = memprof_lock();
    if (memprof_state.busy)
        return give_up(lock);
    if (!begin_probe())
        memprof_switch_context();
    struct memprof_frame *frame = prepare_frame(frame_top, work);
    if (fill_frame(frame, caller, function, work))
        keep_stack(frame);
    if (!(work & MEMPROF_NO_COUNT))
        count_entry(frame, (uint32_t)caller, (uint32_t)function);
    end_probe(lock);
    return frame;
}

struct memprof_frame *MEMPROF_ABI(open)(uintptr_t caller, uintptr_t frame_top)
{
    return memprof_open(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER());
}

void MEMPROF_ABI(leaf)(uintptr_t caller, uintptr_t frame_top)
{
    MEMPROF_ABI(top) = memprof_open(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER());
}
