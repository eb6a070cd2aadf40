/* SPDX-License-Identifier: 0BSD */
/* Where timed calls are kept. In a ring, the block that was filled first is
   used again; in a stream, the file grows. Hold the lock for all of these but
   memprof_trace_is_wanted. */
#ifndef MEMPROF_TRACE_TRACE_BLOCKS_H
#define MEMPROF_TRACE_TRACE_BLOCKS_H

#include <memprof/trace.h>
#include <stdbool.h>

/* Bytes for events. */
static inline uint32_t memprof_trace_room(const struct memprof_trace_block *block)
{
    return ((const struct memprof_chunk *)block)[-1].length - (uint32_t)sizeof *block;
}

/* MEBIBYTES is the user's setting, or empty. */
void memprof_trace_choose(const char *mebibytes);
bool memprof_trace_is_wanted(void);

/* Takes back FULL, which may be null, and gives a block to fill. If there is
   none, returns null and leaves FULL to the caller. */
struct memprof_trace_block *memprof_trace_exchange(struct memprof_trace_block *full);

/* A forked child has none of them. */
void memprof_trace_forget_blocks(void);

#endif
