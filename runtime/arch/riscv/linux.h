/* SPDX-License-Identifier: 0BSD */
/* Linux on RISC-V: see linux/arch.h. */
enum { MEMPROF_REGISTER_COUNT = 32, MEMPROF_STACK_REGISTER = 2, MEMPROF_FRAME_REGISTER = 8 };
#define MEMPROF_SAVED_REGISTER(machine, number) ((machine).__gregs[number])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).__gregs[REG_PC])
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).__gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 13, MEMPROF_MUSL_JUMP_STACK_WORD = 12 };

static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mv %0, tp" : "=r"(pointer));
    return pointer;
}

#define memprof_arch_set_thread_pointer(pointer)                                                   \
    __asm__ volatile("mv tp, %0" : : "r"(pointer) : "memory")

#define memprof_saved_context(frame, information, ucontext)                                        \
    ((const void *)((const siginfo_t *)(frame) + 1))

#define memprof_arch_restart_call(machine, number, first)                                          \
    do {                                                                                           \
        if ((long)(machine).__gregs[REG_A0] == -EINTR) {                                           \
            (machine).__gregs[REG_A0] = first;                                                     \
            (machine).__gregs[REG_PC] -= 4;                                                        \
        }                                                                                          \
    } while (0)

enum { MEMPROF_JAL = 0x6f, MEMPROF_AUIPC = 0x17, MEMPROF_JALR = 0x67 };

/* jal, auipc with jalr, or c.j. */
static inline uintptr_t memprof_call_target(uintptr_t at, uintptr_t got __attribute__((unused)))
{
    int32_t words[2], distance;
    memcpy(words, (const char *)at, sizeof words);
    int32_t word = words[0];
    if ((word & 0x7f) == MEMPROF_JAL)
        distance = (word >> 31) * (1 << 20) | (word & 0xff000) | (word >> 9 & 0x800) |
                   (word >> 20 & 0x7fe);
    else if ((word & 0x7f) == MEMPROF_AUIPC && (words[1] & 0x707f) == MEMPROF_JALR)
        distance = (word & ~0xfff) + (words[1] >> 20);
    else if ((word & 0xe003) == 0xa001)
        distance = -(word >> 1 & 0x800) | (word << 2 & 0x400) | (word >> 1 & 0x340) |
                   (word << 1 & 0x80) | (word << 3 & 0x20) | (word >> 7 & 0x10) | (word >> 2 & 0xe);
    else
        return 0;
    return at % 2 == 0 ? at + (uintptr_t)(intptr_t)distance : 0;
}

#define MEMPROF_ARCH_PATCHES_CALLS
static inline struct memprof_patch
memprof_retarget_call(uintptr_t at, uintptr_t got __attribute__((unused)), uintptr_t target)
{
    uint32_t words[2];
    memcpy(words, (const char *)at, sizeof words);
    uintptr_t distance = target - at;
    uint32_t bits = (uint32_t)distance;
    if ((words[0] & 0x7f) == MEMPROF_JAL)
        return (struct memprof_patch){at,
                                      distance + (1 << 20) < 2 << 20 ? 4 : 0,
                                      {(words[0] & 0xfff) | (bits & 0x100000) << 11 |
                                       (bits & 0x7fe) << 20 | (bits & 0x800) << 9 |
                                       (bits & 0xff000)}};
    if ((words[0] & 0x7f) == MEMPROF_AUIPC)
        return (struct memprof_patch){
            at,
            distance + (1U << 30) < 2U << 30 ? 8 : 0,
            {(words[0] & 0xfff) | ((bits + 0x800) & ~0xfffU), (words[1] & 0xfffff) | bits << 20}};
    return (struct memprof_patch){at,
                                  distance + 0x800 < 0x1000 ? 2 : 0,
                                  {0xa001 | (bits & 0xb40) << 1 | (bits & 0x400) >> 2 |
                                   (bits & 0x80) >> 1 | (bits & 0x20) >> 3 | (bits & 0x10) << 7 |
                                   (bits & 0xe) << 2}};
}

/* auipc t1, 0; load t1 from 16(t1); jr t1 */
static inline struct memprof_patch memprof_far_jump(uintptr_t at, uintptr_t target)
{
    return (struct memprof_patch){at,
                                  24,
                                  {0x00000317, sizeof at == 8 ? 0x01033303 : 0x01032303, 0x00030067,
                                   0, (uint32_t)target, (uint32_t)((uint64_t)target >> 32)}};
}
