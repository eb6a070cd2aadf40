/* SPDX-License-Identifier: 0BSD */
/* The runtime's work on the program's stack must neither count as the program's, nor hide what that
   has written. So where it may go below all that is known to be used, the stack is saved before
   and put back afterwards. */
#ifndef MEMPROF_THREAD_STACK_SAVING_H
#define MEMPROF_THREAD_STACK_SAVING_H

#include "thread/context.h"

/* For the running context. If it returns true, call memprof_stack_restore after the work. */
bool memprof_stack_save(struct memprof_context *context);
void memprof_stack_restore(struct memprof_context *context);

/* These two are for work that is frequent and quick, and goes deep only at first. */
MEMPROF_INLINE bool memprof_stack_may_need_saving(const struct memprof_context *context)
{
    enum { MOST_TIMES = 256 };
    const struct memprof_stack_use_state *use = &context->stack_use;
    return unlikely(use->times_saved < MOST_TIMES) &&
           (uintptr_t)__builtin_dwarf_cfa() - MEMPROF_SAVED_STACK_BYTES < use->mark;
}

MEMPROF_INLINE bool memprof_stack_save_at_first(struct memprof_context *context)
{
    if (!memprof_stack_may_need_saving(context))
        return false;
    context->stack_use.times_saved++;
    return memprof_stack_save(context);
}

/* Work must then move to the runtime's stack, which takes two system calls. */
MEMPROF_INLINE bool memprof_stack_is_nearly_full(const struct memprof_context *context)
{
    enum { DEEPEST_WORK = 2048 };
    return (uintptr_t)__builtin_dwarf_cfa() - context->stack_use.paint.floor < DEEPEST_WORK;
}

#endif
