/* SPDX-License-Identifier: 0BSD */
/* Numbers in events. Whatever encodes returns the byte after those that it wrote. */
#ifndef MEMPROF_CORE_ENCODE_H
#define MEMPROF_CORE_ENCODE_H

#include "port.h"

enum { MEMPROF_LONGEST_NUMBER = (sizeof(memprof_count) * 8 + 6) / 7 };

/* ULEB128. */
static inline uint8_t *memprof_encode_number(uint8_t *out, memprof_count number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

#endif
