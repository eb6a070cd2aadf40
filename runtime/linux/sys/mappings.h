/* SPDX-License-Identifier: 0BSD */
/* Reads the process's memory map, without allocating. Hold the lock. */
#ifndef MEMPROF_SYS_MAPPINGS_H
#define MEMPROF_SYS_MAPPINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memprof_mapping {
    uintptr_t start, end;
    uint64_t inode;
    char rights[5]; /* "rw-p" */
    char name[16];  /* its first bytes */
};

/* PREVIOUS is zero for the first. Return false to stop. */
typedef bool memprof_mapping_visitor(const struct memprof_mapping *mapping,
                                     const struct memprof_mapping *previous, void *data);

/* In order of address. False if the map cannot be read. */
bool memprof_visit_mappings(memprof_mapping_visitor *visit, void *data);

/* Before /proc goes out of reach. A forked child must drop what is its parent's map. */
void memprof_mappings_pin(void);
void memprof_mappings_unpin(void);

/* The mapping around an address, and the end of the one before. */
struct memprof_place {
    uintptr_t previous_end, start, end;
};
bool memprof_find_place(uintptr_t address, struct memprof_place *place);

/* The present name of the file that is mapped at ADDRESS, with a NUL. Returns
   its length, or 0. */
size_t memprof_mapped_file(uintptr_t address, char *name, size_t size);

#endif
