/* SPDX-License-Identifier: 0BSD */
/* Brackets a call of an allocator, and hands the outermost to totals or events. */
#include "frames.h"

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
    memprof_unlock(lock);
    return context;
}

/* Tells the innermost function that is outside a call at STACK_POINTER. An interrupt may leave the
   top with another context at any moment. */
enum { UNKNOWN_ANCHOR = 1 };
MEMPROF_INLINE uintptr_t anchor_of(const struct memprof_context *context, uintptr_t stack_pointer)
{
    const struct memprof_frame *frame = memprof_live_top(stack_pointer);
    return frame->context != context ? UNKNOWN_ANCHOR
           : frame->previous         ? frame->previous->function
                                     : 0;
}

MEMPROF_INLINE bool has_anchor(const struct memprof_context *context, uintptr_t stack_pointer)
{
    uintptr_t anchor = anchor_of(context, stack_pointer);
    return anchor == context->call_anchor || anchor == UNKNOWN_ANCHOR ||
           context->call_anchor == UNKNOWN_ANCHOR;
}

/* Forgets the open calls that a jump has left, now that the stack is at INNER. Their records may
   have been overwritten since. Returns whether one that remains is of its heap. */
static MEMPROF_NOINLINE bool is_in_allocator(struct memprof_context *context,
                                             const struct memprof_allocator_call *inner)
{
    bool is_in = false;
    const struct memprof_allocator_call *call = inner;
    unsigned left = UINT8_MAX; /* garbage may form a loop */
    for (const struct memprof_allocator_call *open = context->open_call;
         left-- && is_inside(call, open) && open->context == context; open = open->outer) {
        is_in |= open->heap == inner->heap;
        if (!open->outer && has_anchor(context, open->stack_pointer))
            return is_in;
        call = open;
    }
    context->open_call = NULL;
    return false;
}

/* Only a context itself changes its own fields, so they need no lock. */
REPLACEABLE(memprof_allocator_begin);
void memprof_allocator_begin_alone(struct memprof_allocator_call *call)
{
    struct memprof_context *context = MEMPROF_ABI(top)->context;
    if ((unlikely(!context || context != memprof_running_task()) && !(context = find_context())) ||
        (unlikely(context->open_call) && is_in_allocator(context, call))) {
        call->is_ignored = true;
        return;
    }
    call->outer = context->open_call;
    if (likely(!call->outer)) {
        context->call_anchor = anchor_of(context, call->stack_pointer);
        context->failed_call = NULL;
    }
    call->context = context;
    context->open_call = call;
    record_call(call, CALLERS_STACK_POINTER());
}

__attribute__((weak)) void *memprof_end_ignored_call(void *result,
                                                     const struct memprof_allocator_call *call)
{
    (void)call;
    return result;
}

void memprof_fail_open_call(void)
{
    struct memprof_context *context = memprof_running_task();
    if (!context || !context->open_call)
        return;
    struct memprof_allocator_call here;
    here.stack_pointer = CALLERS_STACK_POINTER();
    here.heap = 0;
    is_in_allocator(context, &here);
    struct memprof_allocator_call *call = context->open_call;
    if (!call || call->operation > MEMPROF_OP_REALLOCATE)
        return;
    uint8_t operation = call->operation;
    call->operation = MEMPROF_OP_ALLOCATE;
    memprof_recorder_end(NULL, call);
    call->operation = operation;
    context->failed_call = context->open_call = call;
}
#endif

REPLACEABLE(memprof_allocator_leave);
void memprof_allocator_leave_alone(const struct memprof_allocator_call *call)
{
    if (!call->is_ignored)
        memprof_close_call(call);
}
