/* SPDX-License-Identifier: 0BSD */
/* Frames the chunks of a capture. */
#ifndef MEMPROF_CORE_CHUNK_H
#define MEMPROF_CORE_CHUNK_H

#include "compiler.h"

#include <memprof/capture.h>
#include <stddef.h>

enum { MEMPROF_CHECKSUM_START = 1 };

/* Adler-32, without a division: small cores have none. */
static inline uint32_t memprof_checksum(uint32_t so_far, const void *bytes, size_t length)
{
    enum { MODULUS = 65521 };
    uint32_t low = so_far & 0xffff, high = so_far >> 16;
    for (const uint8_t *byte = bytes; length > 0; length--) {
        low += *byte++;
        if (low >= MODULUS)
            low -= MODULUS;
        high += low;
        if (high >= MODULUS)
            high -= MODULUS;
    }
    return high << 16 | low;
}

/* Completes a frame whose flags, kind, sequence, length, owner and offset are set. */
MEMPROF_INLINE void memprof_chunk_frame(struct memprof_chunk *chunk)
{
    for (size_t i = 0; i < sizeof chunk->magic; i++)
        chunk->magic[i] = (uint8_t)MEMPROF_CHUNK_MAGIC[i];
    chunk->version = MEMPROF_FORMAT_VERSION;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        chunk->flags |= MEMPROF_CHUNK_BIG_ENDIAN;
    chunk->frame_checksum = memprof_checksum(MEMPROF_CHECKSUM_START, chunk,
                                             offsetof(struct memprof_chunk, frame_checksum));
}

#endif
