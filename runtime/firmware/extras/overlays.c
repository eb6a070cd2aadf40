/* SPDX-License-Identifier: 0BSD */
/* The entry probe of a function in an overlay, whose own address does not tell it from others. */
#include "frames.h"

struct memprof_frame *MEMPROF_ABI(open_overlay)(uintptr_t caller, uintptr_t frame_top,
                                                uintptr_t stand_in, uintptr_t omit)
{
    if (memprof_is_locked_out && memprof_is_locked_out())
        return NULL;
    return memprof_open(caller, stand_in, frame_top, CALLERS_STACK_POINTER() | omit);
}
