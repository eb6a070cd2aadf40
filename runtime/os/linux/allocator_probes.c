/* SPDX-License-Identifier: 0BSD */
#include "allocator_probes.h"

#include "pools.h"
#include "quick_heap.h"

struct memprof_allocator_call {
    struct memprof_allocator_call *outer;
    struct memprof_strand *strand; /* null if the call is not counted */
    /* Taken at the start, while the shadow stack still ends at the caller. */
    struct memprof_node *path;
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

static struct memprof_node *pool_path(struct memprof_strand *strand, uint32_t heap,
                                      struct memprof_caller caller)
{
    return memprof_step(strand, memprof_path_here(strand, caller), MEMPROF_STEP_HEAP, heap);
}

static void begin_in_pool(struct memprof_allocator_call *call, const void *block,
                          struct memprof_caller caller)
{
    struct memprof_strand *strand = call->strand;
    bool is_moving = call->operation == MEMPROF_OP_REALLOCATE, was_freed;
    if (call->operation == MEMPROF_OP_ALLOCATE || is_moving)
        call->path = pool_path(strand, call->heap, caller);
    if (call->operation == MEMPROF_OP_ALLOCATE) {
        call->arena = block;
    } else if (call->operation == MEMPROF_OP_FREE_ALL && call->size > 0) {
        memprof_pool_free_range(strand, call->heap, block, call->size);
    } else if (call->operation == MEMPROF_OP_FREE_ALL) {
        memprof_pool_free_all(strand, call->heap, block);
    } else if (block) {
        struct memprof_pool_block *taken =
            memprof_pool_take(strand, call->heap, block, is_moving, &was_freed);
        if (!taken)
            memprof_fault(strand, pool_path(strand, call->heap, caller),
                          was_freed ? MEMPROF_STEP_DOUBLE_FREE : MEMPROF_STEP_UNKNOWN_FREE,
                          call->heap, block, 0);
        call->taken = is_moving ? taken : NULL;
    }
}

static void end_in_pool(const struct memprof_allocator_call *call, const void *result)
{
    bool failed = !result && call->size > 0;
    const void *arena =
        call->taken ? memprof_pool_end_move(call->strand, call->taken, failed) : call->arena;
    if (failed)
        memprof_fault(call->strand, call->path, MEMPROF_STEP_FAILED, call->heap, NULL, call->size);
    else if (result)
        memprof_pool_allocate(call->strand, call->path, call->heap, arena, result, call->size);
}

static bool is_inside(const struct memprof_strand *strand, uint32_t heap)
{
    const struct memprof_allocator_call *call = strand->allocator_calls;
    while (call && call->heap != heap)
        call = call->outer;
    return call && call->level == strand->counters.level;
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call,
                                                 const char *heap, int operation, void *block,
                                                 uintptr_t size)
{
    struct memprof_caller caller = {MEMPROF_CALLER().stack_pointer, 0};
    if (unlikely(memprof_is_off)) {
        call->strand = NULL;
        call->is_system = false;
        return;
    }
    *call = (struct memprof_allocator_call){
        .size = size, .operation = (uint8_t)operation, .is_system = !heap};
    if (!heap) {
        call->strand = memprof_heap_enter(caller);
        if (operation == MEMPROF_OP_FREE && block)
            memprof_count_free(call->strand, block, caller);
        else if (operation == MEMPROF_OP_REALLOCATE)
            call->move = memprof_heap_moving(call->strand, block, caller);
        if (call->strand && operation != MEMPROF_OP_FREE && !call->strand->recording) {
            memprof_set_recording(call->strand, true);
            call->path = memprof_path_here(call->strand, caller);
            memprof_set_recording(call->strand, false);
        }
        return;
    }
    struct memprof_strand *strand = memprof_strand_here();
    call->heap = strand ? (uint16_t)memprof_pool_named(heap) : 0;
    if (!call->heap || strand->recording) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return;
    }
    if (is_inside(strand, call->heap))
        return;
    call->strand = strand;
    call->level = strand->counters.level % MEMPROF_COUNTER_LEVELS;
    call->outer = strand->allocator_calls;
    call->stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    memprof_set_recording(strand, true);
    strand->allocator_calls = call;
    begin_in_pool(call, block, caller);
    memprof_set_recording(strand, false);
}

MEMPROF_EXPORT void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result)
{
    struct memprof_strand *strand = call->strand;
    if (call->is_system && call->operation == MEMPROF_OP_FREE) {
        memprof_heap_leave(strand);
    } else if (call->is_system) {
        memprof_heap_moved(strand, &call->move, result, call->size);
        memprof_heap_allocated(strand, result, call->size, memprof_known_caller(call->path), 0);
    } else if (strand) {
        memprof_set_recording(strand, true);
        if (call->path)
            end_in_pool(call, result);
        strand->allocator_calls = call->outer;
        memprof_set_recording(strand, false);
    }
}

void memprof_allocator_calls_unwind(struct memprof_strand *strand, uintptr_t stack_pointer)
{
    while (strand->allocator_calls && strand->allocator_calls->stack_pointer <= stack_pointer) {
        /* A call in the very frame that is jumped to was inlined there and is over, or is that
           frame's own and will end by itself. */
        if (strand->recording || (uintptr_t)strand->allocator_calls >= stack_pointer)
            strand->allocator_calls = strand->allocator_calls->outer;
        else
            MEMPROF_ABI(allocator_end)(strand->allocator_calls, NULL);
    }
}
