/* SPDX-License-Identifier: 0BSD */
/* The probe before a call of a compiler helper. A helper can be shorter than a
   read of TLS or a fence, so the usual way has neither. */
#include "modules.h"
#include "strand.h"

/* Never has room, so it sends the next probe the slow way too. */
static struct memprof_context no_room;
static struct memprof_slot spilled = {.context = &no_room};

/* The running context, with cells for ANCHOR; or null. */
static __attribute__((noinline)) struct memprof_context *find_context(struct memprof_anchor *anchor)
{
    size_t size = (size_t)anchor->cells * MEMPROF_CELL_SIZE;
    struct memprof_strand *strand = memprof_strand;
    /* Only this thread grows the table. */
    size_t ready = atomic_load_explicit(&memprof_counters_here(&strand->counters)->ready,
                                        memory_order_relaxed);
    if (unlikely(!anchor->offset || anchor->offset + size > ready)) {
        if (memprof_holds_lock())
            return NULL;
        strand = memprof_strand_here();
        if (!strand || !(anchor->offset || memprof_function_enrol(anchor)) ||
            !memprof_counters_ensure(strand, anchor->offset + size)) {
            memprof_lose(MEMPROF_LOST_CALLS);
            return NULL;
        }
    }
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
