/* SPDX-License-Identifier: 0BSD */
/* Entry probes: frames and stack peaks.

   They run where the stack is deepest, and should add no more than 64 bytes to
   it. So the work is in small steps that find their operands in the state. */
#include "frames.h"

#define STEP static __attribute__((noinline))
#define entry memprof_state.entry

/* Names the frames of a new deepest stack, which ends at INNERMOST. */
STEP void keep_stack(const struct memprof_frame *innermost)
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
        __asm__ volatile("" ::: "memory"); /* a reload needs no stack on Thumb-1 */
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
STEP void arm(struct memprof_context *context, struct memprof_frame *frame)
{
    if (frame == &context->overflow)
        return;
    if (!frame->next) {
        frame->next = memprof_state.frames < memprof_layout.max_frames
                          ? &memprof_layout.frames[memprof_state.frames++]
                          : &context->overflow;
        frame->next->previous = frame;
        frame->next->context = context;
    }
    if (frame->previous)
        frame->limit = (uintptr_t)context->record->stack_peak_bytes +
                       MEMPROF_TRAMPOLINE_STACK_BYTES - context->stack_base;
}

/* Returns whether the stack is now the deepest so far. */
INLINE int open_frame(struct memprof_context *context, struct memprof_frame *frame)
{
    if (!frame->previous && entry.frame_top && context->stack_base != entry.frame_top) {
        context->stack_base = entry.frame_top;
        memprof_disarm(context);
    }
    arm(context, frame);
    memprof_push_frame(frame, entry.caller, entry.function, STACK_POINTER_OF(entry.work));
    uintptr_t depth = context->stack_base - STACK_POINTER_OF(entry.work);
    if (entry.work & MEMPROF_NO_STACK_CHECK ||
        (intptr_t)depth <= (intptr_t)context->record->stack_peak_bytes)
        return 0;
    context->record->stack_peak_bytes = (uint32_t)depth;
    return 1;
}

/* Start-up code fills the arcs first, with calls that it makes only once. Such an
   arc gives up the place where this one's search begins, and is counted anew. It
   stays if a flush could then send it twice, or if a carry may refer to it. */
INLINE void count_entry(const struct memprof_frame *frame)
{
    uint32_t caller = (uint32_t)entry.caller, callee = (uint32_t)entry.function;
    if (!frame->previous) /* It may begin an interrupt: no fast path finds this key. */
        callee &= ~1U;
    struct memprof_call_count *home = &memprof_layout.arcs[(caller & memprof_layout.arc_mask) / 4];
    if (home->countdown == ~1U && !home->target && !memprof_state.sending &&
        !memprof_state.carries) {
        uint32_t old_caller = home->caller, old_callee = home->callee;
        home->caller = caller;
        home->callee = callee;
        caller = old_caller;
        callee = old_callee;
    }
    memprof_add_call(caller, callee, 0);
}

/* Enters the critical section, if anything can be recorded now. */
STEP int memprof_try_to_enter(uintptr_t work)
{
    if (!memprof_has_begun())
        return 0;
    if (memprof_state.busy) {
        memprof_lose(MEMPROF_LOST_CALLS);
        return 0;
    }
    uintptr_t lock = memprof_port_lock();
    memprof_state.busy = 1;
    __asm__ volatile("" ::: "memory");
    entry.lock = lock;
    entry.work = work;
    return 1;
}

struct memprof_frame *memprof_open(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                   uintptr_t work)
{
    if (!memprof_try_to_enter(work))
        return memprof_has_begun() ? MEMPROF_ABI(top) : NOWHERE;
    entry.caller = caller;
    entry.function = function;
    entry.frame_top = frame_top;
    struct memprof_context *context = memprof_running_context();
    struct memprof_frame *frame = memprof_live_top(STACK_POINTER_OF(entry.work));
    if (!(entry.work & MEMPROF_NO_COUNT))
        count_entry(frame);
    if (context && open_frame(context, frame))
        keep_stack(frame);
    uintptr_t lock = entry.lock;
    __asm__ volatile("" ::: "memory");
    memprof_state.busy = 0;
    memprof_port_unlock(lock);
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
