/* SPDX-License-Identifier: 0BSD */
#include "record/hooked.h"

#include "record/modules.h"
#include "record/probes.h"
#include "thread/stack.h"

/* One site stands for all the calls that such a function makes. */
enum {
    COUNTERS = MEMPROF_COUNTER_FIRST_SITE + 1,
    SITE = MEMPROF_COUNTER_FIRST_SITE * MEMPROF_COUNTER_SIZE
};

struct hooked {
    struct memprof_link link; /* a module; a link-time address */
    struct memprof_function_descriptor descriptor;
};

static struct memprof_hash functions;

static struct hooked *add_function(struct memprof_frame_key place)
{
    memprof_lock();
    struct hooked *hooked = memprof_hash_find(&functions, place.module, place.key);
    if (!hooked && (hooked = memprof_arena_take(&memprof_common_arena, sizeof *hooked))) {
        *hooked = (struct hooked){{place.module, place.key, NULL},
                                  {MEMPROF_NOT_YET, COUNTERS, place.key, 0}};
        memprof_function_register_as(&hooked->descriptor,
                                     place.module | MEMPROF_FUNCTION_BY_ADDRESS);
        memprof_hash_insert(&functions, &memprof_common_arena, &hooked->link);
    }
    memprof_unlock();
    return hooked;
}

/* Null if the function can have no counters. */
static struct memprof_function_descriptor *descriptor_of(uintptr_t function)
{
    if (memprof_holds_lock() || !memprof_context_here())
        return NULL;
    struct memprof_frame_key place = memprof_address_key(function, MEMPROF_KEY_FUNCTION);
    struct hooked *hooked = memprof_hash_find(&functions, place.module, place.key);
    if (!hooked)
        hooked = add_function(place);
    return hooked && hooked->descriptor.offset != MEMPROF_NOT_YET ? &hooked->descriptor : NULL;
}

void MEMPROF_ABI(hooked_entry)(uintptr_t function, uintptr_t stack_pointer)
{
    struct memprof_function_descriptor *descriptor = descriptor_of(function);
    if (!descriptor) {
        memprof_lose(MEMPROF_LOST_CALLS);
        return;
    }
    char *counters = memprof_function_counters(descriptor);
    ((uint64_t *)counters)[MEMPROF_COUNTER_ENTRIES]++;
    struct memprof_slot *slot = MEMPROF_ABI(push)(descriptor, stack_pointer, stack_pointer);
    slot->site = (uintptr_t)counters + SITE + MEMPROF_SITE_EXTERNAL;
    if (slot[-1].site & MEMPROF_SITE_EXTERNAL)
        MEMPROF_ABI(callback)(counters, slot);
}

/* Inlined functions share a stack pointer, so a jump can leave their slots above ours. */
void MEMPROF_ABI(hooked_exit)(uintptr_t function, uintptr_t stack_pointer)
{
    const struct memprof_function_descriptor *descriptor = descriptor_of(function);
    if (!descriptor)
        return;
    struct memprof_context *context = memprof_running_context;
    for (struct memprof_slot *slot = context->probes->top - 1; slot >= memprof_first_slot(context);
         slot--) {
        if (memprof_site_offset(context, slot->site) == (uint32_t)descriptor->offset + SITE) {
            context->probes->top = slot;
            return;
        }
        if (slot->stack_pointer > stack_pointer)
            return;
    }
}
