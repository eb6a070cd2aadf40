/* SPDX-License-Identifier: 0BSD */
#include "chunks.h"

MEMPROF_NOINLINE uint32_t memprof_sum(uint32_t so_far, const void *bytes, size_t length)
{
    return memprof_checksum(so_far, bytes, length);
}

void memprof_complete_frame(struct memprof_chunk *chunk)
{
    memprof_complete_frame_in_line(chunk);
}
