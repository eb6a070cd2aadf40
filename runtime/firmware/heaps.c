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
    unsigned index = 1;
    struct memprof_known_heap *last = &memprof_state.system_heap;
    for (; last->next; last = last->next, index++)
        if (memprof_is_same(last->next->name, name))
            return index;
    /* It waits here for a record if it gets none at once. */
    static struct memprof_known_heap *heap;
    if (!heap)
        heap = memprof_take(TABLE_PRIVATE, sizeof *heap);
    if (!heap || index > UINT8_MAX ||
        !(heap->record = memprof_take(TABLE_HEAPS, sizeof *heap->record))) {
        memprof_want((uint32_t)(uintptr_t)name, 2U * memprof_layout.slab_bytes,
                     MEMPROF_LOST_BLOCKS);
        return 0;
    }
    heap->record->name = memprof_name(heap->name = name);
    memprof_keep_order(); /* find_heap takes no lock */
    last->next = heap;
    heap = NULL;
    return index;
}

/* Returns the index of the heap with this name; or 0, and counts the loss. A name is a literal, so
   its address usually finds its heap. */
static unsigned find_heap(const char *name)
{
    unsigned index = 1;
    for (const struct memprof_known_heap *heap = memprof_state.system_heap.next; heap;
         heap = heap->next, index++)
        if (heap->name == name)
            return index;
    uintptr_t lock = memprof_begin_and_lock();
    index = add_heap(name);
    memprof_unlock(lock);
    return index;
}

unsigned memprof_find_heap(const char *name)
{
    return find_heap(name);
}
#endif

__attribute__((weak)) void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call,
                                                        const char *heap_name, int operation,
                                                        void *block, uintptr_t size)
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
