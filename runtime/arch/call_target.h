/* SPDX-License-Identifier: 0BSD */
/* Decodes a direct call on each Linux target. */
#ifndef MEMPROF_ARCH_CALL_TARGET_H
#define MEMPROF_ARCH_CALL_TARGET_H

#include <stdint.h>
#include <string.h>

enum { MEMPROF_LONGEST_CALL = 5 };

/* Where the call or jump at AT leads, or 0 if there is none. */
static inline uintptr_t memprof_call_target(uintptr_t at)
{
    int32_t word;
#if defined __x86_64__
    enum { CALL = 0xe8 };
    memcpy(&word, (const char *)at + 1, sizeof word);
    return (*(const uint8_t *)at & ~1) == CALL
               ? at + MEMPROF_LONGEST_CALL + (uintptr_t)(intptr_t)word
               : 0;
#elif defined __riscv
    enum { JUMP_AND_LINK = 0x6f };
    memcpy(&word, (const char *)at, sizeof word);
    int32_t distance =
        (word >> 31) * (1 << 20) | (word & 0xff000) | (word >> 9 & 0x800) | (word >> 20 & 0x7fe);
    return at % 2 == 0 && (word & 0x7f) == JUMP_AND_LINK ? at + (uintptr_t)(intptr_t)distance : 0;
#else
    if (at % sizeof word != 0)
        return 0;
    memcpy(&word, (const char *)at, sizeof word);
    uint32_t bits = (uint32_t)word;
#if defined __aarch64__
    return (bits >> 26 & 31) == 5 ? at + (uintptr_t)((int32_t)(bits << 6) >> 4) : 0;
#elif defined __arm__
    return (bits >> 25 & 7) == 5 ? at + 8 + (uintptr_t)((int32_t)(bits << 8) >> 6) : 0;
#elif defined __powerpc__
    return bits >> 26 == 18 ? at + (uintptr_t)((int32_t)(bits << 6) >> 6 & -4) : 0;
#else
    (void)bits;
    return 0;
#endif
#endif
}

#endif
