/* SPDX-License-Identifier: 0BSD */
/* Declared heaps. Their blocks may be of any size and alignment, and may lie
   inside one another's, so they are hashed by heap and address. */
#ifndef MEMPROF_HEAP_POOLS_H
#define MEMPROF_HEAP_POOLS_H

#include "heap/heap.h"

struct memprof_allocator_call {
    struct memprof_allocator_call *outer;
    struct memprof_context *context; /* null if a call on the system heap is not counted */
    /* Taken at the start, while the frames still end at the caller. */
    struct memprof_cct_node *path;
    size_t size;
    union {
        struct memprof_move move; /* on the system heap */
        struct {
            uintptr_t block;
            struct memprof_live_block *moving;
            uintptr_t stack_pointer; /* of the frame that holds this record */
        };
    };
    uint16_t heap; /* its index, or MEMPROF_NO_HEAP if there is nothing to do at the end */
    uint8_t operation;
    uint8_t level; /* how many signal handlers deep it is */
};
enum { MEMPROF_NO_HEAP = UINT16_MAX };
_Static_assert(sizeof(struct memprof_allocator_call) <=
                   MEMPROF_ALLOCATOR_CALL_WORDS * sizeof(uintptr_t),
               "the plugin lends this much");

/* Makes the HEAPS table, with the system heap in it. */
struct memprof_heap *memprof_heaps_start(void);
void memprof_heaps_after_fork(void);
/* The heap's index, or 0 if there is no room for it. */
uint32_t memprof_pool_named(const char *text);

/* Counts the allocation or the free of a block that the caller follows itself. Hold the heap lock,
   and set the context's recording flag. */
void memprof_pool_count(struct memprof_context *context, uint32_t heap, enum memprof_event event,
                        struct memprof_totals *totals, uintptr_t address, size_t size);

/* The two ends of a call on a declared heap, whose NAME is a literal. CALL has its operation and
   size. */
void memprof_pool_begin(struct memprof_allocator_call *call, const char *name, uintptr_t block,
                        uintptr_t stack_pointer);
void memprof_pool_end(struct memprof_allocator_call *call, const void *result);
/* allocator_probes.c. Ends the calls that a jump to STACK_POINTER leaves. */
void memprof_allocator_calls_unwind(struct memprof_context *context, uintptr_t stack_pointer);

#endif
