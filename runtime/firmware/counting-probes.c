/* SPDX-License-Identifier: 0BSD */
/* The entry probes that count calls, for processors that have none in assembly. */
#include "frames.h"

struct memprof_frame *memprof_open_quickly(uintptr_t caller, uintptr_t function, uintptr_t work,
                                           bool opens)
{
    if (!memprof_is_recording() || &memprof_with_guard || memprof_port_interrupt())
        return NULL;
    uintptr_t lock = memprof_lock();
    struct memprof_frame *frame = MEMPROF_ABI(top);
    if (likely(frame->context == memprof_state.outside_handlers && !memprof_state.busy &&
               !memprof_state.job_depth &&
               memprof_count_usual_entry(frame, caller, function, work))) {
        if (opens)
            memprof_push_frame(frame, caller, function, STACK_POINTER_OF(work));
    } else {
        frame = NULL;
    }
    memprof_unlock(lock);
    return frame;
}

__attribute__((weak)) struct memprof_frame *MEMPROF_ABI(open)(uintptr_t caller, uintptr_t frame_top)
{
    struct memprof_frame *frame =
        memprof_open_quickly(caller, RETURN_ADDRESS(), CALLERS_STACK_POINTER(), true);
    return frame ? frame
                 : memprof_open(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER());
}

__attribute__((weak)) void MEMPROF_ABI(leaf)(uintptr_t caller, uintptr_t frame_top)
{
    if (!memprof_open_quickly(caller, RETURN_ADDRESS(), CALLERS_STACK_POINTER(), false))
        MEMPROF_ABI(top) =
            memprof_open(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER());
}
