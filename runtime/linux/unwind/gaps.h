/* SPDX-License-Identifier: 0BSD */
/* A gap is a run of frames without probes: inside the innermost frame record, between two records,
   or the whole stack where there is no record. */
#ifndef MEMPROF_UNWIND_GAPS_H
#define MEMPROF_UNWIND_GAPS_H

#include "arch.h"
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

/* A layout says where a gap's return addresses lie. Each byte, lowest first, has the words from one
   to the next. This gives that of the COUNT frames from the caller's on, or 0 unless they are few
   and each has one size. */
uint64_t memprof_gap_layout(struct memprof_caller caller, size_t count);

MEMPROF_INLINE uint64_t memprof_hash_return_address(uint64_t hash, uintptr_t address)
{
    return ((hash << 29 | hash >> 35) ^ address) * MEMPROF_GOLDEN;
}

/* Extends HASH by the words at those places. The layout may be a guess: each return address settles
   the place of the next, so only the same frames give the same hash. */
MEMPROF_INLINE uint64_t memprof_hash_by_layout(uint64_t hash, uint64_t layout,
                                               uintptr_t stack_pointer)
{
    const uintptr_t *place = (const uintptr_t *)stack_pointer;
    for (hash = (hash + layout) * MEMPROF_GOLDEN; layout; layout >>= 8) {
        place += (uint8_t)layout;
        hash = memprof_hash_return_address(hash, *place & MEMPROF_CODE_MASK);
    }
    return hash;
}

#endif
