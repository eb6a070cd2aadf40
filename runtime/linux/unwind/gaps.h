/* SPDX-License-Identifier: 0BSD */
/* A gap is a run of frames without probes: inside the innermost frame record, between two records,
   or the whole stack where there is no record. */
#ifndef MEMPROF_UNWIND_GAPS_H
#define MEMPROF_UNWIND_GAPS_H

#include "thread/context.h"

/* More than this in one walk are left out. */
enum { MEMPROF_MOST_UNWOUND = 1024 };

/* Where a walk begins. */
struct memprof_position {
    uintptr_t address, stack_pointer;
    enum {
        MEMPROF_CALLS_RUNTIME, /* the address is a return address, or 0 in an allocator's own frame
                                */
        MEMPROF_INTERRUPTED,   /* the frame itself is not listed */
        MEMPROF_HAS_MOVED_ON   /* so its stack says nothing */
    } state;
    const ucontext_t *saved; /* or null */
};

/* Adds the gaps to a LIST of CONTEXT's records. */
void memprof_list_gaps(struct memprof_frame_list *list, const struct memprof_context *context,
                       const struct memprof_position *start);

/* Extends HASH by the return addresses from the runtime's caller up to the running context's top.
   Returns 0 if that takes more than the steps that are known already. */
uint64_t memprof_hash_gap(const struct memprof_context *context, uintptr_t address,
                          uintptr_t stack_pointer, uint64_t hash);

#endif
