/* SPDX-License-Identifier: 0BSD */
/* The slow paths of entry and push. */
#include "record/probes.h"

#include "record/modules.h"
#include "thread/stack.h"

MEMPROF_EXPORT const char MEMPROF_ABI(runtime) = 0;

/* What probes write to when they can have nothing better. They also read the slot before theirs. */
static uint64_t spill_counters[MEMPROF_MAX_FUNCTION_COUNTERS];
static struct memprof_probe_state spill_context;
static struct memprof_slot spill_slots[3] = {[1].context = &spill_context};

/* A library may call a new thread back from deep down before its own code runs. So this many of a
   context's outermost frames are checked for having moved, and then those of new functions. */
enum { DOUBTED_PUSHES = 1000 };

MEMPROF_INLINE bool is_heap_only(const struct memprof_function_descriptor *descriptor)
{
    return descriptor->counters & MEMPROF_DESCRIPTOR_HEAP_ONLY;
}

MEMPROF_INLINE char *counters_of(const struct memprof_function_descriptor *descriptor)
{
    char *area = MEMPROF_ABI(thread).counters;
    int32_t offset = descriptor->offset;
    return area == MEMPROF_NO_COUNTERS || offset == MEMPROF_NOT_YET ? NULL : area + offset;
}

MEMPROF_QUICK char *memprof_enter_quickly(struct memprof_function_descriptor *descriptor)
{
    return counters_of(descriptor);
}

static MEMPROF_COLD char *make_counters(struct memprof_function_descriptor *descriptor)
{
    if (memprof_holds_lock())
        return (char *)spill_counters;
    struct memprof_context *context = memprof_context_here();
    if (context) {
        if (!is_heap_only(descriptor))
            memprof_context_observer.thread_counts_calls();
        if (descriptor->offset == MEMPROF_NOT_YET)
            memprof_function_register(descriptor);
        if (MEMPROF_ABI(thread).counters == MEMPROF_NO_COUNTERS)
            memprof_counters_make(context);
        if (context->probes->top == memprof_first_slot(context))
            memprof_stack_doubt(context);
    }
    char *counters = counters_of(descriptor);
    if (counters)
        return counters;
    memprof_lose(is_heap_only(descriptor) ? MEMPROF_LOST_PATHS : MEMPROF_LOST_CALLS);
    return (char *)spill_counters;
}

char *memprof_function_counters(struct memprof_function_descriptor *descriptor)
{
    char *counters = counters_of(descriptor);
    return likely(counters) ? counters : make_counters(descriptor);
}

MEMPROF_EXPORT char *MEMPROF_ABI(enter)(struct memprof_function_descriptor *descriptor)
    __attribute__((alias("memprof_function_counters")));

static __attribute__((noinline)) MEMPROF_QUICK bool
note_depth(const char *counters, uintptr_t stack_pointer, uintptr_t frame_top, bool thorough)
{
    struct memprof_context *context = memprof_running_context;
    return memprof_stack_note(
        context,
        (struct memprof_entry){memprof_site_offset(context, (uintptr_t)counters), stack_pointer,
                               frame_top},
        thorough);
}

/* Nothing is below the limit of a thread without a context. */
MEMPROF_INLINE bool check_watermark(const char *counters, uintptr_t stack_pointer,
                                    uintptr_t frame_top, bool thorough)
{
    return likely(stack_pointer >= MEMPROF_ABI(thread).context->stack_limit) ||
           note_depth(counters, stack_pointer, frame_top, thorough);
}

MEMPROF_QUICK uintptr_t memprof_reach_quickly(struct memprof_function_descriptor *descriptor,
                                              uintptr_t stack_pointer, uintptr_t frame_top)
{
    const char *counters = counters_of(descriptor);
    return counters && check_watermark(counters, stack_pointer, frame_top, false);
}

MEMPROF_EXPORT void MEMPROF_ABI(reach)(struct memprof_function_descriptor *descriptor,
                                       uintptr_t stack_pointer, uintptr_t frame_top)
{
    if (!memprof_holds_lock())
        check_watermark(memprof_function_counters(descriptor), stack_pointer, frame_top, true);
}

MEMPROF_INLINE bool is_doubted(struct memprof_context *context)
{
    return context->probes->top == memprof_first_slot(context) &&
           context->outermost_pushes < DOUBTED_PUSHES;
}

MEMPROF_INLINE bool check_watermark_for_push(const struct memprof_function_descriptor *descriptor,
                                             const char *counters, uintptr_t stack_pointer,
                                             uintptr_t frame_top, bool thorough)
{
    if (is_heap_only(descriptor))
        return true;
    if (unlikely(is_doubted(memprof_running_context)))
        memprof_stack_doubt(memprof_running_context);
    return check_watermark(counters, stack_pointer, frame_top, thorough);
}

/* The slot is not the one at the end. */
MEMPROF_INLINE struct memprof_slot *push(const char *counters, uintptr_t stack_pointer)
{
    struct memprof_probe_state *probes = MEMPROF_ABI(thread).context;
    struct memprof_slot *slot = probes->top;
    if (unlikely(slot->stack_limit != probes->stack_limit)) {
        if (is_doubted(memprof_running_context))
            memprof_running_context->outermost_pushes++;
        else
            memprof_stack_share_limit(memprof_running_context, slot);
    }
    slot->site = (uintptr_t)counters;
    memprof_keep_order();
    probes->top = slot + 1;
    memprof_keep_order();
    slot->stack_pointer = stack_pointer;
    return slot;
}

MEMPROF_QUICK struct memprof_slot *
memprof_push_quickly(struct memprof_function_descriptor *descriptor, uintptr_t stack_pointer,
                     uintptr_t frame_top)
{
    const struct memprof_probe_state *probes = MEMPROF_ABI(thread).context;
    const char *counters = counters_of(descriptor);
    if (unlikely(!counters || probes->top >= probes->end ||
                 !check_watermark_for_push(descriptor, counters, stack_pointer, frame_top, false)))
        return NULL;
    return push(counters, stack_pointer);
}

MEMPROF_EXPORT struct memprof_slot *
MEMPROF_ABI(push)(struct memprof_function_descriptor *descriptor, uintptr_t stack_pointer,
                  uintptr_t frame_top)
{
    struct memprof_slot *slot = memprof_push_quickly(descriptor, stack_pointer, frame_top);
    if (likely(slot))
        return slot;
    struct memprof_context *context = memprof_holds_lock() ? NULL : memprof_context_here();
    if (!context)
        return &spill_slots[1];
    const char *counters = memprof_function_counters(descriptor);
    check_watermark_for_push(descriptor, counters, stack_pointer, frame_top, true);
    if (context->probes->top < context->probes->end || memprof_context_add_slots(context))
        return push(counters, stack_pointer);
    context->overflowed = true;
    return &spill_slots[1];
}
