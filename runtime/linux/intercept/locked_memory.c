/* SPDX-License-Identifier: 0BSD */
/* mlockall weighs all of the address space against its limit, and so the runtime's reservations. */
#include "intercept/interceptor.h"
#include "sys/memory_locks.h"
#include "thread/frames.h"
#include "thread/paint.h"

#include <errno.h>

static bool lock_around_runtime(int flags)
{
    static bool has_listed_spill;
    memprof_lock();
    if (!has_listed_spill)
        memprof_own_mapping_add((const void *)memprof_whole_pages((size_t)memprof_spill_counters),
                                sizeof memprof_spill_counters - memprof_whole_pages(1));
    has_listed_spill = true;
    bool is_done = memprof_lock_programs_mappings(flags & MCL_ONFAULT);
    memprof_unlock();
    return is_done;
}

MEMPROF_INTERCEPTOR(int, mlockall, (int flags))
{
    memprof_pages_were_prefaulted = true;
    int error = errno, result = real_mlockall(flags);
    if (result != 0 && errno == ENOMEM && flags & MCL_CURRENT && lock_around_runtime(flags)) {
        errno = error;
        result = flags & MCL_FUTURE ? real_mlockall(flags & ~MCL_CURRENT) : 0;
    }
    if (result == 0 && flags & MCL_FUTURE)
        memprof_locks_new_mappings = true;
    return result;
}
