/* SPDX-License-Identifier: 0BSD */
/* Direct calls and jumps, which x86-64 has too. */
#define MEMPROF_ARCH_PATCHES_CALLS

static inline uintptr_t memprof_call_target(uintptr_t at)
{
    enum { CALL = 0xe8 };
    int32_t distance;
    memcpy(&distance, (const char *)at + 1, sizeof distance);
    return (*(const uint8_t *)at & ~1) == CALL
               ? at + MEMPROF_LONGEST_CALL + (uintptr_t)(intptr_t)distance
               : 0;
}

static inline struct memprof_patch memprof_retarget_call(uintptr_t at, uintptr_t target)
{
    intptr_t distance = (intptr_t)(target - at - MEMPROF_LONGEST_CALL);
    return (struct memprof_patch){
        at + 1, distance == (int32_t)distance ? 4 : 0, {(uint32_t)distance}};
}
