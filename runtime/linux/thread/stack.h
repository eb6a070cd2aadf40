/* SPDX-License-Identifier: 0BSD */
/* The machine stack: its peak, and which slots its pointer shows to be dead. */
#ifndef MEMPROF_THREAD_STACK_H
#define MEMPROF_THREAD_STACK_H

#include "thread/context.h"

#include <memprof/sites.h>

/* Zeros, unless its creation was seen. Asking the kernel takes a time that grows with the
   number of threads. */
extern __thread struct memprof_stack_bounds {
    uintptr_t floor, ceiling;
} memprof_thread_stack MEMPROF_HIDDEN;

#define MEMPROF_SITE_MARKS ((uintptr_t)(UINT64_MAX << (64 - MEMPROF_MARK_BITS)))

/* Without its flags and marks. */
MEMPROF_INLINE uintptr_t memprof_bare_site(uintptr_t site)
{
    return site & ~(MEMPROF_SITE_MARKS | MEMPROF_SITE_FLAGS);
}

MEMPROF_INLINE uintptr_t memprof_tail_marks(const struct memprof_slot *slot)
{
    return (uintptr_t)((uint64_t)slot->site >> (64 - MEMPROF_MARK_BITS));
}

/* For a new life of the context. */
void memprof_stack_reset(struct memprof_context *context);

struct memprof_entry {
    uint32_t offset; /* of the function's counters */
    uintptr_t stack_pointer, frame_top;
};

/* Moves the peak if the entry is deeper. Unless THOROUGH it calls no library,
   and returns false if it would have to. */
bool memprof_stack_note(struct memprof_context *context, struct memprof_entry entry, bool thorough);

/* Makes the next check come to memprof_stack_note: the outermost frame may have moved. */
MEMPROF_INLINE void memprof_stack_doubt(struct memprof_context *context)
{
    context->probes->stack_limit = memprof_first_slot(context)->stack_limit = UINTPTR_MAX;
}

/* Lets pushes to SLOT stay inline down to the present peak. */
MEMPROF_INLINE void memprof_stack_share_limit(struct memprof_context *context,
                                              struct memprof_slot *slot)
{
    if (context->limits_end <= slot)
        context->limits_end = slot + 1;
    slot->stack_limit = context->probes->stack_limit;
}

/* False on a signal stack, say. */
bool memprof_on_own_stack(struct memprof_context *context, uintptr_t address);

/* The innermost slot, from SLOT down, that can be alive while code runs at
   STACK_POINTER. Code without probes may have jumped over the others. */
struct memprof_slot *memprof_live_slot(struct memprof_context *context, struct memprof_slot *slot,
                                       uintptr_t stack_pointer);

/* The offset of a slot's counter; one that no function owns if it is lost. */
uint32_t memprof_site_offset(const struct memprof_context *context, uintptr_t site);

#endif
