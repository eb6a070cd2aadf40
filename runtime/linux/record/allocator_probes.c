/* SPDX-License-Identifier: 0BSD */
#include "record/allocator_probes.h"

#include "record/fast_path.h"
#include "record/pools.h"

struct memprof_allocator_call {
    struct memprof_allocator_call *outer;
    struct memprof_context *context; /* null if the call is not counted */
    /* Taken at the start, while the shadow stack still ends at the caller. */
    struct memprof_cct_node *path;
    size_t size;
    union {
        struct memprof_move move;
        struct {
            const void *arena;
            struct memprof_pool_block *taken;
            uintptr_t stack_pointer; /* of the frame that holds this record */
        };
    };
    uint16_t heap;
    uint8_t operation;
    bool is_system : 1;
    unsigned level : 7; /* how many signal handlers deep it is */
};
_Static_assert(sizeof(struct memprof_allocator_call) <=
                   MEMPROF_ALLOCATOR_CALL_WORDS * sizeof(uintptr_t),
               "the plugin lends this much");

static struct memprof_cct_node *pool_path(struct memprof_context *context, uint32_t heap,
                                          struct memprof_caller caller)
{
    return memprof_extend_path(context, memprof_path_here(context, caller), MEMPROF_KEY_HEAP, heap);
}

static void begin_in_pool(struct memprof_allocator_call *call, const void *block,
                          struct memprof_caller caller)
{
    struct memprof_context *context = call->context;
    bool is_moving = call->operation == MEMPROF_OP_REALLOCATE, was_freed;
    if (call->operation == MEMPROF_OP_ALLOCATE || is_moving)
        call->path = pool_path(context, call->heap, caller);
    if (call->operation == MEMPROF_OP_ALLOCATE) {
        call->arena = block;
    } else if (call->operation == MEMPROF_OP_FREE_ALL && call->size > 0) {
        memprof_pool_free_range(context, call->heap, block, call->size);
    } else if (call->operation == MEMPROF_OP_FREE_ALL) {
        memprof_pool_free_all(context, call->heap, block);
    } else if (block) {
        struct memprof_pool_block *taken =
            memprof_pool_take(context, call->heap, block, is_moving, &was_freed);
        if (!taken)
            memprof_fault(context, pool_path(context, call->heap, caller),
                          was_freed ? MEMPROF_KEY_DOUBLE_FREE : MEMPROF_KEY_UNKNOWN_FREE,
                          call->heap, block, 0);
        call->taken = is_moving ? taken : NULL;
    }
}

static void end_in_pool(const struct memprof_allocator_call *call, const void *result)
{
    bool failed = !result && call->size > 0;
    const void *arena =
        call->taken ? memprof_pool_end_move(call->context, call->taken, failed) : call->arena;
    if (failed)
        memprof_fault(call->context, call->path, MEMPROF_KEY_FAILED, call->heap, NULL, call->size);
    else if (result)
        memprof_pool_allocate(call->context, call->path, call->heap, arena, result, call->size);
}

static bool is_inside(const struct memprof_context *context, uint32_t heap)
{
    const struct memprof_allocator_call *call = context->allocator_calls;
    while (call && call->heap != heap)
        call = call->outer;
    return call && call->level == context->counters.level;
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call,
                                                 const char *heap, int operation, void *block,
                                                 uintptr_t size)
{
    struct memprof_caller caller = {MEMPROF_CALLER().stack_pointer, 0};
    if (unlikely(memprof_is_off)) {
        call->context = NULL;
        call->is_system = false;
        return;
    }
    *call = (struct memprof_allocator_call){
        .size = size, .operation = (uint8_t)operation, .is_system = !heap};
    if (!heap) {
        call->context = memprof_heap_enter(caller);
        if (operation == MEMPROF_OP_FREE && block)
            memprof_count_free(call->context, block, caller);
        else if (operation == MEMPROF_OP_REALLOCATE)
            call->move = memprof_heap_moving(call->context, block, caller);
        if (call->context && operation != MEMPROF_OP_FREE && !call->context->recording) {
            memprof_set_recording(call->context, true);
            call->path = memprof_path_here(call->context, caller);
            memprof_set_recording(call->context, false);
        }
        return;
    }
    struct memprof_context *context = memprof_context_here();
    call->heap = context ? (uint16_t)memprof_pool_named(heap) : 0;
    if (!call->heap || context->recording) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    if (is_inside(context, call->heap))
        return;
    call->context = context;
    call->level = context->counters.level % MEMPROF_COUNTER_LEVELS;
    call->outer = context->allocator_calls;
    call->stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    memprof_set_recording(context, true);
    context->allocator_calls = call;
    begin_in_pool(call, block, caller);
    memprof_set_recording(context, false);
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result)
{
    struct memprof_context *context = call->context;
    if (call->is_system && call->operation == MEMPROF_OP_FREE) {
        memprof_heap_leave(context);
    } else if (call->is_system) {
        memprof_heap_moved(context, &call->move, result, call->size);
        memprof_heap_allocated(context, result, call->size, memprof_known_caller(call->path), 0);
    } else if (context) {
        memprof_set_recording(context, true);
        if (call->path)
            end_in_pool(call, result);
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
