/* SPDX-License-Identifier: 0BSD */
/* Brackets a call of an allocator, and hands the outermost of each heap to totals or events.
   Only a context itself changes its records of calls, so they need no lock. */
#include "frames.h"

CHECK_AT_BUILD(handle_fits,
               sizeof(union memprof_call_handle) <= MEMPROF_COMPACT_CALL_WORDS * sizeof(uintptr_t));

/* Under a scheduler that says nothing of its tasks, several of them may be in allocators. */
enum { MOST_CALLS = 8 };

void *memprof_find_top(__attribute__((unused)) void *object,
                       __attribute__((unused)) uintptr_t number)
{
    if (!memprof_running_context())
        memprof_lose(MEMPROF_LOST_BLOCKS);
    return MEMPROF_ABI(top);
}

MEMPROF_INLINE uintptr_t anchor_of(const struct memprof_frame *top)
{
    return top->previous ? top->previous->function : 0;
}

/* Forgets the open calls that a jump has left, now that the stack is at STACK_POINTER and the
   frames at TOP. Returns whether one that remains is of HEAP. */
static MEMPROF_NOINLINE bool is_in_allocator(struct memprof_frame *top, uintptr_t stack_pointer,
                                             unsigned heap)
{
    struct memprof_context *context = top->context;
    unsigned left = MOST_CALLS;
    for (struct memprof_allocator_call *open = context->open_call; open; open = open->outer) {
        if (!--left) {
            context->open_call = NULL;
            break;
        }
        if (open->stack_pointer < stack_pointer || !open->handle || open->handle->call != open ||
            anchor_of(memprof_live_top(top, open->stack_pointer)) != open->anchor) {
            context->open_call = open->outer;
        } else if (open->heap == heap) {
            memprof_state.calloc_frame_bytes +=
                (uint8_t)(memprof_state.wrapper_stack_pointer - stack_pointer);
            return true;
        }
    }
    return false;
}

/* For a context whose records are all in use, or were left by jumps. */
static void *find_free_call(void *object, __attribute__((unused)) uintptr_t number)
{
    struct memprof_context *context = object;
    struct memprof_allocator_call *call = context->calls, *oldest = NULL;
    unsigned count = 0;
    for (; call; oldest = call, call = call->next, count++) {
        memprof_pause();
        if (!call->handle || call->handle->call != call)
            return call;
    }
    /* Without its first, a context would lose every operation, so that may take the senders' RAM.
     */
    if (count < MOST_CALLS &&
        ((call = memprof_take_private(sizeof *call)) != NULL ||
         (!count && (call = memprof_take(TABLE_PRIVATE, sizeof *call)) != NULL))) {
        call->context = context;
        call->next = context->calls;
        return context->calls = call;
    }
    if (oldest && oldest != context->open_call) {
        oldest->handle->call = NULL;
        return oldest;
    }
    memprof_want(context->index + count, sizeof *call, MEMPROF_LOST_BLOCKS);
    return NULL;
}

MEMPROF_INLINE struct memprof_allocator_call *
open_call_at(union memprof_call_handle *handle, const char *heap_name, struct memprof_frame *top)
{
    unsigned heap = 0;
    if (unlikely(!top->context) || (heap_name && !(heap = memprof_find_heap(heap_name))) ||
        (unlikely(top->context->open_call) &&
         is_in_allocator(top, handle->request & ~(uintptr_t)OPERATION_MASK, heap)))
        return handle->call = NULL;
    struct memprof_allocator_call *call = top->context->calls;
    while (call && unlikely(call->handle))
        call = call->next;
    if (unlikely(!call) && !(call = memprof_run(top->context, 0, find_free_call)))
        return handle->call = NULL;
    struct memprof_context *context = top->context;
    uintptr_t request = handle->request;
    handle->call = call;
    call->handle = handle;
    call->heap = (uint8_t)heap;
    call->has_frame = call->has_failed = false;
    call->operation = request & OPERATION_MASK;
    call->stack_pointer = request & ~(uintptr_t)OPERATION_MASK;
    top = memprof_live_top(top, call->stack_pointer);
    call->anchor = anchor_of(top);
    call->top = top;
    call->outer = context->open_call;
    context->open_call = call;
    memprof_state.wrapper_stack_pointer = CALLERS_STACK_POINTER();
    return call;
}

struct memprof_allocator_call *memprof_open_call_at(union memprof_call_handle *handle,
                                                    const char *heap_name,
                                                    struct memprof_frame *top)
{
    return open_call_at(handle, heap_name, top);
}

REPLACEABLE(memprof_open_call);
struct memprof_allocator_call *memprof_open_call_alone(union memprof_call_handle *handle,
                                                       const char *heap_name)
{
    unsigned interrupt = memprof_port_interrupt();
    struct memprof_frame *top = MEMPROF_ABI(top);
    if (unlikely(interrupt ? !top->previous || top->context->interrupt != interrupt
                           : !top->context || top->context != memprof_state.outside_handlers))
        top = memprof_run(NULL, 0, memprof_find_top);
    return open_call_at(handle, heap_name, top);
}

__attribute__((weak)) void memprof_begin_call(struct memprof_allocator_call *call)
{
    memprof_recorder_begin(call);
}

__attribute__((weak)) void *memprof_end_call(void *result, struct memprof_allocator_call *call)
{
    return call ? memprof_recorder_end(result, call) : result;
}

REPLACEABLE(memprof_close_call);
void memprof_close_call_alone(struct memprof_allocator_call *call)
{
    if (call)
        memprof_free_call(call);
}

static void *find_failed_call(__attribute__((unused)) void *object, uintptr_t stack_pointer)
{
    struct memprof_context *context = memprof_running_context();
    if (!context || context->interrupt)
        return NULL;
    memprof_pause();
    is_in_allocator(MEMPROF_ABI(top), stack_pointer, UINT8_MAX + 1);
    struct memprof_allocator_call *call = context->open_call;
    return call && call->operation <= MEMPROF_OP_REALLOCATE ? call : NULL;
}

void memprof_fail_open_call(void)
{
    struct memprof_allocator_call *call =
        memprof_run(NULL, CALLERS_STACK_POINTER(), find_failed_call);
    if (!call)
        return;
    union memprof_call_handle *handle = call->handle;
    uint8_t operation = call->operation;
    call->operation = MEMPROF_OP_ALLOCATE;
    memprof_recorder_end(NULL, call);
    call->operation = operation;
    call->handle = handle;
    call->has_failed = true;
    memprof_context_of(call)->open_call = call;
}
