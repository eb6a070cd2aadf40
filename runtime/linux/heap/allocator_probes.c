/* SPDX-License-Identifier: 0BSD */
/* The probes in allocators that the program defines: its own malloc or new, and declared pools. */
#include "heap/fast_path.h"
#include "heap/inheritance.h"
#include "heap/pools.h"
#include "heap/static_heap.h"
#include "record/modules.h"

static bool is_inside(const struct memprof_context *context, uint32_t heap)
{
    const struct memprof_allocator_call *call = context->allocator_calls;
    while (call && call->heap != heap)
        call = call->outer;
    return call && call->level == context->counters.level;
}

/* NAME is a literal. */
static uint32_t find_pool(struct memprof_context *context, const char *name)
{
    if (likely(context->latest_pool.name == name &&
               context->latest_pool.unloads == memprof_unloads && context->counters.level == 0))
        return context->latest_pool.index;
    uint32_t index = memprof_pool_named(name);
    if (index && context->counters.level == 0) {
        context->latest_pool.name = name;
        context->latest_pool.index = index;
        context->latest_pool.unloads = memprof_unloads;
    }
    return index;
}

static MEMPROF_NOINLINE void begin_on_system_heap(struct memprof_allocator_call *call, void *block,
                                                  struct memprof_caller caller)
{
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
    memprof_note_if_static(result, call->size);
    memprof_heap_moved(call->context, &call->move, result, call->size);
    memprof_heap_allocated(call->context, result, call->size, call->size,
                           memprof_known_caller(call->path), 0);
    memprof_heap_move_ends(&call->move);
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call,
                                                 const char *heap, int operation, void *block,
                                                 uintptr_t size)
{
    struct memprof_caller caller = {MEMPROF_CALLER().stack_pointer, 0};
    if (unlikely(memprof_is_off || !memprof_has_thread_storage())) {
        call->context = NULL;
        call->is_system = false;
        return;
    }
    /* Field by field: without vectors, x86 clears a whole structure slowly. */
    call->context = NULL;
    call->path = NULL;
    call->size = size;
    call->move = (struct memprof_move){0};
    call->operation = (uint8_t)operation;
    call->is_system = !heap;
    if (!heap) {
        begin_on_system_heap(call, block, caller);
        return;
    }
    struct memprof_context *context = memprof_context_here();
    call->heap = context && !context->recording ? (uint16_t)find_pool(context, heap) : 0;
    if (!call->heap) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    if (is_inside(context, call->heap))
        return;
    call->context = context;
    call->level = context->counters.level % MEMPROF_COUNTER_LEVELS;
    call->outer = context->allocator_calls;
    call->block = (uintptr_t)block;
    call->stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    memprof_set_recording(context, true);
    memprof_begin_history_if_due(context);
    context->allocator_calls = call;
    memprof_pool_begin(call);
    memprof_set_recording(context, false);
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result)
{
    struct memprof_context *context = call->context;
    if (call->is_system && call->operation == MEMPROF_OP_FREE) {
        memprof_heap_leave(context);
    } else if (call->is_system) {
        end_on_system_heap(call, result);
    } else if (context) {
        memprof_set_recording(context, true);
        memprof_pool_end(call, result);
        context->allocator_calls = call->outer;
        memprof_set_recording(context, false);
    }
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
