/* SPDX-License-Identifier: 0BSD */
/* The program headers of what the loader has loaded. None of this takes the loader's lock. */
#ifndef MEMPROF_SYS_SEGMENTS_H
#define MEMPROF_SYS_SEGMENTS_H

#include "sys/system.h"

#define FOR_EACH_SEGMENT(segment, info, type)                                                      \
    for (const ElfW(Phdr) *segment = (info)->dlpi_phdr;                                            \
         (segment) < (info)->dlpi_phdr + (info)->dlpi_phnum; (segment)++)                          \
        if ((segment)->p_type == (type))

static inline uintptr_t memprof_segment_start(const struct dl_phdr_info *info,
                                              const ElfW(Phdr) * segment)
{
    return info->dlpi_addr + segment->p_vaddr;
}

/* One of this type that holds ADDRESS, or any if that is 0; or null. */
static inline const ElfW(Phdr) *
    memprof_find_segment(const struct dl_phdr_info *info, ElfW(Word) type, uintptr_t address)
{
    FOR_EACH_SEGMENT (segment, info, type)
        if (!address || address - memprof_segment_start(info, segment) < segment->p_memsz)
            return segment;
    return NULL;
}

/* From its lowest address to its highest. */
static inline struct memprof_range memprof_loaded_range(const struct dl_phdr_info *info)
{
    struct memprof_range range = {UINTPTR_MAX, 0};
    FOR_EACH_SEGMENT (segment, info, PT_LOAD) {
        uintptr_t start = memprof_segment_start(info, segment);
        range.start = MIN(range.start, start);
        range.end = MAX(range.end, start + segment->p_memsz);
    }
    return range;
}

/* Most libraries start with their ELF header. False if this one does not. */
static inline bool memprof_describe_library(const struct link_map *map, struct dl_phdr_info *info)
{
    const ElfW(Ehdr) *header = (const void *)map->l_addr;
    if (!header || msync(header, 1, MS_ASYNC) != 0 || memcmp(header, ELFMAG, SELFMAG) != 0)
        return false;
    *info = (struct dl_phdr_info){.dlpi_addr = map->l_addr,
                                  .dlpi_name = map->l_name,
                                  .dlpi_phdr = (const void *)(map->l_addr + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    return true;
}

#endif
