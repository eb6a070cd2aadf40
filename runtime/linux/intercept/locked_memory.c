/* SPDX-License-Identifier: 0BSD */
/* mlockall weighs all of the address space against its limit. So it must leave out the runtime's
   large mappings, which are mostly untouched. */
#include "intercept/interceptor.h"
#include "sys/own_mappings.h"
#include "sys/proc.h"
#include "thread/frames.h"
#include "thread/paint.h"

#include <errno.h>
#include <string.h>

enum { PAGE = MEMPROF_OWN_MAPPING_UNIT };

/* The first listed mapping that overlaps the pages [START, END), or null. */
static const struct memprof_own_mapping *first_own(uintptr_t start, uintptr_t end)
{
    const struct memprof_own_mapping *listed = memprof_own_mappings.items, *first = NULL;
    for (const struct memprof_own_mapping *own = listed; own < listed + memprof_own_mappings.count;
         own++)
        if (own->start < end && own->end > start && (!first || own->start < first->start))
            first = own;
    return first;
}

struct locking {
    uint64_t bytes;
    bool locks, is_on_fault;
};

static void lock_range(struct locking *locking, uintptr_t start, uintptr_t end)
{
    enum { ON_FAULT = 1 };
    locking->bytes += end - start;
    /* Like mlockall, this passes over pages that cannot be read in. */
    if (locking->locks && locking->is_on_fault)
        syscall(SYS_mlock2, start, end - start, ON_FAULT);
    else if (locking->locks)
        syscall(SYS_mlock, start, end - start);
}

static bool lock_mapping(const struct memprof_mapping *mapping, void *data)
{
    bool is_kernels = strncmp(mapping->name, "[v", 2) == 0;
    for (uintptr_t start = mapping->start; !is_kernels && start < mapping->end;) {
        const struct memprof_own_mapping *own = first_own(start / PAGE, mapping->end / PAGE);
        if (!own || own->start * PAGE > start)
            lock_range(data, start, own ? own->start * PAGE : mapping->end);
        start = own ? own->end * PAGE : mapping->end;
    }
    return true;
}

/* Does for the program's mappings what MCL_CURRENT would. False, with none locked, if they pass the
   limit. Hold the lock. */
static bool lock_programs_mappings(bool is_on_fault)
{
    struct locking locking = {.is_on_fault = is_on_fault};
    struct rlimit64 limit;
    if (getrlimit64(RLIMIT_MEMLOCK, &limit) != 0 ||
        !memprof_visit_mappings(lock_mapping, &locking) || locking.bytes > limit.rlim_cur)
        return false;
    locking.locks = true;
    return memprof_visit_mappings(lock_mapping, &locking);
}

static bool lock_around_runtime(int flags)
{
    static bool has_listed_spill;
    memprof_lock();
    if (!has_listed_spill)
        memprof_own_mapping_add((const void *)memprof_whole_pages((size_t)memprof_spill_counters),
                                sizeof memprof_spill_counters - memprof_whole_pages(1));
    has_listed_spill = true;
    bool is_done = lock_programs_mappings(flags & MCL_ONFAULT);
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
