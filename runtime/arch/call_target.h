/* SPDX-License-Identifier: 0BSD */
/* Decodes a direct call on each Linux target, and changes it on some. */
#ifndef MEMPROF_ARCH_CALL_TARGET_H
#define MEMPROF_ARCH_CALL_TARGET_H

#include <stdint.h>
#include <string.h>

enum { MEMPROF_LONGEST_CALL = 5 };

/* Where the call or jump at AT leads, or 0 if there is none. */
static inline uintptr_t memprof_call_target(uintptr_t at)
{
    int32_t word;
#if defined __x86_64__ || defined __i386__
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
#elif defined __mips__ /* bal */
    return bits >> 16 == 0x0411 ? at + 4 + (uintptr_t)((int16_t)bits * 4) : 0;
#elif defined __powerpc__
    return bits >> 26 == 18 ? at + (uintptr_t)((int32_t)(bits << 6) >> 6 & -4) : 0;
#else
    (void)bits;
    return 0;
#endif
#endif
}

/* Some bytes of code, and where they belong. */
struct memprof_patch {
    uintptr_t at;
    size_t size; /* 0 if there can be no such code */
    uint32_t words[4];
};

/* Has the call or jump at AT lead to TARGET. */
static inline struct memprof_patch memprof_retarget_call(uintptr_t at, uintptr_t target)
{
    struct memprof_patch patch = {.at = at};
#if defined __x86_64__ || defined __i386__
    intptr_t distance = (intptr_t)(target - at - MEMPROF_LONGEST_CALL);
    if (distance == (int32_t)distance)
        patch = (struct memprof_patch){at + 1, 4, {(uint32_t)distance}};
#elif defined __AARCH64EL__ || defined __ARMEL__
    enum { IS_WIDE = sizeof at == 8, BITS = IS_WIDE ? 26 : 24, AHEAD = IS_WIDE ? 0 : 8 };
    uintptr_t distance = target - at - AHEAD, field = (1U << BITS) - 1;
    if (target % 4 == 0 && (distance + (2U << BITS)) / 4 <= field)
        patch = (struct memprof_patch){
            at, 4, {(uint32_t)((*(const uint32_t *)at & ~field) | (distance / 4 & field))}};
#else
    (void)target;
#endif
    return patch;
}

/* A jump from AT, which is aligned, to any TARGET. */
static inline struct memprof_patch memprof_far_jump(uintptr_t at, uintptr_t target)
{
    uint32_t low = (uint32_t)target, high = (uint32_t)((uint64_t)target >> 32);
#if defined __x86_64__ /* jmp *2(%rip) */
    return (struct memprof_patch){at, 16, {0x000225ff, 0, low, high}};
#elif defined __i386__      /* nop; nop; nop; jmp */
    return (struct memprof_patch){at, 8, {0xe9909090, low - at - 8, high}};
#elif defined __AARCH64EL__ /* ldr x16, .+8; br x16 */
    return (struct memprof_patch){at, 16, {0x58000050, 0xd61f0200, low, high}};
#elif defined __ARMEL__     /* ldr pc, .+4 */
    return (struct memprof_patch){at, 8, {0xe51ff004, low, high}};
#else
    return (struct memprof_patch){at, 0, {low, high}};
#endif
}

#endif
