/* SPDX-License-Identifier: 0BSD */
/* The probe before a call of a compiler helper. A helper can be shorter than a
   read of TLS or a fence, so the usual way has neither. */
#include "probes.h"
#include "strand.h"

/* Never has room, so it sends the next probe the slow way too. */
static struct memprof_context no_room;
static struct memprof_slot spilled = {.context = &no_room};

/* The running context, with cells for ANCHOR; or null. */
static __attribute__((noinline)) struct memprof_context *find_context(struct memprof_anchor *anchor)
{
    if (unlikely(anchor->offset == MEMPROF_NOT_YET ||
                 MEMPROF_ABI(thread).counters == MEMPROF_NO_COUNTERS)) {
        memprof_cells(anchor);
        if (!memprof_enter_quickly(anchor))
            return NULL;
    }
    struct memprof_strand *strand = memprof_strand;
    if (unlikely(strand->probes->top >= strand->probes->end))
        memprof_strand_add_slots(strand);
    return strand->probes;
}

MEMPROF_EXPORT struct memprof_slot *MEMPROF_ABI(helper)(struct memprof_anchor *anchor,
                                                        uintptr_t cell_offset,
                                                        const struct memprof_slot *previous)
{
    struct memprof_context *context = previous ? previous->context : &no_room;
    if (unlikely(context->top >= context->end) && !(context = find_context(anchor)))
        return &spilled;
    uint64_t *cell = (uint64_t *)(context->counters + anchor->offset + cell_offset);
    ++*cell;
    volatile struct memprof_slot *slot = context->top;
    if (unlikely(slot >= context->end))
        return &spilled;
    slot->site = (uintptr_t)cell;
    *(struct memprof_slot *volatile *)&context->top = (struct memprof_slot *)slot + 1;
    slot->stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    return (struct memprof_slot *)slot;
}
