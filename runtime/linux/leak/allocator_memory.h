/* SPDX-License-Identifier: 0BSD */
/* Which memory is the allocator's. Its tables point to lost blocks as well, and its free space
   holds old pointers, so none of it has roots. */
#ifndef MEMPROF_LEAK_ALLOCATOR_MEMORY_H
#define MEMPROF_LEAK_ALLOCATOR_MEMORY_H

#include "containers/ranges.h"

/* A shared library that is an allocator and no more. Zeros if there is none. */
extern struct memprof_allocator_library {
    struct memprof_range memory;
    uintptr_t tls_offset; /* from the thread's memprof_own_stack */
    size_t tls_size;
} memprof_allocator_library MEMPROF_HIDDEN;

/* Before the first allocation. */
void memprof_allocator_memory_start(void);

/* From the first break to the present one. What containers/regions.h lacks of it is the
 * allocator's. */
struct memprof_range memprof_break_range(void);

/* Adds it all to memprof_not_roots. WRITABLE has the private, writable mappings. False if some is
   not known. */
bool memprof_exclude_allocator_memory(struct memprof_ranges *writable);

/* The allocator's library may have blocks of its own. */
void memprof_mark_from_allocator_library(struct memprof_ranges *writable);

#endif
