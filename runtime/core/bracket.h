/* SPDX-License-Identifier: 0BSD */
/* What a call of an allocator means, at its two ends. A block gives its address up at the
   beginning, before the allocator can hand that to anyone else.

   The port's struct memprof_allocator_call comes first. It has the operation, block and size of
   MEMPROF_ABI(allocator_begin). */
#ifndef MEMPROF_CORE_BRACKET_H
#define MEMPROF_CORE_BRACKET_H

#include "port.h"

#include <memprof/abi.h>

/* The including file defines these. */

/* The call's block is freed, or stays live without an address until record_move_end. */
static void record_release(struct memprof_allocator_call *call, bool is_moving);
static void record_free_all(struct memprof_allocator_call *call);
/* Returns the block's arena. */
static uintptr_t record_move_end(struct memprof_allocator_call *call, bool has_failed);
static void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                              uintptr_t arena);
static void record_failure(struct memprof_allocator_call *call);

/* For all but ALLOCATE. */
MEMPROF_INLINE void memprof_bracket_begin(struct memprof_allocator_call *call)
{
    bool is_moving = call->operation != MEMPROF_OP_FREE;
    if (is_moving && call->operation == MEMPROF_OP_FREE_ALL)
        record_free_all(call);
    else if (call->block)
        record_release(call, is_moving);
}

/* To return null for no bytes is no failure. */
MEMPROF_INLINE void memprof_bracket_end_allocation(struct memprof_allocator_call *call,
                                                   uintptr_t result, uintptr_t arena)
{
    if (likely(result))
        record_allocation(call, result, arena);
    else if (call->size)
        record_failure(call);
}

/* For ALLOCATE and REALLOCATE. */
MEMPROF_INLINE void memprof_bracket_end(struct memprof_allocator_call *call, uintptr_t result)
{
    uintptr_t arena = call->block;
    if (unlikely(call->block && call->operation == MEMPROF_OP_REALLOCATE))
        arena = record_move_end(call, !result && call->size);
    memprof_bracket_end_allocation(call, result, arena);
}

#endif
