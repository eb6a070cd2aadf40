/* SPDX-License-Identifier: 0BSD */
/* Direct calls and jumps, which x86-64 has too. The linker also turns the load of a function's
   address into a lea, which on 32-bit x86 adds to the GOT's. Each ends in one byte and a distance.
 */
#define MEMPROF_ARCH_PATCHES_CALLS

/* What the distance is added to, or 0. */
static inline uintptr_t memprof_call_base(uintptr_t at, uintptr_t got)
{
    enum { CALL = 0xe8, LEA = 0x8d, FORM = 0xc7, FROM_HERE = 5, MODE = 0xc0, FROM_REGISTER = 0x80 };
    const uint8_t *code = (const uint8_t *)at;
    bool is_lea = code[-1] == LEA;
    if ((*code & ~1) == CALL || (sizeof at == 8 && is_lea && (*code & FORM) == FROM_HERE))
        return at + 5;
    return sizeof at == 4 && is_lea && (*code & MODE) == FROM_REGISTER ? got : 0;
}

static inline uintptr_t memprof_call_target(uintptr_t at, uintptr_t got)
{
    int32_t distance;
    memcpy(&distance, (const char *)at + 1, sizeof distance);
    uintptr_t base = memprof_call_base(at, got);
    return base ? base + (uintptr_t)(intptr_t)distance : 0;
}

static inline struct memprof_patch memprof_retarget_call(uintptr_t at, uintptr_t got,
                                                         uintptr_t target)
{
    intptr_t distance = (intptr_t)(target - memprof_call_base(at, got));
    return (struct memprof_patch){
        at + 1, distance == (int32_t)distance ? 4 : 0, {(uint32_t)distance}};
}
