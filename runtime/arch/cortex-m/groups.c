/* SPDX-License-Identifier: 0BSD */
/* Counts a group of calls as one arc. The first time, an arc for each call tells the host what the
   group has. lint: GCC only */
#include "frames.h"

#ifdef __thumb2__
/* Takes the next step, by COUNT. Returns GROUP if there is another. */
MEMPROF_INLINE void *take_step(struct memprof_call_group *group,
                               void (*count)(uint32_t, uint32_t, uint32_t))
{
    unsigned listed = *group->listed;
    const uintptr_t *call = &group->calls[2 * listed];
    if (!call[0]) {
        count((uintptr_t)group, MEMPROF_GROUP, 0);
        return NULL;
    }
    *group->listed = (uint8_t)(listed + 1);
    count(call[0] | 1, call[1], (uintptr_t)group + (call[0] & 1 ? 1 : 3));
    return group;
}

static void *step_in_job(void *group, __attribute__((unused)) uintptr_t number)
{
    return take_step(group, memprof_add_call);
}

static void count_or_note(uint32_t caller, uint32_t callee, uint32_t target)
{
    memprof_count_tail_call(caller, callee, target);
}

/* Assembly calls this again with what it returns, until that is null. */
void *memprof_count_group(struct memprof_call_group *group)
{
    if ((memprof_is_locked_out && memprof_is_locked_out()) || !memprof_is_recording())
        return NULL;
    if (&memprof_with_guard)
        return take_step(group, count_or_note);
    uintptr_t lock = memprof_lock();
    bool is_known = memprof_add_known_call((uint32_t)(uintptr_t)group, MEMPROF_GROUP, 0);
    memprof_unlock(lock);
    return is_known ? NULL : memprof_run_and_send(group, 0, step_in_job);
}
#endif
