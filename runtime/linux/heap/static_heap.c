/* SPDX-License-Identifier: 0BSD */
#include "heap/static_heap.h"

#include "sys/runtime_stack.h"
#include "sys/segments.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t) };

struct memprof_static_heap memprof_static_heap = {.size = UINTPTR_MAX};

static int take_if_around(struct dl_phdr_info *info, MEMPROF_UNUSED size_t info_size, void *block)
{
    const ElfW(Phdr) *segment = memprof_find_segment(info, PT_LOAD, (uintptr_t)block);
    if (!segment)
        return false;
    size_t size = segment->p_memsz + WORD;
    memprof_static_heap.was_in_block = memprof_map(size / WORD + 1, PROT_READ | PROT_WRITE);
    memprof_static_heap.start = memprof_segment_start(info, segment) / WORD * WORD;
    memprof_static_heap.size = memprof_static_heap.was_in_block ? size : 0;
    return true;
}

static uintptr_t find_segment(uintptr_t block, MEMPROF_UNUSED uintptr_t second)
{
    if (atomic_compare_exchange_strong(&memprof_static_heap.size, &(uintptr_t){UINTPTR_MAX}, 0))
        dl_iterate_phdr(take_if_around, (void *)block);
    return 0;
}

void memprof_static_heap_add(uintptr_t block, size_t size)
{
    if (block && memprof_static_heap.size == UINTPTR_MAX)
        memprof_on_runtime_stack(find_segment, block, 0);
    uintptr_t room = memprof_static_heap.size, offset = block - memprof_static_heap.start;
    if (block && offset < room && size <= room - offset)
        memset(&memprof_static_heap.was_in_block[offset / WORD], true, size / WORD);
}

bool memprof_was_in_static_block(uintptr_t address)
{
    uintptr_t offset = address - memprof_static_heap.start;
    return memprof_static_heap.was_in_block && offset < memprof_static_heap.size &&
           memprof_static_heap.was_in_block[offset / WORD];
}
