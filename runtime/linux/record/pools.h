/* SPDX-License-Identifier: 0BSD */
/* Declared heaps. Their blocks may be of any size and alignment, and may lie
   inside one another's, so they are hashed by heap and address.

   The caller sets the context's recording flag. */
#ifndef MEMPROF_RECORD_POOLS_H
#define MEMPROF_RECORD_POOLS_H

#include "record/paths.h"

/* Makes the HEAPS table, with the system heap in it. */
struct memprof_heap *memprof_heaps_start(void);
void memprof_heaps_after_fork(void);
/* The heap's index, or 0 if there is no room for it. */
uint32_t memprof_pool_named(const char *text);

/* PATH ends in the frame key of heap INDEX. ARENA may be null. */
void memprof_pool_allocate(struct memprof_context *context, struct memprof_cct_node *path,
                           uint32_t index, const void *arena, const void *address, size_t size);

struct memprof_pool_block;
/* Gives up the block's address. Null if the heap has no such block; *WAS_FREED
   then says whether it has had one. */
struct memprof_pool_block *memprof_pool_take(struct memprof_context *context, uint32_t heap,
                                             const void *address, bool is_moving, bool *was_freed);
/* Ends a move that memprof_pool_take began. Returns the block's arena. */
const void *memprof_pool_end_move(struct memprof_context *context, struct memprof_pool_block *taken,
                                  bool failed);
void memprof_pool_free_all(struct memprof_context *context, uint32_t heap, const void *arena);
void memprof_pool_free_range(struct memprof_context *context, uint32_t heap, const void *start,
                             size_t size);

#endif
