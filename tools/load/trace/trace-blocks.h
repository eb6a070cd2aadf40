/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Passes over the blocks of a run's trace, each writer's in order. A ring's come writer by
   writer; a stream's come as they lie in the file. */
#ifndef MEMPROF_LOAD_TRACE_BLOCKS_H
#define MEMPROF_LOAD_TRACE_BLOCKS_H

#include "capture/run.h"

#include <memprof/trace.h>

struct trace_block {
    struct memprof_trace_block header;
    struct cursor events; /* valid until the next block */
    bool ends_stretch;    /* in a ring, the writer's next block is not there */
};

struct trace_blocks {
    GArray *ring;
    uint32_t next;
    struct trace_chunks stream;
};

/* READER is at or before the run. */
struct trace_blocks trace_blocks_open(const struct run *run, struct chunk_reader *reader);
void trace_blocks_close(struct trace_blocks *blocks);

bool trace_blocks_exist(const struct trace_blocks *blocks);
/* Whether none was overwritten or lost. */
bool trace_blocks_are_whole(const struct trace_blocks *blocks);
bool trace_blocks_next(struct trace_blocks *blocks, struct trace_block *block, GError **error);

#endif
