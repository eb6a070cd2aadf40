/* SPDX-License-Identifier: 0BSD */
/* The list of the runtime's own mappings.

   The memprof command reads it from outside the process, so this includes nothing of sys/. */
#ifndef MEMPROF_SYS_OWN_MAPPINGS_H
#define MEMPROF_SYS_OWN_MAPPINGS_H

#include "core/compiler.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Any past the last of these count as the program's. */
enum { MEMPROF_MOST_OWN_MAPPINGS = 8192, MEMPROF_OWN_MAPPING_UNIT = 4096 };

extern struct memprof_own_mappings {
    atomic_size_t count;
    /* In units: to the leak check, the end of one would be a pointer to whatever comes next. */
    struct memprof_own_mapping {
        atomic_uintptr_t start, end; /* both 0 while unused */
    } items[MEMPROF_MOST_OWN_MAPPINGS];
} memprof_own_mappings MEMPROF_HIDDEN;

/* Any thread may call these at any time. */
void memprof_own_mapping_add(const void *start, size_t size);
void memprof_own_mapping_remove(const void *start, size_t size);

#endif
