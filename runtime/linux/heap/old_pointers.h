/* SPDX-License-Identifier: 0BSD */
/* A new block may hold pointers that its memory had before it was freed. Wherever the program does
   not write over them they would hide leaks, so they are cleared. To note them instead would
   give false leaks: a program often stores the very pointer that was there. */
#ifndef MEMPROF_HEAP_OLD_POINTERS_H
#define MEMPROF_HEAP_OLD_POINTERS_H

#include "thread/context.h"

/* 0 where no block may be touched. */
extern memprof_count memprof_young_path_bytes MEMPROF_HIDDEN;

/* Once it is known which allocator the program has. */
void memprof_old_pointers_start(void);

/* These two bound the cost for each path. */
MEMPROF_INLINE bool memprof_path_is_young(memprof_count bytes_allocated_before)
{
    return bytes_allocated_before < memprof_young_path_bytes;
}

/* The blocks of a path that has freed much are seldom there at the end. TOTALS include the new
   block, of SIZE bytes. */
MEMPROF_INLINE bool memprof_may_keep_block(const struct memprof_totals *totals, size_t size)
{
    enum { MUCH = 256 << 10 };
    return memprof_path_is_young(totals->bytes_allocated - size) &&
           totals->bytes_allocated - totals->live_bytes < MUCH;
}

/* Clears them in a block, past its first FILLED bytes. The context has entered the heap. */
void memprof_clear_old_pointers(struct memprof_context *context, void *block, size_t filled,
                                size_t size);

#endif
