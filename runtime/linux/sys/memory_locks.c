/* SPDX-License-Identifier: 0BSD */
#include "sys/memory_locks.h"

#include "sys/own_mappings.h"
#include "sys/proc.h"

#include <string.h>

enum { PAGE = MEMPROF_OWN_MAPPING_UNIT };

struct memprof_own_mappings memprof_own_mappings;
static struct memprof_own_mapping *const listed = memprof_own_mappings.items;
/* Where the search for an unused one begins. */
static atomic_size_t first_unused;

atomic_bool memprof_locks_new_mappings;

static void add(uintptr_t start, uintptr_t end)
{
    /* Small ones must not crowd out those that would count against the limit. */
    enum { SMALL = (128 << 10) / PAGE };
    size_t room = end - start < SMALL ? MEMPROF_MOST_OWN_MAPPINGS / 2 : MEMPROF_MOST_OWN_MAPPINGS;
    for (size_t i = first_unused; i < room; i++) {
        if (listed[i].start ||
            !atomic_compare_exchange_strong(&listed[i].start, &(uintptr_t){0}, start))
            continue;
        listed[i].end = end;
        first_unused = i + 1;
        for (size_t count = memprof_own_mappings.count; count <= i;)
            atomic_compare_exchange_weak(&memprof_own_mappings.count, &count, i + 1);
        return;
    }
}

void memprof_own_mapping_add(const void *start, size_t size)
{
    add((uintptr_t)start / PAGE, ((uintptr_t)start + memprof_whole_pages(size)) / PAGE);
}

void memprof_own_mapping_remove(const void *start, size_t size)
{
    uintptr_t from = (uintptr_t)start / PAGE, to = from + memprof_whole_pages(size) / PAGE;
    for (struct memprof_own_mapping *own = listed; own < listed + memprof_own_mappings.count;
         own++) {
        uintptr_t end = own->end, first = own->start;
        if (from >= end || to <= first)
            continue;
        if (from > first) {
            own->end = from;
            if (to < end)
                add(to, end);
        } else if (to < end) {
            own->start = to;
        } else {
            own->end = 0;
            own->start = 0;
            first_unused = 0;
        }
    }
}

/* The first listed mapping that overlaps the pages [START, END), or null. */
static const struct memprof_own_mapping *first_own(uintptr_t start, uintptr_t end)
{
    const struct memprof_own_mapping *first = NULL;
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

bool memprof_lock_programs_mappings(bool is_on_fault)
{
    struct locking locking = {.is_on_fault = is_on_fault};
    struct rlimit64 limit;
    if (getrlimit64(RLIMIT_MEMLOCK, &limit) != 0 ||
        !memprof_visit_mappings(lock_mapping, &locking) || locking.bytes > limit.rlim_cur)
        return false;
    locking.locks = true;
    return memprof_visit_mappings(lock_mapping, &locking);
}
