/* SPDX-License-Identifier: 0BSD */
/* Keeps containers/regions.h up to date, and counts the program's anonymous mappings as the heap
   "mmap". What is left of a mapping that is partly unmapped counts as a new block of the same path.
 */
#ifndef MEMPROF_HEAP_MAPPINGS_H
#define MEMPROF_HEAP_MAPPINGS_H

#include "containers/regions.h"
#include "record/paths.h"

/* The totals for an anonymous mapping that is made here, or null if it is not to be counted. */
struct memprof_totals *memprof_mapping_totals(struct memprof_caller caller);

/* REGION takes the place of all that was there, or leaves it empty if it has no kind. It then
   holds what was at its start before. */
void memprof_mappings_replace(struct memprof_region *region);

/* Notes the stack that libc has made for a new thread. */
void memprof_mappings_add_stack(uintptr_t end, size_t size);

/* Whether other processes can reach the memory at ADDRESS. */
bool memprof_is_shared_memory(uintptr_t address);

#endif
