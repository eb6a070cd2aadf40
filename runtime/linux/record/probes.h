/* SPDX-License-Identifier: 0BSD */
/* Slow paths that can be frequent come in two halves. A quick half calls nothing and
   returns 0 if it cannot finish; the full one is the function of abi.h. An
   architecture may call the quick half first and save fewer registers for it. */
#ifndef MEMPROF_RECORD_PROBES_H
#define MEMPROF_RECORD_PROBES_H

#include "arch.h"
#include "thread/frames.h"

MEMPROF_QUICK char *memprof_enter_quickly(struct memprof_function_descriptor *descriptor);
MEMPROF_QUICK char *memprof_deepen_quickly(struct memprof_function_descriptor *descriptor,
                                           struct memprof_frame_record *record);
MEMPROF_QUICK char *memprof_push_quickly(struct memprof_function_descriptor *descriptor,
                                         struct memprof_frame_record *record);
MEMPROF_QUICK uintptr_t memprof_reach_quickly(struct memprof_function_descriptor *descriptor,
                                              uintptr_t stack_pointer);
MEMPROF_QUICK uintptr_t memprof_indirect_quickly(char *site, uintptr_t target);
MEMPROF_QUICK uintptr_t memprof_callback_quickly(char *counters, uintptr_t link);

/* MEMPROF_ABI(enter), for the runtime's own use. */
char *memprof_function_counters(struct memprof_function_descriptor *descriptor);

/* Null if the function or the thread has none yet. */
MEMPROF_INLINE char *memprof_ready_counters(const struct memprof_function_descriptor *descriptor)
{
    int32_t offset = descriptor->offset;
    if (unlikely(offset < 0))
        return NULL;
    if (offset & MEMPROF_DESCRIPTOR_HEAP_ONLY)
        return (char *)(uintptr_t)offset;
    char *area = MEMPROF_ABI(thread).counters;
    return area == MEMPROF_NO_COUNTERS ? NULL : area + offset;
}

MEMPROF_INLINE void memprof_push_record(struct memprof_frame_record *record, char *counters,
                                        uint32_t site, uintptr_t link_to_it)
{
    record->link = MEMPROF_ABI(thread).top;
    record->counters = counters;
    record->site = site;
    memprof_keep_order();
    MEMPROF_ABI(thread).top = link_to_it;
}

#endif
