/* SPDX-License-Identifier: 0BSD */
/* What the core keeps for each context. Firmware sets RAM aside for these, so they are installed.
   All zeros is the empty state of each. */
#ifndef MEMPROF_CORE_H
#define MEMPROF_CORE_H

#include <memprof/capture.h>

/* The blocks that would be temporary if they were freed now. Addresses are hidden. */
struct memprof_latest_blocks {
    uintptr_t system;
    uintptr_t declared; /* in any declared heap, */
    uint32_t heap;      /* namely this one */
};

#ifndef MEMPROF_TRACED_CALLERS
#define MEMPROF_TRACED_CALLERS 1024
#endif

/* The timed calls that have not ended. */
struct memprof_open_calls {
    uint32_t depth;
    uint32_t lives;    /* of the context's record when they began */
    uint8_t is_listed; /* the block in hand has them */
    uint8_t has_gap;   /* events were left out, and the trace does not say so yet */
    uint32_t functions[MEMPROF_TRACED_CALLERS]; /* the outermost */
};

#endif
