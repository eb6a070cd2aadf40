/* SPDX-License-Identifier: 0BSD */
/* The mappings that the runtime has seen others make, by address. Hold the lock.

   The memprof command reads them from outside the process, so this includes nothing of sys/. */
#ifndef MEMPROF_CONTAINERS_REGIONS_H
#define MEMPROF_CONTAINERS_REGIONS_H

#include "core/compiler.h"

#include <stdbool.h>
#include <stdint.h>

enum memprof_region_kind {
    MEMPROF_NO_REGION,
    MEMPROF_ALLOCATOR_REGION,
    MEMPROF_ANONYMOUS_REGION, /* this and the next two are the program's own */
    MEMPROF_FILE_REGION,
    MEMPROF_BREAK_REGION,
    MEMPROF_STACK_REGION /* a thread's, which libc may since have unmapped unseen */
};

/* A node of a treap. No two overlap. */
struct memprof_region {
    struct memprof_region *lower, *higher;
    uintptr_t start, end;
    struct memprof_totals *totals; /* in the heap "mmap", or null */
    enum memprof_region_kind kind;
    bool is_shared;      /* with other processes */
    bool is_reservation; /* no block of that heap, though its resident pages have a path */
};

extern struct memprof_region *memprof_regions MEMPROF_HIDDEN;
/* There was no memory for one. */
extern bool memprof_regions_are_incomplete MEMPROF_HIDDEN;

/* The first that ends after ADDRESS, or null. */
const struct memprof_region *memprof_region_after(uintptr_t address);
#define FOR_EACH_REGION(region)                                                                    \
    for (const struct memprof_region *region = memprof_region_after(0); region;                    \
         region = memprof_region_after(region->end))

/* Adds a copy of REGION, whose place must be free. */
bool memprof_region_add(const struct memprof_region *region);
void memprof_region_remove(const struct memprof_region *region);

#endif
