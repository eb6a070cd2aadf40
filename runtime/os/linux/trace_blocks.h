/* SPDX-License-Identifier: 0BSD */
/* Where timed calls are kept. In a ring, the block that was filled first is
   used again; in a stream, the file grows. Hold the lock for all of these but
   memprof_trace_is_wanted. */
#ifndef MEMPROF_TRACE_BLOCKS_H
#define MEMPROF_TRACE_BLOCKS_H

#include <memprof/trace.h>
#include <stdbool.h>

enum {
    MEMPROF_TRACE_CHUNK_BYTES = 64 << 10,
    MEMPROF_TRACE_BLOCK_BYTES = MEMPROF_TRACE_CHUNK_BYTES - sizeof(struct memprof_chunk)
};

/* MEBIBYTES is the user's setting, or empty. */
void memprof_trace_choose(const char *mebibytes);
bool memprof_trace_is_wanted(void);

/* Takes back FULL, which may be null, and gives a block to fill. If there is
   none, returns null and leaves FULL to the caller. */
struct memprof_trace_block *memprof_trace_exchange(struct memprof_trace_block *full);

/* A forked child has none of them. */
void memprof_trace_forget_blocks(void);

#endif
