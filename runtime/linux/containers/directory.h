/* SPDX-License-Identifier: 0BSD */
/* An array of pointers that takes memory only near those that are set. Any thread may read it at
   any time, with any index. */
#ifndef MEMPROF_CONTAINERS_DIRECTORY_H
#define MEMPROF_CONTAINERS_DIRECTORY_H

#include "sys/system.h"

enum { MEMPROF_DIRECTORY_PAGES = 1 << 10, MEMPROF_DIRECTORY_PAGE_ITEMS = 1 << 15 };

typedef _Atomic(void *) memprof_directory_item;

struct memprof_directory {
    _Atomic(memprof_directory_item *) pages[MEMPROF_DIRECTORY_PAGES];
};

MEMPROF_INLINE memprof_directory_item *memprof_directory_find(struct memprof_directory *directory,
                                                              size_t index)
{
    size_t number = index / MEMPROF_DIRECTORY_PAGE_ITEMS;
    memprof_directory_item *page =
        number < MEMPROF_DIRECTORY_PAGES
            ? atomic_load_explicit(&directory->pages[number], memory_order_acquire)
            : NULL;
    return page ? page + index % MEMPROF_DIRECTORY_PAGE_ITEMS : NULL;
}

MEMPROF_INLINE void *memprof_directory_get(struct memprof_directory *directory, size_t index)
{
    memprof_directory_item *item = memprof_directory_find(directory, index);
    return item ? atomic_load_explicit(item, memory_order_acquire) : NULL;
}

/* False if there is no room. */
bool memprof_directory_set(struct memprof_directory *directory, size_t index, void *value);

#endif
