/* SPDX-License-Identifier: 0BSD */
/* The slow paths of entry and push. */
#include "record/probes.h"

#include "record/modules.h"
#include "sys/runtime_stack.h"
#include "thread/stack.h"
#include "thread/stack_use.h"

MEMPROF_EXPORT const char MEMPROF_ABI(runtime) = 0;

MEMPROF_INLINE bool is_heap_only(const struct memprof_function_descriptor *descriptor)
{
    return descriptor->counters & MEMPROF_DESCRIPTOR_HEAP_ONLY;
}

MEMPROF_QUICK char *memprof_enter_quickly(struct memprof_function_descriptor *descriptor)
{
    return memprof_ready_counters(descriptor);
}

static uintptr_t make_counters(uintptr_t address, MEMPROF_UNUSED uintptr_t second)
{
    struct memprof_function_descriptor *descriptor = (struct memprof_function_descriptor *)address;
    struct memprof_context *context = memprof_running_context;
    bool is_new = descriptor->offset == MEMPROF_NOT_YET;
    if (is_new)
        memprof_function_register(descriptor);
    memprof_context_observer.function_begins();
    if (is_heap_only(descriptor))
        return 0;
    memprof_context_observer.thread_counts_calls();
    if (MEMPROF_ABI(thread).counters == MEMPROF_NO_COUNTERS)
        memprof_counters_make(context);
    if (!memprof_link_address(MEMPROF_ABI(thread).top))
        memprof_stack_doubt(context);
    if (is_new)
        memprof_stack_use_new_function(context);
    return 0;
}

MEMPROF_INLINE char *find_counters(struct memprof_function_descriptor *descriptor)
{
    if (!memprof_has_thread_storage() || memprof_holds_lock())
        return (char *)memprof_spill_counters;
    if (memprof_context_here())
        memprof_on_runtime_stack(make_counters, (uintptr_t)descriptor, 0);
    char *counters = memprof_ready_counters(descriptor);
    if (counters)
        return counters;
    memprof_lose(is_heap_only(descriptor) ? MEMPROF_LOST_PATHS : MEMPROF_LOST_CALLS);
    return (char *)memprof_spill_counters;
}

static MEMPROF_COLD char *find_counters_apart(struct memprof_function_descriptor *descriptor)
{
    return find_counters(descriptor);
}

char *memprof_function_counters(struct memprof_function_descriptor *descriptor)
{
    char *counters = memprof_ready_counters(descriptor);
    return likely(counters) ? counters : find_counters_apart(descriptor);
}

MEMPROF_EXPORT char *MEMPROF_ABI(enter)(struct memprof_function_descriptor *descriptor)
    __attribute__((alias("memprof_function_counters")));

/* A fiber that the runtime was not told of may run below the limit all the time. */
MEMPROF_INLINE bool is_no_peak(uintptr_t stack_pointer)
{
    const struct memprof_context *context = memprof_running_context;
    return likely(stack_pointer >= MEMPROF_ABI(thread).stack_limit) ||
           (context->has_strays && stack_pointer < context->stack.floor);
}

MEMPROF_QUICK uintptr_t memprof_reach_quickly(struct memprof_function_descriptor *descriptor,
                                              uintptr_t stack_pointer)
{
    return memprof_ready_counters(descriptor) && is_no_peak(stack_pointer);
}

/* These keep one small frame, and none under the stack's check. */
MEMPROF_INLINE char *counters_in_place(struct memprof_function_descriptor *descriptor)
{
    char *counters = memprof_ready_counters(descriptor);
    return counters ? counters : find_counters(descriptor);
}

MEMPROF_INLINE bool may_check_stack(const struct memprof_function_descriptor *descriptor)
{
    return !is_heap_only(descriptor) && memprof_has_thread_storage() && !memprof_holds_lock();
}

MEMPROF_EXPORT void MEMPROF_ABI(reach)(struct memprof_function_descriptor *descriptor,
                                       uintptr_t stack_pointer, uintptr_t frame_top)
{
    char *counters = counters_in_place(descriptor);
    if (may_check_stack(descriptor))
        memprof_stack_note(counters, stack_pointer, frame_top);
}

MEMPROF_INLINE char *counters_if_no_peak(const struct memprof_function_descriptor *descriptor,
                                         const struct memprof_frame_record *record)
{
    char *counters = memprof_ready_counters(descriptor);
    return counters &&
                   (is_heap_only(descriptor) || is_no_peak((uintptr_t)record - descriptor->below))
               ? counters
               : NULL;
}

MEMPROF_QUICK char *memprof_deepen_quickly(struct memprof_function_descriptor *descriptor,
                                           struct memprof_frame_record *record)
{
    return counters_if_no_peak(descriptor, record);
}

MEMPROF_INLINE char *deepen(struct memprof_function_descriptor *descriptor,
                            struct memprof_frame_record *record)
{
    char *counters = counters_in_place(descriptor);
    return may_check_stack(descriptor)
               ? memprof_stack_note(counters, (uintptr_t)record - descriptor->below,
                                    (uintptr_t)record + descriptor->above)
               : counters;
}

MEMPROF_EXPORT char *MEMPROF_ABI(deepen)(struct memprof_function_descriptor *descriptor,
                                         struct memprof_frame_record *record)
{
    return deepen(descriptor, record);
}

MEMPROF_QUICK char *memprof_push_quickly(struct memprof_function_descriptor *descriptor,
                                         struct memprof_frame_record *record)
{
    char *counters = counters_if_no_peak(descriptor, record);
    if (likely(counters))
        memprof_push_record(record, counters, 0, (uintptr_t)record);
    return counters;
}

/* Apart, as the thread pointer may be another after deepen. */
static MEMPROF_NOINLINE char *push_with(struct memprof_frame_record *record, char *counters)
{
    memprof_push_record(record, counters, 0, (uintptr_t)record);
    return counters;
}

/* One frame for all of it, to stay within MEMPROF_ARCH_RUNTIME_BYTES, and none for a quick push. */
static MEMPROF_NOINLINE char *deepen_and_push(struct memprof_function_descriptor *descriptor,
                                              struct memprof_frame_record *record)
{
    return push_with(record, deepen(descriptor, record));
}

MEMPROF_EXPORT char *MEMPROF_ABI(push)(struct memprof_function_descriptor *descriptor,
                                       struct memprof_frame_record *record)
{
    char *counters = memprof_push_quickly(descriptor, record);
    return likely(counters) ? counters : deepen_and_push(descriptor, record);
}
