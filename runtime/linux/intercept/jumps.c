/* SPDX-License-Identifier: 0BSD */
/* A jump may land in code without probes, or on another fiber's stack. */
#include "capture/storage.h"
#include "flow/fibers.h"
#include "intercept/interceptor.h"
#include "libc/jump_buffer.h"
#include "thread/stack_peak.h"
#include "thread/stack_saving.h"

static void follow_jump(const void *target, uintptr_t from)
{
    struct memprof_context *context = memprof_running_context;
    bool is_saved = memprof_stack_save_at_first(context);
    uintptr_t stack_pointer = memprof_jump_stack_pointer(target);
    memprof_peak_allow(context, from, MEMPROF_JUMP_STACK_BYTES);
    if (is_saved)
        memprof_stack_restore(context);
    if (stack_pointer)
        memprof_resume_at(stack_pointer);
    else
        memprof_lose(MEMPROF_LOST_JUMPS);
}

#define JUMP(name)                                                                                 \
    MEMPROF_INTERCEPTOR(void, name, (void *target, int value))                                     \
    {                                                                                              \
        follow_jump(target, (uintptr_t)__builtin_dwarf_cfa());                                     \
        real_##name(target, value);                                                                \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
#if MEMPROF_LIBC_HAS_GNU_NAMES
JUMP(__longjmp_chk)
#endif
