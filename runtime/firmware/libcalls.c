/* SPDX-License-Identifier: 0BSD */
/* The probe before a call of a compiler helper. */
#include "frames.h"

volatile uintptr_t memprof_latest_libcall;

__attribute__((weak)) void MEMPROF_ABI(close_helper)(struct memprof_frame *frame)
{
    MEMPROF_ABI(top) = frame;
}

__attribute__((weak)) struct memprof_frame *MEMPROF_ABI(open_helper)(uintptr_t target)
{
    target += MEMPROF_LIBCALL_OFFSET;
    /* What the probe itself takes is not the helper's time. */
    memprof_latest_libcall = 0;
    struct memprof_frame *frame =
        memprof_open(RETURN_ADDRESS(), target, 0, CALLERS_STACK_POINTER() | MEMPROF_NO_STACK_CHECK);
    memprof_latest_libcall = target;
    return frame;
}
