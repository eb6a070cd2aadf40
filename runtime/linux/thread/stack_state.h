/* SPDX-License-Identifier: 0BSD */
/* What a context knows of its machine stack: see thread/stack.h and thread/stack_use.h. */
#ifndef MEMPROF_THREAD_STACK_STATE_H
#define MEMPROF_THREAD_STACK_STATE_H

#include "sys/system.h"

struct memprof_stack_bounds {
    uintptr_t floor, ceiling;
    bool may_grow; /* past its floor, as the main thread's can */
};

/* A stack as whoever made it knows it. Zeros if that was not seen. */
struct memprof_stack_extent {
    uintptr_t top;
    size_t size;     /* 0 if it has no limit */
    uintptr_t entry; /* the top of the frame of the function that it was made for */
    size_t outside;  /* what libc and the kernel keep above that */
    /* If not 0, all below the entry is blank, and this is the lowest page in memory. */
    uintptr_t blank_from;
};

/* A frame that has been entered, and has no record yet. */
struct memprof_new_frame {
    char *counters; /* null if there is none */
    uintptr_t bottom, top;
};

enum { MEMPROF_PAINT_BANDS = 384 };

struct memprof_paint {
    uintptr_t floor, top; /* zeros while it is not looked at */
    uintptr_t mapped;     /* no page above this one is unmapped */
    uintptr_t resident;   /* the lowest page that is known to have been in memory */
    bool was_costly;      /* the latest look */
    uint16_t sums[MEMPROF_PAINT_BANDS];
};

struct __attribute__((may_alias)) memprof_stack_piece {
    uintptr_t words[4];
};
enum { MEMPROF_SAVED_STACK_BYTES = 1536 };

struct memprof_stack_use_state {
    struct memprof_stack_extent extent;
    uintptr_t mark;      /* whatever is written above it is no news */
    uintptr_t low_mark;  /* the mark, while a watch has raised that; or 0 */
    uintptr_t next_look; /* a new peak below this is worth a look */
    uintptr_t limit;     /* the context's stack limit, while a watch has raised that */
    unsigned looks, guarded_looks, pauses, ticks, times_saved, new_functions, descents, allowances;
    /* For pushes that are no deeper than the deepest, but may be so in the plain build. */
    unsigned spare_checks, spare_grants;
    bool has_begun, is_main, wants_watch, is_watched, is_guarded, is_saved_for_guard, was_forked;
    bool follows_peak;            /* no function has pushed a record since the deepest did */
    struct memprof_range saved;   /* see thread/stack_saving.h; its end is 0 if nothing is */
    struct memprof_range wrapper; /* the runtime's frame above the deepest signal handler */
    size_t peak_at_start;
    uint64_t spoiled_peak; /* the depth of a path whose dead frames the runtime has overwritten */

    /* These last from one life of the context to the next. */
    size_t growth;         /* by probes, of all the frames of the STACK_PEAK table */
    size_t written;        /* how far below the entry anything was found, with the probes' bytes */
    size_t written_growth; /* how many of them are known to be the probes' */
    struct memprof_stack_use *record;

    struct memprof_paint paint;
    struct memprof_stack_piece
        saved_pieces[MEMPROF_SAVED_STACK_BYTES / sizeof(struct memprof_stack_piece)];
};

#endif
