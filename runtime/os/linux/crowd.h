/* SPDX-License-Identifier: 0BSD */
/* A strand with its tables in the file takes a dozen mappings, and the kernel
   gives a process only so many. Strands past their share are the crowd: they
   take none, as their counters and stacks are in private memory until exit. */
#ifndef MEMPROF_CROWD_H
#define MEMPROF_CROWD_H

#include "storage.h"

/* All of these are for the holder of the lock. */

/* Whether the strand with this index is in the crowd. */
bool memprof_crowd_includes(uint32_t index);

/* Has a counter area grow in private memory from now on, unless its strand is among the first. */
void memprof_crowd_adopt(struct memprof_table *area);

/* Zeroed pages that are never given back, or null. ALIGNMENT is a power of two. */
char *memprof_crowd_take(size_t size, size_t alignment);

/* Where those pages come from, newest first. */
struct memprof_slab {
    const struct memprof_slab *older;
    uintptr_t start, end;
};
extern const struct memprof_slab *memprof_slabs MEMPROF_HIDDEN;

/* Copies the crowd's tables into the capture. */
void memprof_crowd_save(void);
/* Has the capture say that it lacks them, until the next save. */
void memprof_crowd_unsaved(void);

#endif
