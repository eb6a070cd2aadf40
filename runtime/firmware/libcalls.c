/* SPDX-License-Identifier: 0BSD */
/* The probe before a call of a compiler helper. */
#include "frames.h"

NEEDS_ARCS;

volatile uintptr_t memprof_latest_libcall;

void MEMPROF_ABI(close_helper)(struct memprof_frame *frame)
{
    if (frame)
        MEMPROF_ABI(top) = frame;
}

struct memprof_frame *MEMPROF_ABI(open_helper)(uintptr_t target)
{
    if (memprof_is_locked_out && memprof_is_locked_out())
        return NULL;
    target += MEMPROF_LIBCALL_OFFSET;
    /* What the probe itself takes is not the helper's time. */
    memprof_latest_libcall = 0;
    struct memprof_frame *frame =
        memprof_open(RETURN_ADDRESS(), target, 0, CALLERS_STACK_POINTER() | MEMPROF_NO_STACK_CHECK);
    memprof_latest_libcall = target;
    return frame;
}
