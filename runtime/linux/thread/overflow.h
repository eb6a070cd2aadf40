/* SPDX-License-Identifier: 0BSD */
/* A context with its tables in the file takes a dozen mappings, and the kernel
   gives a process only so many. Contexts past their share are overflow contexts: they
   take none, as their counters and stacks are in private memory until exit. */
#ifndef MEMPROF_THREAD_OVERFLOW_H
#define MEMPROF_THREAD_OVERFLOW_H

#include "capture/storage.h"

/* All of these are for the holder of the lock. */

/* Whether the context with this index is an overflow context. */
bool memprof_overflow_includes(uint32_t index);

/* Has a counter area grow in private memory from now on, unless its context is among the first. */
void memprof_overflow_adopt(struct memprof_table *area);

/* Zeroed pages that are never given back, or null. ALIGNMENT is a power of two. */
char *memprof_overflow_take(size_t size, size_t alignment);

/* Where those pages come from, newest first. */
struct memprof_slab {
    const struct memprof_slab *older;
    uintptr_t start, end;
};
extern const struct memprof_slab *memprof_slabs MEMPROF_HIDDEN;

/* Copies their tables into the capture. */
void memprof_overflow_save(void);
/* Has the capture say that it lacks them, until the next save. */
void memprof_overflow_unsaved(void);

#endif
