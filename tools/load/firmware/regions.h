/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The arenas of firmware's heaps: those that are heaps of their own, and their free bytes. */
#ifndef MEMPROF_LOAD_FIRMWARE_REGIONS_H
#define MEMPROF_LOAD_FIRMWARE_REGIONS_H

#include "load/reading.h"

/* Finds the profile's heap for the run's next one, which has this name. */
uint32_t add_named_heap(struct reading *reading, const char *name);
/* The profile's heap for blocks that the run's heap INDEX takes from ARENA. */
uint32_t heap_of_arena(struct reading *reading, uint32_t index, uint64_t arena);
/* After the heaps. */
void read_regions(struct reading *reading);

#endif
