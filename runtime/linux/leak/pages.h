/* SPDX-License-Identifier: 0BSD */
/* Reads memory that may be sparse, lazily filled, cut short or unmapped meanwhile. Hold the lock.
 */
#ifndef MEMPROF_LEAK_PAGES_H
#define MEMPROF_LEAK_PAGES_H

#include "containers/ranges.h"

bool memprof_pages_open(bool is_final);
void memprof_pages_close(void);
/* False if memory that may hold pointers could not be read. */
bool memprof_pages_were_read(void);

enum memprof_memory_kind {
    MEMPROF_HEAP_MEMORY,    /* the visitor reads it directly */
    MEMPROF_PRIVATE_MEMORY, /* the other kinds it copies */
    MEMPROF_SHARED_MEMORY,
    MEMPROF_SHARED_FILE,   /* what was written may be on the disk only */
    MEMPROF_PROTECTED_FILE /* private and read-only: only what was written earlier counts */
};

/* Visits the parts of RANGE that may have been written. Reading the others would map them, or wait
   for a userfaultfd's handler. VISIT must not call this again. */
void memprof_visit_touched(struct memprof_range range, enum memprof_memory_kind kind,
                           void (*visit)(struct memprof_range piece));

/* Copies up to SIZE bytes, without a fault, and returns how many. */
size_t memprof_copy_safely(void *to, uintptr_t from, size_t size);

#endif
