/* SPDX-License-Identifier: 0BSD */
#include "sys/own_mappings.h"

#include "sys/system.h"

enum { PAGE = MEMPROF_OWN_MAPPING_UNIT };

struct memprof_own_mappings memprof_own_mappings;
static struct memprof_own_mapping *const listed = memprof_own_mappings.items;
/* Where the search for an unused one begins. */
static atomic_size_t first_unused;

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
