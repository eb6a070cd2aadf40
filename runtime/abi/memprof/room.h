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
   for its caller. Each call of the group has a record whose target is that address plus 1; or
   plus 3, if the runs are to be taken away from those of another group. */
#define MEMPROF_GROUP (UINT32_MAX - 2)

/* A cause of loss. It stands for the tables that each had a fixed size in version 1. */
enum { MEMPROF_FULL_RAM = MEMPROF_NO_BLOCK_TABLE + 1 };

/* A kind of frame key that begins a short path. The key is the index of the path's context. */
enum { MEMPROF_KEY_CONTEXT = 0x20 };

/* A chunk of events that begins with this byte has the mirrored form, which is quick to write. The
   host keeps a stack of keys for each context, and its path has the index MEMPROF_STACK_PATH. */
enum { MEMPROF_EVENT_MIRRORED = 14, MEMPROF_STACK_PATH = 1 };

/* A code below MEMPROF_KEY_SLOTS adds the key in that slot to the stack. */
enum { MEMPROF_KEY_SLOTS = 128, MEMPROF_LOWEST_FUNCTION = 16 };
/* These two have a number added: of the keys that stay, or bits 8 to 12 of an allocation's size.
   The low byte of that size and the address follow. */
enum { MEMPROF_MIRRORED_KEEP_FEW = 0xc0, MEMPROF_MIRRORED_FEW_KEYS = 64 };
enum { MEMPROF_MIRRORED_SMALL = 0xa0, MEMPROF_MIRRORED_SMALL_BYTES = 8192 };
/* Each of these has one operand of 2 bytes, lowest first; or of 4, with this added to its code. */
enum { MEMPROF_MIRRORED_LONG = 0x10 };
enum memprof_mirrored_event {
    MEMPROF_MIRRORED_HIGH = 0x80, /* bits 32 to 63 of the next operand */
    MEMPROF_MIRRORED_FIRST,       /* an operand for the next event that takes two */
    MEMPROF_MIRRORED_PAGE,        /* bits 16 and up of the addresses that follow */
    MEMPROF_MIRRORED_KEEP,        /* so many keys */
    /* Fills the slot that the next byte names, with a return address and an address in the
       function; or with a frame key, and its kind. */
    MEMPROF_MIRRORED_DEFINE,
    MEMPROF_MIRRORED_TIME,     /* ticks since the last */
    MEMPROF_MIRRORED_OWNER,    /* a context, plus a heap shifted by 16 */
    MEMPROF_MIRRORED_ALLOCATE, /* size, address */
    MEMPROF_MIRRORED_ARENA,    /* of the next allocation; a reallocation keeps its block's */
    MEMPROF_MIRRORED_FAILURE,  /* size; and the arena, or the whole address of the old block */
    MEMPROF_MIRRORED_FREE,     /* address */
    MEMPROF_MIRRORED_FREE_ALL, /* 0, and an arena or 0; or the size and whole start of a range */
    MEMPROF_MIRRORED_MOVING,   /* address. These four are as in memprof_event */
    MEMPROF_MIRRORED_MOVED,
    MEMPROF_MIRRORED_UNMOVED,
    MEMPROF_MIRRORED_MARKER
};

/* The RAM holds a hash table of arcs, a few small tables, and slabs. All that grows by steps does
   so with the arcs. The last sizes before a step are not used, as they would leave more to the
   slabs than the first sizes after it. */
#define MEMPROF_POWER_OF_TWO_IN(n) (0x80000000U >> __builtin_clz((n)))
#define MEMPROF_ARCS_IN(ram) MEMPROF_POWER_OF_TWO_IN((ram) / 45)
#define MEMPROF_USED_RAM(ram)                                                                      \
    ((ram) < 64 * MEMPROF_ARCS_IN(ram) ? (ram) : 64 * MEMPROF_ARCS_IN(ram))
#define MEMPROF_SLAB_BYTES(ram, word)                                                              \
    (40 * (word) + 32 * (23 - __builtin_clz(MEMPROF_ARCS_IN(ram) | 256)))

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
