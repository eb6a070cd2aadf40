/* SPDX-License-Identifier: 0BSD */
/* Brackets a call of an allocator, and hands the outermost to totals or events. */
#include "state.h"

CHECK_AT_BUILD(call_fits, sizeof(struct memprof_allocator_call) <=
                              MEMPROF_ALLOCATOR_CALL_WORDS * sizeof(uintptr_t));

static __attribute__((noinline)) struct memprof_context *find_context(void)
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
    if (__builtin_expect(!context, 0) && !(context = find_context())) {
        memprof_ignore_call(call);
        return;
    }
    struct memprof_allocator_call *outer = context->call;
    if (__builtin_expect(outer != NULL, 0)) {
        /* An outer call that lies no higher than this one was left by a longjmp. */
        if (outer == call || outer->stack_pointer < call->stack_pointer) {
            outer = NULL;
        } else if (outer->heap == call->heap) {
            memprof_ignore_call(call);
            return;
        }
    }
    call->context = context;
    call->outer = outer;
    context->call = call;
    memprof_state.newest_call = (uintptr_t)call;
    if (__builtin_expect(call->operation != MEMPROF_OP_ALLOCATE, 0))
        memprof_layout_before(call);
}

void memprof_allocator_leave(const struct memprof_allocator_call *call)
{
    if (call->context)
        memprof_end_call(call);
}
