/* SPDX-License-Identifier: 0BSD */
/* Brackets a call of an allocator, and hands the outermost to totals or events. */
#include "state.h"

CHECK_AT_BUILD(call_fits, sizeof(struct memprof_allocator_call) <=
                              MEMPROF_ALLOCATOR_CALL_WORDS * sizeof(uintptr_t));

/* An open call that lies no higher than this one was left by a longjmp. */
MEMPROF_INLINE bool is_inside(const struct memprof_allocator_call *call,
                              const struct memprof_allocator_call *open)
{
    return open && open != call && open->stack_pointer >= call->stack_pointer;
}

MEMPROF_INLINE void record_call(struct memprof_allocator_call *call, uintptr_t stack_pointer)
{
    memprof_state.wrapper_stack_pointer = stack_pointer;
    if (call->operation != MEMPROF_OP_ALLOCATE)
        memprof_recorder_begin(call);
}

#if MEMPROF_MINIMAL
void memprof_allocator_begin(struct memprof_allocator_call *call)
{
    call->interrupt = memprof_running_interrupt();
    call->outer = memprof_state.open_call;
    if (is_inside(call, call->outer) && call->outer->interrupt == call->interrupt) {
        call->is_ignored = true;
        return;
    }
    memprof_state.open_call = call;
    record_call(call, CALLERS_STACK_POINTER());
}
#else
static MEMPROF_NOINLINE struct memprof_context *find_context(void)
{
    uintptr_t lock = memprof_begin_and_lock();
    struct memprof_context *context = memprof_switch_context();
    if (!context)
        memprof_lose(MEMPROF_LOST_BLOCKS);
    memprof_port_unlock(lock);
    return context;
}

/* Only a context itself changes its own fields, so they need no lock. */
void memprof_allocator_begin(struct memprof_allocator_call *call)
{
    struct memprof_context *context = memprof_running_task();
    if (unlikely(!context) && !(context = find_context())) {
        call->is_ignored = true;
        return;
    }
    struct memprof_allocator_call **open = &context->open_calls[call->heap];
    /* What a longjmp left may have been overwritten since. */
    if (is_inside(call, *open) && (*open)->context == context && (*open)->heap == call->heap) {
        call->is_ignored = true;
        return;
    }
    *open = call;
    call->context = context;
    call->open = open;
    record_call(call, CALLERS_STACK_POINTER());
}
#endif

void memprof_allocator_leave(const struct memprof_allocator_call *call)
{
    if (!call->is_ignored)
        memprof_close_call(call);
}
