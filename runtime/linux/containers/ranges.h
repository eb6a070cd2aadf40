/* SPDX-License-Identifier: 0BSD */
/* A set of address ranges, in the common arena. Hold the lock. */
#ifndef MEMPROF_CONTAINERS_RANGES_H
#define MEMPROF_CONTAINERS_RANGES_H

#include "sys/system.h"

struct memprof_ranges {
    struct memprof_range *items;
    size_t count, capacity;
    bool is_sorted;
    bool is_incomplete; /* there was no memory for one */
};

void memprof_ranges_clear(struct memprof_ranges *ranges);
/* Ranges that overlap become one; those that only touch stay apart. An empty one is ignored. */
void memprof_ranges_add(struct memprof_ranges *ranges, uintptr_t start, uintptr_t end);
/* The first range that ends after ADDRESS, or an empty one at the very top. */
struct memprof_range memprof_range_after(struct memprof_ranges *ranges, uintptr_t address);

#endif
