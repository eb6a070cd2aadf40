/* SPDX-License-Identifier: 0BSD */
/* An allocator may cut its blocks from a static array. Freed ones then lie among the program's
   variables, and the leak check must not take their old pointers for roots. */
#ifndef MEMPROF_HEAP_STATIC_HEAP_H
#define MEMPROF_HEAP_STATIC_HEAP_H

#include "sys/system.h"

/* The segment that the allocator's first block lay in, if any. Until that block, all of memory. */
extern struct memprof_static_heap {
    atomic_uintptr_t start, size;
    uint8_t *was_in_block; /* for each of its words */
} memprof_static_heap MEMPROF_HIDDEN;

void memprof_static_heap_add(uintptr_t block, size_t size);

/* For each block of an allocator that is not libc's. Hold no lock. */
MEMPROF_INLINE void memprof_note_if_static(const void *block, size_t size)
{
    uintptr_t start = atomic_load_explicit(&memprof_static_heap.start, memory_order_relaxed);
    if (unlikely((uintptr_t)block - start <
                 atomic_load_explicit(&memprof_static_heap.size, memory_order_relaxed)))
        memprof_static_heap_add((uintptr_t)block, size);
}

bool memprof_was_in_static_block(uintptr_t address);

#endif
