/* SPDX-License-Identifier: 0BSD */
/* Frames the chunks of a capture. */
#ifndef MEMPROF_CORE_CHUNK_H
#define MEMPROF_CORE_CHUNK_H

#include "compiler.h"

#include <memprof/capture.h>
#include <stddef.h>

enum { MEMPROF_CHECKSUM_START = 1 };

MEMPROF_INLINE uint32_t memprof_checksum_remainder(uint32_t sum)
{
    enum { MODULUS = 65521 };
#ifdef MEMPROF_CANNOT_DIVIDE
    sum -= (sum >> 16) * MODULUS;
    sum -= (sum >> 16) * MODULUS;
    return sum >= MODULUS ? sum - MODULUS : sum;
#else
    return sum % MODULUS;
#endif
}

/* Adler-32. The sums are reduced only when they could overflow. */
static inline uint32_t memprof_checksum(uint32_t so_far, const void *bytes, size_t length)
{
    uint32_t low = so_far & 0xffff, high = so_far >> 16;
    for (const uint8_t *byte = bytes, *end = byte + length; byte != end;) {
#ifdef MEMPROF_SUMS_QUICKLY
        for (; end - byte > 8 && high < 1U << 30; byte += 8) {
            high += low += byte[0];
            high += low += byte[1];
            high += low += byte[2];
            high += low += byte[3];
            high += low += byte[4];
            high += low += byte[5];
            high += low += byte[6];
            high += low += byte[7];
        }
#endif
        do {
            low += *byte++;
            high += low;
        } while ((int32_t)high >= 0 && byte != end);
        low = memprof_checksum_remainder(low);
        high = memprof_checksum_remainder(high);
    }
    return high << 16 | low;
}

/* Sets the fields that are the same in every frame. */
MEMPROF_INLINE void memprof_chunk_stamp(struct memprof_chunk *chunk)
{
    for (size_t i = 0; i < sizeof chunk->magic; i++)
        chunk->magic[i] = (uint8_t)MEMPROF_CHUNK_MAGIC[i];
    chunk->version = MEMPROF_FORMAT_VERSION;
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        chunk->flags |= MEMPROF_CHUNK_BIG_ENDIAN;
}

/* Completes a frame whose flags, kind, sequence, length, owner and offset are set. */
MEMPROF_INLINE void memprof_chunk_frame(struct memprof_chunk *chunk)
{
    memprof_chunk_stamp(chunk);
    chunk->frame_checksum = memprof_checksum(MEMPROF_CHECKSUM_START, chunk,
                                             offsetof(struct memprof_chunk, frame_checksum));
}

#endif
