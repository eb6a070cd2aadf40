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

static inline uintptr_t memprof_call_target(uintptr_t at)
{
    enum { JUMP_AND_LINK = 0x6f };
    int32_t word;
    memcpy(&word, (const char *)at, sizeof word);
    int32_t distance =
        (word >> 31) * (1 << 20) | (word & 0xff000) | (word >> 9 & 0x800) | (word >> 20 & 0x7fe);
    return at % 2 == 0 && (word & 0x7f) == JUMP_AND_LINK ? at + (uintptr_t)(intptr_t)distance : 0;
}
