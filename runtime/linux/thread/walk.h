/* SPDX-License-Identifier: 0BSD */
/* The state of thread/frames.h. A context has its own, which spares the program's stack. */
#ifndef MEMPROF_THREAD_WALK_H
#define MEMPROF_THREAD_WALK_H

#include "sys/system.h"

#include <memprof/abi.h>

/* Where an allocator was called from. */
struct memprof_caller {
    uintptr_t stack_pointer; /* MEMPROF_BELOW_CALLER under the caller's frame */
    uintptr_t address;       /* the return address, or 0 */
};
enum { MEMPROF_BELOW_CALLER = 2 * sizeof(void *) };

/* The allocator's own frame is below its caller's, and close enough to it. */
#define MEMPROF_CALLER()                                                                           \
    ((struct memprof_caller){(uintptr_t)__builtin_dwarf_cfa() - MEMPROF_BELOW_CALLER,              \
                             (uintptr_t)__builtin_return_address(0)})

struct memprof_walk {
    /* The frame in hand. */
    struct memprof_frame_record *record;
    uintptr_t bottom, position, frame_top; /* its stack pointer, a place in it, and its end */
    uintptr_t address;                     /* as in the link to it */
    uint32_t flags;                        /* those of its descriptor */
    uint32_t site;                         /* a counter's offset */
    uint16_t marks;                        /* of the tail calls made since that site */
    bool may_write;

    bool is_straight; /* the links so far have only led up one stack */
    bool met_stray;   /* a link was stale, or the stack is one that the runtime was not told of */

    bool is_unbroken;
    uint8_t level;
    uint32_t hooked_frames, segments;
    uintptr_t link, floor, readable_end;
};

struct memprof_listed_frame {
    uintptr_t address;                   /* as in a link to it */
    struct memprof_frame_record *record; /* null if it must not be written */
    uint32_t site;
    uint16_t marks;
    uint16_t unwound_inside; /* frames without probes between it and the one before */
};

struct memprof_frame_list {
    struct memprof_listed_frame *frames;
    size_t count, capacity;
    size_t up_to_last_gap; /* those further out have nothing between them */
    uintptr_t *unwound;    /* return addresses, innermost first: see unwind/gaps.h */
    size_t unwound_count;
    bool is_broken; /* the unwinder could not get from the caller to the innermost record */
    struct memprof_arena arena;
    uint16_t outermost_marks; /* of tail calls made before the outermost frame */
    struct memprof_listed_frame first_frames[128];
};

/* A function that is known by hooks has no record in its own frame. */
struct memprof_hooked_frame {
    struct memprof_frame_record record;
    uintptr_t stack_pointer;
};

#endif
