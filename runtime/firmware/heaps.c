/* SPDX-License-Identifier: 0BSD */
/* The probes in allocators that the program defines, and the heaps they name. */
#include "names.h"

#if MEMPROF_MINIMAL
static unsigned find_heap(__attribute__((unused)) const char *name)
{
    memprof_lose(MEMPROF_LOST_BLOCKS);
    return 0;
}
#else
static unsigned add_heap(const char *name)
{
    unsigned stored = memprof_intern(name);
    struct memprof_heap *each = memprof_layout.heaps;
    for (unsigned heap = 1; stored && heap < memprof_layout.max_heaps; heap++) {
        if (!(++each)->name || each->name == stored) {
            each->name = stored;
            memprof_layout.heap_literals[heap] = name;
            return heap;
        }
    }
    memprof_lose(stored ? LOSS(BLOCKS, FULL_HEAPS) : MEMPROF_LOST_BLOCKS);
    return 0;
}

/* Returns the index of the heap with this name; or 0, and counts the loss. A name is a literal, so
   its address usually finds its heap. */
static unsigned find_heap(const char *name)
{
    unsigned heap = memprof_layout.max_heaps;
    while (--heap > 0)
        if (memprof_layout.heap_literals[heap] == name)
            return heap;
    uintptr_t lock = memprof_begin_and_lock();
    heap = add_heap(name);
    memprof_port_unlock(lock);
    return heap;
}
#endif

void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call, const char *heap_name,
                                  int operation, void *block, uintptr_t size)
{
    call->block = (uintptr_t)block;
    call->size = size;
    call->caller = RETURN_ADDRESS();
    call->stack_pointer = CALLERS_STACK_POINTER();
    call->operation = (uint8_t)operation;
    call->has_frame = false;
    call->heap = heap_name ? (uint8_t)find_heap(heap_name) : 0;
    call->is_ignored = heap_name && !call->heap;
    if (!call->is_ignored)
        memprof_allocator_begin(call);
    memprof_state.wrapper_stack_pointer = 0; /* this is no wrapper */
}

void MEMPROF_ABI(allocator_caller)(struct memprof_allocator_call *call, uintptr_t caller,
                                   uintptr_t has_frame)
{
    call->caller = caller;
    call->has_frame = has_frame;
}

void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result)
{
    if (call->operation <= MEMPROF_OP_REALLOCATE)
        memprof_recorder_end(result, call);
    else
        memprof_allocator_leave(call);
}
