/* SPDX-License-Identifier: 0BSD */
/* What the probes and the readers of frames share. */
#ifndef MEMPROF_FRAMES_H
#define MEMPROF_FRAMES_H

#include "state.h"

MEMPROF_INLINE uintptr_t memprof_frame_stack_pointer(const struct memprof_frame *frame)
{
    return frame->headroom - frame->limit + MEMPROF_TRAMPOLINE_STACK_BYTES;
}

/* Not a function, but the place of a call into a library. */
MEMPROF_INLINE int memprof_frame_is_site(const struct memprof_frame *frame)
{
    return frame->caller == 0 && frame->previous;
}

/* Returns the top without the frames that a longjmp or an exception left behind
   when code without probes caught it. */
MEMPROF_INLINE struct memprof_frame *memprof_live_top(uintptr_t stack_pointer)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    while (top->previous && memprof_frame_stack_pointer(top->previous) < stack_pointer)
        top = top->previous;
    return top;
}

MEMPROF_INLINE void memprof_push_frame(struct memprof_frame *frame, uintptr_t caller,
                                       uintptr_t function, uintptr_t stack_pointer)
{
    frame->headroom = stack_pointer - MEMPROF_TRAMPOLINE_STACK_BYTES + frame->limit;
    frame->path = 0;
    frame->caller = caller;
    frame->function = function;
    MEMPROF_ABI(top) = frame->next ? frame->next : frame;
}

/* The whole of an entry probe; assembly calls it when its fast path fails.
   FUNCTION is any address in the function being entered. WORK is the stack
   pointer, with what to leave out in its low bits. A FRAME_TOP of 0 keeps the
   base of the stack. Outside the critical section. */
struct memprof_frame *memprof_open(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                   uintptr_t work);
__typeof__(memprof_open) memprof_open_alone;
#define STACK_POINTER_OF(work) ((work) & ~(uintptr_t)MEMPROF_FRAME_ONLY)

/* Count without an entry; outside the critical section. The first is for -pg.
   The second takes the fields of a memprof_call_count, with the frame closed. */
void memprof_count_call(uintptr_t caller, uintptr_t callee);
void memprof_count_tail_call(uintptr_t caller, uintptr_t site, uintptr_t target);
__typeof__(memprof_count_tail_call) memprof_count_tail_call_alone;

#endif
