/* SPDX-License-Identifier: 0BSD */
/* In firmware that has the guard, these replace the ways into the runtime that are written in C.
   They do nothing for code that the MPU may keep from the runtime's RAM. lint: GCC only */
#include "frames.h"

const char memprof_checked_calls = 0;

int memprof_has_begun(void)
{
    return !memprof_is_locked_out() && memprof_is_recording();
}

#define CHECKED(name, parameters, arguments)                                                       \
    __typeof__(name) name##_alone;                                                                 \
    void name parameters                                                                           \
    {                                                                                              \
        if (!memprof_is_locked_out())                                                              \
            name##_alone arguments;                                                                \
    }
CHECKED(memprof_flush, (void), ())
CHECKED(memprof_start, (void), ())
CHECKED(memprof_stop, (void), ())
CHECKED(memprof_mark, (const char *name), (name))
CHECKED(memprof_snapshot, (const char *name), (name))
CHECKED(memprof_tag_push, (const char *name), (name))
CHECKED(memprof_tag_pop, (void), ())

MEMPROF_INLINE struct memprof_frame *open_frame(uintptr_t caller, uintptr_t frame_top,
                                                unsigned omit)
{
    return memprof_is_locked_out()
               ? NULL
               : memprof_open(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER() | omit);
}

struct memprof_frame *MEMPROF_ABI(open)(uintptr_t caller, uintptr_t frame_top)
{
    return open_frame(caller, frame_top, 0);
}

struct memprof_frame *MEMPROF_ABI(open_heap)(uintptr_t caller, uintptr_t frame_top)
{
    return open_frame(caller, frame_top, MEMPROF_FRAME_ONLY);
}

void MEMPROF_ABI(leaf)(uintptr_t caller, uintptr_t frame_top)
{
    struct memprof_frame *frame = open_frame(caller, frame_top, 0);
    if (frame)
        MEMPROF_ABI(top) = frame;
}

void MEMPROF_ABI(tail)(struct memprof_frame *frame, uintptr_t target)
{
    if (!frame || memprof_is_locked_out())
        return;
    MEMPROF_ABI(top) = frame;
    memprof_count_tail_call(frame->caller, RETURN_ADDRESS(), target / 2 * 2);
}
