/* SPDX-License-Identifier: 0BSD */
/* What the runtime knows of one arena of a declared heap. */
#ifndef MEMPROF_REGIONS_H
#define MEMPROF_REGIONS_H

#include "../state.h"

struct memprof_known_region {
    struct memprof_known_region *next;
    struct memprof_region *record;
};
extern struct memprof_known_region *volatile memprof_regions;

/* Finds or adds one. Returns null, and counts the loss, if there is no room. */
struct memprof_region *memprof_take_region(unsigned heap, uintptr_t arena);

#endif
