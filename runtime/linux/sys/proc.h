/* SPDX-License-Identifier: 0BSD */
/* Reads the kernel's files about this process, without allocating. */
#ifndef MEMPROF_SYS_PROC_H
#define MEMPROF_SYS_PROC_H

#include "sys/system.h"

/* These read up to SIZE - 1 bytes and end them with a NUL. Hold the lock or the guard. */
size_t memprof_read_file(const char *path, char *text, size_t size);
size_t memprof_read_thread_file(int thread, const char *name, char *text, size_t size);
/* The list of groups, which has no limit, is cut so that the lines after it fit. */
size_t memprof_read_status(const char *path, char *text, size_t size);

/* Another thread, asleep. */
struct memprof_sleeper {
    long call; /* -1 outside a system call */
    uintptr_t first_argument, stack_pointer, address;
};

/* False if the thread is running, or there is no telling. */
bool memprof_find_sleeper(int thread, struct memprof_sleeper *sleeper);

/* The rest are for the holder of the lock. */

struct memprof_mapping {
    uintptr_t start, end;
    uintptr_t previous_end; /* 0 for the first */
    uint64_t inode;
    char rights[5]; /* "rw-p" */
    char name[16];  /* its first bytes */
};

/* Return false to stop. */
typedef bool memprof_mapping_visitor(const struct memprof_mapping *mapping, void *data);

/* In order of address. False if the map cannot be read. */
bool memprof_visit_mappings(memprof_mapping_visitor *visit, void *data);
/* The one around ADDRESS. */
bool memprof_find_mapping(uintptr_t address, struct memprof_mapping *mapping);
/* The present name of the file that is mapped at ADDRESS, with a NUL. Returns its length, or 0. */
size_t memprof_mapped_file(uintptr_t address, char *name, size_t size);

/* Before /proc goes out of reach. A forked child must drop what is its parent's map. */
void memprof_mappings_pin(void);
void memprof_mappings_unpin(void);

#endif
