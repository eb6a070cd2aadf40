/* SPDX-License-Identifier: 0BSD */
/* The probes in allocators that the program defines: its own malloc or new, and declared pools. */
#include "heap/fast_path.h"
#include "heap/pools.h"
#include "heap/static_heap.h"

static MEMPROF_NOINLINE void begin_on_system_heap(struct memprof_allocator_call *call, void *block,
                                                  struct memprof_caller caller)
{
    call->heap = 0;
    call->path = NULL;
    call->move = (struct memprof_move){0};
    call->context = memprof_heap_enter(caller);
    if (call->operation == MEMPROF_OP_FREE && block)
        memprof_count_free(call->context, block, caller);
    else if (call->operation == MEMPROF_OP_REALLOCATE)
        call->move = memprof_heap_moving(call->context, block, caller);
    if (call->context && call->operation != MEMPROF_OP_FREE && !call->context->recording) {
        memprof_set_recording(call->context, true);
        call->path = memprof_path_in_heap(call->context, caller, 0);
        memprof_set_recording(call->context, false);
    }
}

static MEMPROF_NOINLINE void end_on_system_heap(struct memprof_allocator_call *call, void *result)
{
    if (call->operation == MEMPROF_OP_FREE) {
        memprof_heap_leave(call->context);
        return;
    }
    memprof_note_if_static(result, call->size);
    memprof_heap_moved(call->context, &call->move, result, call->size);
    memprof_heap_allocated_at(call->context, result, call->size, call->path);
    memprof_heap_move_ends(&call->move);
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call,
                                                 const char *heap, int operation, void *block,
                                                 uintptr_t size)
{
    call->heap = MEMPROF_NO_HEAP;
    if (unlikely(memprof_is_off || !memprof_has_thread_storage()))
        return;
    call->size = size;
    call->operation = (uint8_t)operation;
    if (heap)
        memprof_pool_begin(call, heap, (uintptr_t)block, (uintptr_t)__builtin_dwarf_cfa());
    else
        begin_on_system_heap(call, block,
                             (struct memprof_caller){MEMPROF_CALLER().stack_pointer, 0});
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result)
{
    if (call->heap == 0)
        end_on_system_heap(call, result);
    else if (call->heap != MEMPROF_NO_HEAP)
        memprof_pool_end(call, result);
}

void memprof_allocator_calls_unwind(struct memprof_context *context, uintptr_t stack_pointer)
{
    while (context->allocator_calls && context->allocator_calls->stack_pointer <= stack_pointer) {
        /* A call in the very frame that is jumped to was inlined there and is over, or is that
           frame's own and will end by itself. */
        if (context->recording || (uintptr_t)context->allocator_calls >= stack_pointer)
            context->allocator_calls = context->allocator_calls->outer;
        else
            MEMPROF_ABI(allocator_end)(context->allocator_calls, NULL);
    }
}
