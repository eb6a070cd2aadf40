/* SPDX-License-Identifier: 0BSD */
#include "record/hooked.h"

#include "record/modules.h"
#include "record/probes.h"
#include "sys/runtime_stack.h"
#include "thread/stack.h"

/* One site stands for all the calls that such a function makes. */
enum { SITE = MEMPROF_COUNTER_FIRST_SITE, COUNTERS };

struct hooked {
    struct memprof_link link; /* a module; a link-time address */
    struct memprof_function_descriptor descriptor;
};

static struct memprof_hash functions;

static uintptr_t add_function(uintptr_t module, uintptr_t key)
{
    struct memprof_frame_key place = {(uint32_t)key, (uint16_t)module, MEMPROF_KEY_FUNCTION};
    memprof_lock();
    struct hooked *hooked = memprof_hash_find(&functions, place.module, place.key);
    if (!hooked && (hooked = memprof_arena_take(&memprof_common_arena, sizeof *hooked))) {
        *hooked = (struct hooked){{place.module, place.key, NULL},
                                  {MEMPROF_NOT_YET, COUNTERS, place.key, 0, 0, 0}};
        memprof_function_register_as(&hooked->descriptor,
                                     place.module | MEMPROF_FUNCTION_BY_ADDRESS);
        memprof_hash_insert(&functions, &memprof_common_arena, &hooked->link);
    }
    memprof_unlock();
    return (uintptr_t)hooked;
}

/* Null if the function can have no counters. */
static struct memprof_function_descriptor *descriptor_of(uintptr_t function)
{
    if (!memprof_has_thread_storage() || memprof_holds_lock() || !memprof_context_here())
        return NULL;
    struct memprof_frame_key place = memprof_address_key(function, MEMPROF_KEY_FUNCTION);
    struct hooked *hooked = memprof_hash_find(&functions, place.module, place.key);
    if (!hooked)
        hooked = (struct hooked *)memprof_on_runtime_stack(add_function, place.module, place.key);
    return hooked && hooked->descriptor.offset != MEMPROF_NOT_YET ? &hooked->descriptor : NULL;
}

/* The old frames stay readable, for the code that a signal handler has interrupted. */
static uintptr_t add_room(uintptr_t address)
{
    struct memprof_context *context = (struct memprof_context *)address;
    uint32_t capacity = 2 * context->hooked.capacity + 64;
    struct memprof_hooked_frame *frames =
        memprof_arena_enlarge(&memprof_common_arena, context->hooked.frames,
                              context->hooked.capacity * sizeof *frames, capacity * sizeof *frames);
    if (frames) {
        context->hooked.frames = frames;
        context->hooked.capacity = capacity;
    }
    return frames != NULL;
}

void MEMPROF_ABI(hooked_entry)(uintptr_t function, uintptr_t stack_pointer)
{
    struct memprof_function_descriptor *descriptor = descriptor_of(function);
    if (!descriptor) {
        if (memprof_has_thread_storage())
            memprof_lose(MEMPROF_LOST_CALLS);
        return;
    }
    char *counters = memprof_function_counters(descriptor);
    ((uint64_t *)counters)[MEMPROF_COUNTER_ENTRIES]++;
    if (MEMPROF_ABI(thread).top & MEMPROF_LINK_EXTERNAL)
        MEMPROF_ABI(callback)(counters, MEMPROF_ABI(thread).top);
    memprof_stack_note(counters, stack_pointer, stack_pointer);
    struct memprof_context *context = memprof_running_context;
    if (context->hooked.count == context->hooked.capacity &&
        !memprof_under_lock(add_room, (uintptr_t)context)) {
        memprof_lose(MEMPROF_LOST_PATHS);
        return;
    }
    uint32_t count = ++context->hooked.count;
    memprof_keep_order();
    struct memprof_hooked_frame *frame = &context->hooked.frames[count - 1];
    frame->stack_pointer = stack_pointer;
    memprof_push_record(&frame->record, counters, SITE,
                        (uintptr_t)count * (MEMPROF_LINK_FLAGS + 1) + MEMPROF_LINK_HOOKED +
                            MEMPROF_LINK_EXTERNAL);
}

/* Inlined functions share a stack pointer, so a jump can leave their frames above ours. */
void MEMPROF_ABI(hooked_exit)(uintptr_t function, uintptr_t stack_pointer)
{
    const struct memprof_function_descriptor *descriptor = descriptor_of(function);
    if (!descriptor)
        return;
    struct memprof_context *context = memprof_running_context;
    for (uint32_t index = context->hooked.count; index-- > 0;) {
        const struct memprof_hooked_frame *frame = &context->hooked.frames[index];
        if (memprof_counter_offset(frame->record.counters) == (uint32_t)descriptor->offset) {
            MEMPROF_ABI(thread).top = frame->record.link;
            memprof_keep_order();
            context->hooked.count = index;
            return;
        }
        if (frame->stack_pointer > stack_pointer)
            return;
    }
}
