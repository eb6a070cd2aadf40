/* SPDX-License-Identifier: 0BSD */
/* The state, and the probes that count no calls. */
#include "frames.h"

struct memprof_frame memprof_nowhere;
struct memprof_frame *volatile MEMPROF_ABI(top) = NOWHERE;
const char MEMPROF_ABI(runtime) = 0;
struct memprof_state memprof_state;

__attribute__((weak)) struct memprof_frame *MEMPROF_ABI(open_heap)(uintptr_t caller,
                                                                   uintptr_t frame_top)
{
    return memprof_open(caller, RETURN_ADDRESS(), frame_top,
                        CALLERS_STACK_POINTER() | MEMPROF_FRAME_ONLY);
}

__attribute__((weak)) void MEMPROF_ABI(resume)(struct memprof_frame *frame, uintptr_t omit)
{
    if (!memprof_is_recording() || !frame->next)
        return;
    MEMPROF_ABI(top) = frame;
    memprof_open(frame->caller, frame->function, 0, CALLERS_STACK_POINTER() | omit);
}

void memprof_lose(unsigned loss)
{
    struct memprof_header *header = memprof_layout.header;
    uint32_t *count = &header->lost[loss % (1 << LOSS_CAUSE_SHIFT)];
    if (*count != UINT32_MAX)
        ++*count;
    header->full_tables |= 1U << (loss >> LOSS_CAUSE_SHIFT);
}

__attribute__((weak)) int memprof_has_begun(void)
{
    return memprof_is_recording();
}
