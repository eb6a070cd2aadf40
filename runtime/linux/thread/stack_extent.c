/* SPDX-License-Identifier: 0BSD */
/* Where a stack begins and ends. */
#include "arch.h"
#include "thread/stack_use.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    /* The frames that lead to main: about this much, and at most that. */
    LIBC_START_BYTES = 256,
    MOST_LIBC_START_BYTES = 2 * MEMPROF_ARCH_RUNTIME_BYTES
};

size_t memprof_main_stack_size(void)
{
    struct rlimit64 limit;
    return getrlimit64(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < SIZE_MAX / 2
               ? (size_t)limit.rlim_cur
               : 0;
}

uintptr_t memprof_extent_floor(const struct memprof_stack_extent *extent)
{
    return extent->size && extent->size < extent->top ? extent->top - extent->size : 0;
}

struct memprof_stack_extent memprof_main_extent(void)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    uintptr_t top = memprof_whole_pages((uintptr_t)name + (name ? strlen(name) : 0));
    uintptr_t entry = memprof_libc_main_stack_top() - LIBC_START_BYTES;
    return top > entry ? (struct memprof_stack_extent){top, memprof_main_stack_size(), entry,
                                                       top - entry, 0}
                       : (struct memprof_stack_extent){0};
}

uintptr_t memprof_stack_base(struct memprof_context *context, uintptr_t frame_top)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    if (use->is_main && use->record && use->extent.entry) {
        uintptr_t start = memprof_libc_main_stack_top();
        use->extent.entry =
            frame_top + MOST_LIBC_START_BYTES >= start ? frame_top : start - LIBC_START_BYTES;
    }
    return use->extent.entry > frame_top ? use->extent.entry : frame_top;
}
