/* SPDX-License-Identifier: 0BSD */
#include "containers/directory.h"

#include "sys/runtime_stack.h"

static uintptr_t add_page(uintptr_t place)
{
    _Atomic(memprof_directory_item *) *page = (void *)place;
    if (!*page)
        *page = memprof_map(MEMPROF_DIRECTORY_PAGE_ITEMS * sizeof **page, PROT_READ | PROT_WRITE);
    return 0;
}

bool memprof_directory_set(struct memprof_directory *directory, size_t index, void *value)
{
    size_t number = index / MEMPROF_DIRECTORY_PAGE_ITEMS;
    if (number < MEMPROF_DIRECTORY_PAGES && !directory->pages[number])
        memprof_under_lock(add_page, (uintptr_t)&directory->pages[number]);
    memprof_directory_item *item = memprof_directory_find(directory, index);
    if (item)
        atomic_store_explicit(item, value, memory_order_release);
    return item;
}
