/* SPDX-License-Identifier: 0BSD */
/* What a capture says of how a firmware shares MEMPROF_RAM out, and of what did not fit. */
#ifndef MEMPROF_ROOM_H
#define MEMPROF_ROOM_H

#include <memprof/capture.h>

/* Kinds of chunk. */
enum {
    MEMPROF_ROOM = 0x1c, /* memprof_room */
    MEMPROF_PRIVATE,     /* the writer's own, in a copy of its RAM */
    MEMPROF_REGIONS      /* memprof_region[] */
};

/* A heap whose name ends so stands for one heap for each of its arenas. */
#define MEMPROF_REGIONS_SUFFIX "/*"

/* One arena of a declared heap. */
struct memprof_region {
    uint16_t heap;
    uint16_t own_heap; /* with totals: the heap that has its blocks, or 0 */
    uintptr_t arena;
    uintptr_t free_bytes, least_free_bytes; /* each plus 1, or 0 if the allocator has not said */
};

/* The CALL_COUNTS of owner 0 are a hash table, and those of owner 1 have left it. All add up. */
enum { MEMPROF_CALL_COUNT_TABLES = 2 };

/* A call count with this for its callee counts the runs of a group of calls, whose address it has
   for its caller. Each call of the group has a record whose target is that address plus 1. */
#define MEMPROF_GROUP (UINT32_MAX - 2)

/* A cause of loss. It stands for the tables that each had a fixed size in version 1. */
enum { MEMPROF_FULL_RAM = MEMPROF_NO_BLOCK_TABLE + 1 };

/* A kind of frame key that begins a short path. The key is the index of the path's context. */
enum { MEMPROF_KEY_CONTEXT = 0x20 };

/* Events for a host that keeps the blocks. Their operands are whole, not steps. */
enum {
    MEMPROF_EVENT_ARENA = 12, /* that of the next allocation; a reallocation keeps its block's */
    MEMPROF_EVENT_FREE_ALL,   /* an arena or 0, and 0; or the start and the size of a range */
    MEMPROF_EVENT_STACK       /* keys kept * MEMPROF_STACK_STEP + keys added; a byte for each */
};

/* The host keeps a stack of keys for each context, and its path has the index MEMPROF_STACK_PATH.
   A key is named by its slot. With MEMPROF_DEFINES_SLOT, two numbers follow that fill the slot:
   a return address and an address in the function; or a frame key, and its kind. An event
   that keeps and adds no key only fills one slot. */
enum {
    MEMPROF_STACK_STEP = 8,
    MEMPROF_STACK_PATH = 1,
    MEMPROF_DEFINES_SLOT = 0x80,
    MEMPROF_LOWEST_FUNCTION = 16
};

/* The RAM holds a hash table of arcs, a few small tables, and slabs. */
#define MEMPROF_POWER_OF_TWO_IN(n) (0x80000000U >> __builtin_clz((n)))
#define MEMPROF_ARCS_IN(ram) MEMPROF_POWER_OF_TWO_IN((ram) / 44)
#define MEMPROF_SLAB_BYTES(ram, word) (40 * (word) + 96 * (18 - __builtin_clz((ram) | 8192)))

/* A sketch counts distinct keys. A key's hash picks a place, which keeps the highest of 16 more
   bits of such hashes. */
enum { MEMPROF_SKETCH_SIZE = 32, MEMPROF_WANTED_UNIT = 16 };

struct memprof_room {
    uint32_t ram_bytes;
    uint32_t renewals;      /* times that a task wanted a record, in the room of one that ended */
    uint32_t was_stopped;   /* so a free of an unknown block is no fault */
    uint32_t most_unmapped; /* blocks that were live at one time, and found no room */
    uint16_t wanted[MEMPROF_SKETCH_SIZE]; /* of the units that all else lacked */
    uint16_t arcs[MEMPROF_SKETCH_SIZE];   /* of those that left the hash table */
};

#endif
