/* SPDX-License-Identifier: 0BSD */
/* Keeps the runtime's large mappings out of mlockall. They are mostly untouched, but would count
   in full against the limit on locked memory. */
#ifndef MEMPROF_SYS_MEMORY_LOCKS_H
#define MEMPROF_SYS_MEMORY_LOCKS_H

#include "sys/system.h"

/* Any thread may call these two at any time. */
void memprof_own_mapping_add(const void *start, size_t size);
void memprof_own_mapping_remove(const void *start, size_t size);

/* Set while the kernel locks every new mapping. */
extern atomic_bool memprof_locks_new_mappings MEMPROF_HIDDEN;

/* Does for all other mappings what MCL_CURRENT would. False, with none locked, if they pass the
   limit. Hold the lock. */
bool memprof_lock_programs_mappings(bool is_on_fault);

#endif
