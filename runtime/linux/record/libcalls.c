/* SPDX-License-Identifier: 0BSD */
/* The probe before a call of a compiler helper. */
#include "record/probes.h"

MEMPROF_INLINE uintptr_t *count_and_push(char *counters, uintptr_t site,
                                         struct memprof_frame_record *record)
{
    ((uint64_t *)counters)[site]++;
    memprof_push_record(record, counters, (uint32_t)site, (uintptr_t)record);
    return &MEMPROF_ABI(thread).top;
}

/* Apart, as the thread pointer may have changed. */
static MEMPROF_COLD uintptr_t *push_first(char *counters, uintptr_t site,
                                          struct memprof_frame_record *record)
{
    return count_and_push(counters, site, record);
}

MEMPROF_EXPORT uintptr_t *MEMPROF_ABI(helper)(struct memprof_function_descriptor *descriptor,
                                              uintptr_t site, struct memprof_frame_record *record)
{
    int32_t offset = descriptor->offset;
    if (unlikely(offset < 0 || MEMPROF_ABI(thread).counters == MEMPROF_NO_COUNTERS))
        return push_first(memprof_function_counters(descriptor), site, record);
    return count_and_push(MEMPROF_ABI(thread).counters + offset, site, record);
}
