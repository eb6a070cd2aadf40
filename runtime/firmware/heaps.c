/* SPDX-License-Identifier: 0BSD */
/* The probes in allocators that the program defines, and the heaps they name. */
#include "state.h"

#if !MEMPROF_MINIMAL
NEEDS_ALL_OPERATIONS;

unsigned memprof_add_heap(const char *name)
{
    unsigned index = 1;
    struct memprof_known_heap *last = &memprof_state.system_heap;
    for (; last->next; last = last->next, index++)
        memprof_pause_soon();
    /* It waits here for a record if it gets none at once. */
    static struct memprof_known_heap *heap;
    if (!heap)
        heap = memprof_take_private(sizeof *heap);
    if (!heap || index > UINT8_MAX ||
        !(heap->record = memprof_take(TABLE_HEAPS, sizeof *heap->record))) {
        memprof_want((uint32_t)(uintptr_t)name, 2U * memprof_state.slab_bytes, MEMPROF_LOST_BLOCKS);
        return 0;
    }
    heap->record->name = memprof_name(heap->name = name);
    if (memprof_state.header->flags & MEMPROF_HAS_TOTALS && memprof_has_room_for_history())
        heap->sizes = (memprof_count *)(memprof_take_slab(MEMPROF_SIZES, 0,
                                                          index * MEMPROF_SIZE_CLASSES *
                                                              (unsigned)sizeof(memprof_count),
                                                          SIZES_BYTES) +
                                        1);
    memprof_keep_order(); /* memprof_find_heap takes no lock */
    last->next = heap;
    heap = NULL;
    return index;
}

static void *find_or_add_heap(void *name, __attribute__((unused)) uintptr_t number)
{
    uintptr_t index = 1;
    for (const struct memprof_known_heap *heap = memprof_state.system_heap.next; heap;
         heap = heap->next, index++) {
        memprof_pause();
        if (memprof_is_same(heap->name, name))
            return (void *)index;
    }
    return (void *)(uintptr_t)memprof_add_heap(name);
}

/* A name is a literal, so its address usually finds its heap. */
unsigned memprof_find_heap(const char *name)
{
    unsigned index = 1;
    for (const struct memprof_known_heap *heap = memprof_state.system_heap.next; heap;
         heap = heap->next, index++)
        if (heap->name == name)
            return index;
    return (unsigned)(uintptr_t)memprof_run((void *)name, 0, find_or_add_heap);
}
#endif

/* On bare metal, what the frame has LENT is only a handle. */
MEMPROF_INLINE union memprof_call_handle *handle_in(struct memprof_allocator_call *lent)
{
    return (union memprof_call_handle *)lent;
}

MEMPROF_INLINE void begin(union memprof_call_handle *handle, const char *heap_name, void *block,
                          uintptr_t size)
{
    struct memprof_allocator_call *call = memprof_open_call(handle, heap_name);
    if (!call)
        return;
    memprof_state.wrapper_stack_pointer = 0; /* this is no wrapper */
    call->block = (uintptr_t)block;
    call->size = size;
    call->caller = RETURN_ADDRESS();
    if (call->operation != MEMPROF_OP_ALLOCATE)
        memprof_begin_call(call);
}

void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call, const char *heap,
                                  int operation, void *block, uintptr_t size)
{
    handle_in(call)->request = CALLERS_STACK_POINTER() | (unsigned)operation;
    begin(handle_in(call), heap, block, size);
}

void MEMPROF_ABI(allocator_open)(char *lent_plus_operation, const char *heap, void *block,
                                 uintptr_t size)
{
    unsigned operation = (uintptr_t)lent_plus_operation & OPERATION_MASK;
    uintptr_t request = CALLERS_STACK_POINTER() + operation;
    union memprof_call_handle *handle =
        (void *)(lent_plus_operation - request % (OPERATION_MASK + 1));
    handle->request = request;
    begin(handle, heap, block, size);
}

void MEMPROF_ABI(allocator_caller)(struct memprof_allocator_call *lent, uintptr_t caller,
                                   uintptr_t has_frame)
{
    struct memprof_allocator_call *call = handle_in(lent)->call;
    if (call) {
        call->caller = caller;
        call->has_frame = has_frame;
    }
}

void MEMPROF_ABI(allocator_end)(struct memprof_allocator_call *call, void *result)
{
    struct memprof_allocator_call *record = handle_in(call)->call;
    if (record && record->operation <= MEMPROF_OP_REALLOCATE)
        memprof_end_call(result, record);
    else
        memprof_close_call(record);
}

void MEMPROF_ABI(out_of_memory)(void)
{
#if !MEMPROF_MINIMAL
    if (memprof_fail_open_call && memprof_has_begun() &&
        !(memprof_must_stay_out && memprof_must_stay_out()))
        memprof_fail_open_call();
#endif
}
