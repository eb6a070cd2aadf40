/* SPDX-License-Identifier: 0BSD */
/* The chunks that tell of resident memory, and those that 'memprof snapshot' adds to the capture of
   a running program. Linux only. */
#ifndef MEMPROF_RESIDENT_H
#define MEMPROF_RESIDENT_H

#include <memprof/capture.h>

enum {
    MEMPROF_CENSUS = 0x30,     /* memprof_census, then memprof_holding[]; each has its own owner */
    MEMPROF_RESIDENT_TIMELINE, /* memprof_timeline, of resident bytes */
    MEMPROF_EXTERNAL_SNAPSHOT  /* memprof_external_snapshot, then memprof_holding[] */
};

enum memprof_resident_part {
    MEMPROF_PART_LIVE,     /* the system heap's blocks */
    MEMPROF_PART_OVERHEAD, /* its allocator's headers, rounding and tables */
    MEMPROF_PART_FREE,     /* the rest of the allocator's pages */
    MEMPROF_PART_MAPPINGS, /* the program's own */
    MEMPROF_PART_STACKS,
    MEMPROF_PART_DATA,  /* the written variables of the program and its libraries */
    MEMPROF_PART_FILES, /* code too */
    MEMPROF_PART_MEMPROF,
    MEMPROF_PART_OTHER,
    MEMPROF_PART_COUNT
};

/* What the resident pages held at one moment. A holding of the system heap has the free bytes that
   its path's blocks pin, and how many blocks do. One of the heap "mmap" has its resident bytes. */
struct memprof_census {
    uint64_t time;
    uint64_t peak_bytes;   /* the kernel's figure, so far */
    uint64_t absent_bytes; /* of live blocks, which were never touched or are in swap */
    uint32_t is_final;
    uint32_t reserved;
    uint64_t parts[MEMPROF_PART_COUNT];
};

enum { MEMPROF_LONGEST_SNAPSHOT_NAME = 239 };
struct memprof_external_snapshot {
    uint64_t time;
    uint64_t allocations; /* so far, in all heaps */
    char name[MEMPROF_LONGEST_SNAPSHOT_NAME + 1];
};

/* A chunk that was added from outside has this sequence number, and this bit in its owner. */
#define MEMPROF_NO_SEQUENCE UINT32_MAX
#define MEMPROF_EXTERNAL_OWNER UINT32_C(0x80000000)

/* What one must know to look at a running program from outside. */
struct memprof_notice {
    uint64_t clock_start;    /* CLOCK_MONOTONIC at time 0 */
    uint64_t census_sources; /* an address in the process */
};

/* All who write to one file share it out through the payload of a GUEST chunk at this offset. That
   has a memprof_notice; the frames in use and the pages written, a word each; and a 32-bit count of
   guests. */
enum { MEMPROF_FILE_SPACE = 1024 };

#endif
