/* SPDX-License-Identifier: 0BSD */
/* Counts a group of calls as one arc. The first time, an arc for each call tells the host what the
   group has. lint: GCC only */
#include "frames.h"

#ifdef __thumb2__
static MEMPROF_NOINLINE void list_group(const struct memprof_call_group *group)
{
    *group->is_listed = 1;
    for (const uintptr_t *call = group->calls; call[0]; call += 2)
        memprof_count_tail_call(call[0], call[1], (uintptr_t)group + 1);
    memprof_count_tail_call((uintptr_t)group, MEMPROF_GROUP, 0);
}

void memprof_count_group(const struct memprof_call_group *group)
{
    if ((memprof_is_locked_out && memprof_is_locked_out()) || !memprof_is_recording())
        return;
    if (!&memprof_with_guard) {
        uintptr_t lock = memprof_lock();
        bool is_known = memprof_add_known_call((uint32_t)(uintptr_t)group, MEMPROF_GROUP, 0);
        memprof_unlock(lock);
        if (is_known)
            return;
    }
    if (*group->is_listed)
        memprof_count_tail_call((uintptr_t)group, MEMPROF_GROUP, 0);
    else
        list_group(group);
}
#endif
