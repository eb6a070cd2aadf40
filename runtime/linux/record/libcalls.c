/* SPDX-License-Identifier: 0BSD */
/* The probe before a call of a compiler helper. A helper can be shorter than a
   read of TLS or a fence, so the usual way has neither. */
#include "record/probes.h"
#include "thread/context.h"

/* Never has room, so it sends the next probe the slow way too. */
static struct memprof_probe_state no_room;
static struct memprof_slot spilled = {.context = &no_room};

/* The running probes, with counters for DESCRIPTOR; or null. */
static __attribute__((noinline)) struct memprof_probe_state *
find_context(struct memprof_function_descriptor *descriptor)
{
    if (unlikely(descriptor->offset == MEMPROF_NOT_YET ||
                 MEMPROF_ABI(thread).counters == MEMPROF_NO_COUNTERS)) {
        memprof_function_counters(descriptor);
        if (!memprof_enter_quickly(descriptor))
            return NULL;
    }
    struct memprof_context *context = memprof_running_context;
    if (unlikely(context->probes->top >= context->probes->end))
        memprof_context_add_slots(context);
    return context->probes;
}

MEMPROF_EXPORT struct memprof_slot *
MEMPROF_ABI(helper)(struct memprof_function_descriptor *descriptor, uintptr_t counter_offset,
                    const struct memprof_slot *previous)
{
    struct memprof_probe_state *probes = previous ? previous->context : &no_room;
    if (unlikely(probes->top >= probes->end) && !(probes = find_context(descriptor)))
        return &spilled;
    uint64_t *counter = (uint64_t *)(probes->counters + descriptor->offset + counter_offset);
    ++*counter;
    volatile struct memprof_slot *slot = probes->top;
    if (unlikely(slot >= probes->end))
        return &spilled;
    slot->site = (uintptr_t)counter;
    *(struct memprof_slot *volatile *)&probes->top = (struct memprof_slot *)slot + 1;
    slot->stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    return (struct memprof_slot *)slot;
}
