/* SPDX-License-Identifier: 0BSD */
#include "thread/thread_state.h"

#include "arch.h"
#include "thread/context.h"

MEMPROF_EXPORT __thread struct memprof_thread MEMPROF_ABI(thread) = MEMPROF_NEW_THREAD_STATE;
atomic_bool memprof_saw_thread_storage;

void memprof_thread_state_update(void)
{
    const struct memprof_context *context = memprof_running_context;
    char *counters = context->counters.in_use;
    /* A push trusts the counters if it passes the limit. */
    MEMPROF_ABI(thread).stack_limit = UINTPTR_MAX;
    memprof_keep_order();
    MEMPROF_ABI(thread).counters = counters;
    memprof_keep_order();
    if (counters != MEMPROF_NO_COUNTERS)
        MEMPROF_ABI(thread).stack_limit = context->stack_limit;
}

/* The loader has the storage early, but fills it in only after it has run resolvers. */
static MEMPROF_NOINLINE bool is_filled_in(void)
{
    return memprof_running_context;
}

bool memprof_look_for_thread_storage(void)
{
    static struct memprof_thread stand_in = MEMPROF_NEW_THREAD_STATE;
    static uintptr_t pointer_to_stand_in;
    uintptr_t pointer = memprof_arch_thread_pointer();
    if (!pointer) {
        pointer_to_stand_in =
            (uintptr_t)&stand_in - MEMPROF_ARCH_THREAD_OFFSET(MEMPROF_ABI(thread));
        memprof_arch_set_thread_pointer(pointer_to_stand_in);
    } else if (pointer != pointer_to_stand_in && is_filled_in()) {
        memprof_saw_thread_storage = true;
    }
    return memprof_saw_thread_storage;
}
