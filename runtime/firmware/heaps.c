/* SPDX-License-Identifier: 0BSD */
/* The probes in allocators that the program defines, and the heaps they name. */
#include "names.h"

/* Returns the index of the heap with this name, or 0 if there is no room. */
static unsigned add_heap(const char *name)
{
    unsigned stored = memprof_intern(name);
    struct memprof_heap *each = memprof_layout.heaps;
    for (unsigned heap = 1; stored && heap < memprof_layout.max_heaps; heap++) {
        if (!(++each)->name || each->name == stored) {
            each->name = stored;
            each->reserved = (uint32_t)(uintptr_t)name;
            return heap;
        }
    }
    memprof_lose(stored ? LOSS(BLOCKS, FULL_HEAPS) : MEMPROF_LOST_BLOCKS);
    return 0;
}

/* A name is a literal, so its address usually finds its heap. */
static unsigned find_heap(const char *name)
{
    unsigned heap = memprof_layout.max_heaps;
    while (--heap > 0)
        if (memprof_layout.heaps[heap].reserved == (uintptr_t)name)
            return heap;
    uintptr_t lock = memprof_begin_and_lock();
    heap = add_heap(name);
    memprof_port_unlock(lock);
    return heap;
}

void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call, const char *heap_name,
                                  int operation, void *block, uintptr_t size)
{
    call->block = (uintptr_t)block;
    call->size = size;
    call->caller = RETURN_ADDRESS();
    call->stack_pointer = CALLERS_STACK_POINTER();
    call->operation = (uint8_t)operation;
    call->heap = 0;
    call->own = 0;
    if (!heap_name || (call->heap = (uint8_t)find_heap(heap_name)) != 0)
        memprof_allocator_begin(call);
    else
        memprof_ignore_call(call);
    if (heap_name)
        memprof_state.newest_call = 0;
}
