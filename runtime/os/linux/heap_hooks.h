/* SPDX-License-Identifier: 0BSD */
/* What the hooks on C's and C++'s allocators have in common.

   A hook has two halves. The general one enters the heap around the real
   function, which may call other hooks. glibc's malloc and free call none, so
   the direct half enters only to count: it saves no registers, and jumps to free. */
#ifndef MEMPROF_HEAP_HOOKS_H
#define MEMPROF_HEAP_HOOKS_H

#include "hooks.h"
#include "quick_heap.h"

/* Turns a hook's parameters and arguments into its general half's. */
#define MEMPROF_AND_CALLER(...) (__VA_ARGS__, struct memprof_caller caller)
#define MEMPROF_AND_OWN_CALLER(...) (__VA_ARGS__, MEMPROF_CALLER())

/* The shared runtime installs no hooks while recording is off. */
#define MEMPROF_HOOK_IS_IDLE (!MEMPROF_HOOKS_ARE_OPTIONAL && memprof_is_off)

/* An allocating hook's result, when it cannot go directly. */
#define MEMPROF_GENERAL_HALF(name, arguments)                                                      \
    (MEMPROF_HOOK_IS_IDLE ? real_##name arguments : general_##name MEMPROF_AND_OWN_CALLER arguments)

void *memprof_heap_enter_allocated(void *block, size_t size, struct memprof_caller caller);

/* The direct half, after the real function. */
MEMPROF_INLINE void *memprof_allocated_directly(void *block, size_t size,
                                                struct memprof_caller caller)
{
    struct memprof_strand *strand = memprof_strand;
    if (unlikely(strand->in_allocator || !block))
        return memprof_heap_enter_allocated(block, size, caller);
    strand->in_allocator = caller.stack_pointer;
    memprof_keep_order();
    if (unlikely(!memprof_allocate_quickly(strand, block, size, caller, MEMPROF_GLIBC_SPACING)))
        return memprof_heap_allocated(strand, block, size, caller, MEMPROF_GLIBC_SPACING);
    memprof_keep_order();
    strand->in_allocator = 0;
    return block;
}

MEMPROF_INLINE bool memprof_freeing_directly(void *block, struct memprof_caller caller)
{
    struct memprof_strand *strand = memprof_strand;
    if (unlikely(strand->in_allocator))
        return false;
    strand->in_allocator = caller.stack_pointer;
    memprof_keep_order();
    bool is_done = memprof_free_quickly(strand, block, MEMPROF_GLIBC_SPACING);
    memprof_keep_order();
    strand->in_allocator = 0;
    return is_done;
}

/* A hook for a function that frees its parameter BLOCK. IS_FREE: the real one is
   malloc's own free. */
#define MEMPROF_DEALLOCATOR(name, symbol, parameters, arguments, is_free)                          \
    static void general_##name MEMPROF_AND_CALLER parameters;                                      \
    MEMPROF_HOOK_AS(void, name, symbol, parameters)                                                \
    {                                                                                              \
        if (!block ||                                                                              \
            likely((is_free) && *memprof_goes_directly &&                                          \
                   memprof_freeing_directly(block, MEMPROF_CALLER())) ||                           \
            MEMPROF_HOOK_IS_IDLE)                                                                  \
            real_##name arguments;                                                                 \
        else                                                                                       \
            general_##name MEMPROF_AND_OWN_CALLER arguments;                                       \
    }                                                                                              \
    static __attribute__((noinline)) void general_##name MEMPROF_AND_CALLER parameters             \
    {                                                                                              \
        struct memprof_strand *strand = memprof_heap_enter(caller);                                \
        memprof_count_free(strand, block, caller);                                                 \
        real_##name arguments;                                                                     \
        memprof_heap_leave(strand);                                                                \
    }

#endif
