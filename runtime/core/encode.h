/* SPDX-License-Identifier: 0BSD */
/* The operands of events. Each function returns the byte after those it wrote. */
#ifndef MEMPROF_ENCODE_H
#define MEMPROF_ENCODE_H

#include <memprof/capture.h>

enum { MEMPROF_LONGEST_NUMBER = (sizeof(memprof_count) * 8 + 6) / 7 };

static inline uint8_t *memprof_encode_number(uint8_t *out, memprof_count number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

/* Small numbers of either sign stay small. */
static inline uintptr_t memprof_zigzag(uintptr_t number)
{
    return (intptr_t)number < 0 ? ~(number << 1) : number << 1;
}

/* The difference wraps at the target's word size. */
static inline uint8_t *memprof_encode_address(uint8_t *out, uintptr_t *previous, uintptr_t address)
{
    uintptr_t difference = address - *previous;
    *previous = address;
    return memprof_encode_number(out, memprof_zigzag(difference));
}

#endif
