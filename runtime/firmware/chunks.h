/* SPDX-License-Identifier: 0BSD */
/* The one copy of each of core/chunk.h's functions. They need no job. */
#ifndef MEMPROF_FIRMWARE_CHUNKS_H
#define MEMPROF_FIRMWARE_CHUNKS_H

#include "state.h"

#include "core/chunk.h"

uint32_t memprof_sum(uint32_t so_far, const void *bytes, size_t length);
void memprof_complete_frame(struct memprof_chunk *chunk);

/* For a caller that has no stack to spare. */
MEMPROF_INLINE void memprof_complete_frame_in_line(struct memprof_chunk *chunk)
{
    memprof_chunk_stamp(chunk);
    chunk->frame_checksum =
        memprof_sum(MEMPROF_CHECKSUM_START, chunk, offsetof(struct memprof_chunk, frame_checksum));
}

#endif
