/* SPDX-License-Identifier: 0BSD */
/* What the interceptors on C's and C++'s allocators have in common.

   An interceptor has two halves. The general one enters the heap around the real
   function, which may call other interceptors. glibc's malloc and free call none, so
   the fast path enters only to count: it saves no registers, and jumps to free. */
#ifndef MEMPROF_INTERCEPT_ALLOCATOR_H
#define MEMPROF_INTERCEPT_ALLOCATOR_H

#include "arch.h"
#include "heap/fast_path.h"
#include "heap/static_heap.h"
#include "intercept/interceptor.h"

#include <memprof/allocators.h>

/* How C++ symbols spell size_t. */
#if __SIZEOF_SIZE_T__ == 8
#define MEMPROF_SIZE_LETTER "m"
#else
#define MEMPROF_SIZE_LETTER "j"
#endif

/* Some allocators leave the link of a free list in the first word of a new block. Until the program
   writes there, it would hide the loss of the next block. That may lie where no block has been yet,
   so any aligned word counts as a link, unless the allocator has filled the block with one byte. */
MEMPROF_INLINE void *memprof_without_link(void *block, size_t size)
{
    enum { LARGEST_LISTED = 256 << 10 };
    uintptr_t link;
    if (memprof_malloc_spacing == MEMPROF_LIBC_SPACING)
        return block;
    memprof_note_if_static(block, size);
    if (!block || size < sizeof link || size > LARGEST_LISTED)
        return block;
    __builtin_memcpy(&link, block, sizeof link);
    if (link % sizeof link == 0 && link != (uint8_t)link * (UINTPTR_MAX / UINT8_MAX))
        __builtin_memset(block, 0, sizeof link);
    return block;
}

/* Beside libc's malloc, a replaced operator new is the program's, and may hand out built objects.
 */
MEMPROF_INLINE size_t memprof_filled_by_new(size_t size)
{
    return memprof_malloc_under_new || memprof_malloc_spacing != MEMPROF_LIBC_SPACING ? 0 : size;
}

void (*memprof_resolve_ifunc(void (*resolver)(void)))(void);

/* One that overflows is a request that must fail. */
MEMPROF_INLINE size_t memprof_product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* Turns an interceptor's parameters and arguments into its general path's. */
#define MEMPROF_AND_CALLER(...) (__VA_ARGS__, struct memprof_caller caller)
#define MEMPROF_AND_OWN_CALLER(...) (__VA_ARGS__, MEMPROF_CALLER())

/* The shared runtime installs no interceptors while recording is off. */
#define MEMPROF_INTERCEPTOR_IS_IDLE (!MEMPROF_INTERCEPTORS_ARE_OPTIONAL && memprof_is_off)

/* An allocating interceptor's result, when it cannot take the fast path. */
#define MEMPROF_GENERAL_PATH(name, arguments)                                                      \
    (MEMPROF_INTERCEPTOR_IS_IDLE ? real_##name arguments                                           \
                                 : general_##name MEMPROF_AND_OWN_CALLER arguments)

/* The fast path, after the real function. */
MEMPROF_INLINE void *memprof_allocated_fast(void *block, size_t size, size_t filled,
                                            struct memprof_caller caller)
{
    struct memprof_context *context = memprof_running_context;
    if (unlikely(context->in_allocator || !block))
        return memprof_heap_enter_allocated(block, size, filled, caller);
    context->in_allocator = caller.stack_pointer;
    memprof_keep_order();
    return memprof_count_block(context, block, size, filled, caller, MEMPROF_LIBC_SPACING);
}

MEMPROF_INLINE bool memprof_freeing_fast(void *block, struct memprof_caller caller)
{
    struct memprof_context *context = memprof_running_context;
    if (unlikely(context->in_allocator))
        return false;
    context->in_allocator = caller.stack_pointer;
    memprof_keep_order();
    bool is_done = memprof_free_quickly(context, block, MEMPROF_LIBC_SPACING);
    memprof_keep_order();
    context->in_allocator = 0;
    return is_done;
}

/* An interceptor for a function that frees its parameter BLOCK. IS_FREE: the real one is
   malloc's own free. */
#define MEMPROF_DEALLOCATOR(name, symbol, parameters, arguments, is_free)                          \
    static void general_##name MEMPROF_AND_CALLER parameters;                                      \
    static void after_signals_##name parameters;                                                   \
    MEMPROF_INTERCEPTOR_AS(void, name, symbol, parameters)                                         \
    {                                                                                              \
        const struct memprof_context *context = memprof_running_context;                           \
        if (block && likely((is_free) && memprof_fast_path_enabled &&                              \
                            memprof_freeing_fast(block, MEMPROF_CALLER()))) {                      \
            if (unlikely(context->has_deferred_signals))                                           \
                after_signals_##name arguments;                                                    \
            else                                                                                   \
                real_##name arguments;                                                             \
        } else if (!block || MEMPROF_INTERCEPTOR_IS_IDLE) {                                        \
            real_##name arguments;                                                                 \
        } else {                                                                                   \
            general_##name MEMPROF_AND_OWN_CALLER arguments;                                       \
        }                                                                                          \
    }                                                                                              \
    static MEMPROF_NOINLINE void after_signals_##name parameters                                   \
    {                                                                                              \
        memprof_take_signals(memprof_running_context);                                             \
        real_##name arguments;                                                                     \
    }                                                                                              \
    static MEMPROF_NOINLINE void general_##name MEMPROF_AND_CALLER parameters                      \
    {                                                                                              \
        struct memprof_context *context = memprof_heap_enter(caller);                              \
        memprof_count_free(context, block, caller);                                                \
        real_##name arguments;                                                                     \
        memprof_heap_leave(context);                                                               \
    }

#endif
