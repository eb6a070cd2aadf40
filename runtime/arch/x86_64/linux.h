/* SPDX-License-Identifier: 0BSD */
/* Linux on x86-64: see linux/arch.h. */
#include "../i386/calls.h"

#include <asm/prctl.h>

enum { MEMPROF_REGISTER_COUNT = 17, MEMPROF_STACK_REGISTER = 7, MEMPROF_FRAME_REGISTER = 6 };
#define MEMPROF_SAVED_REGISTER(machine, number)                                                    \
    ((machine).gregs[(const uint8_t[]){REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,       \
                                       REG_RBP, REG_RSP, REG_R8, REG_R9, REG_R10, REG_R11,         \
                                       REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP}[number]])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).gregs[REG_RIP])
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = REG_RSP + 1 };
enum { MEMPROF_GLIBC_JUMP_STACK_WORD = 6, MEMPROF_MUSL_JUMP_STACK_WORD = 6 };

#define MEMPROF_ARCH_RUNTIME_BYTES 288
/* From 104 to 232, with the version of glibc and the state of the arena. */
#define MEMPROF_ARCH_MALLOC_BYTES 168
#define MEMPROF_FRAME_POINTER_GIVES_CFA 1
#define MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT 1
#define memprof_arch_relax() __builtin_ia32_pause()

/* trampolines.S leaves it to a quick half to save the registers that it uses. */
#define MEMPROF_QUICK __attribute__((no_caller_saved_registers))

/* One instruction, which a signal cannot split. */
#define memprof_arch_count(count) __asm__ volatile("incq %0" : "+m"(count))

#define MEMPROF_ARCH_SAVES_VECTORS
#define MEMPROF_USES_VECTORS __attribute__((target("sse2")))
struct memprof_vector_state {
    _Alignas(64) uint64_t words[344];
};
void memprof_arch_save_vectors(struct memprof_vector_state *state);
void memprof_arch_restore_vectors(const struct memprof_vector_state *state);

/* A clock for traces. Halved, a tick is about a nanosecond, and most intervals fit a byte. */
#define MEMPROF_ARCH_TICKS() (__builtin_ia32_rdtsc() >> 1)

static inline void memprof_arch_prctl(int operation, uintptr_t argument)
{
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(operation), "S"(argument)
                     : "rcx", "r11", "memory");
}

static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer = 1;
    memprof_arch_prctl(ARCH_GET_FS, (uintptr_t)&pointer);
    return pointer;
}

#define memprof_arch_set_thread_pointer(pointer) memprof_arch_prctl(ARCH_SET_FS, pointer)

#define MEMPROF_ARCH_THREAD_OFFSET(variable)                                                       \
    ({                                                                                             \
        uintptr_t offset;                                                                          \
        __asm__("mov " MEMPROF_QUOTE(variable) "@gottpoff(%%rip), %0" : "=r"(offset));             \
        offset;                                                                                    \
    })

/* GNU ld goes on loading the offset of a thread-local variable that an executable exports. */
#define MEMPROF_ARCH_RELAXES_ONLY_HIDDEN_TLS

enum { MEMPROF_TRAP_FLAG = 0x100, MEMPROF_SYSCALL_LENGTH = 2 };

#define memprof_arch_set_stepping memprof_arch_set_stepping
static inline bool memprof_arch_set_stepping(bool steps)
{
    uint64_t flags = __builtin_ia32_readeflags_u64();
    bool did = flags & MEMPROF_TRAP_FLAG;
    if (did != steps)
        __builtin_ia32_writeeflags_u64(flags ^ MEMPROF_TRAP_FLAG);
    return did;
}

#define memprof_arch_restart_call(machine, number, first)                                          \
    do {                                                                                           \
        if ((machine).gregs[REG_RAX] == -EINTR) {                                                  \
            (machine).gregs[REG_RAX] = number;                                                     \
            (machine).gregs[REG_RIP] -= MEMPROF_SYSCALL_LENGTH;                                    \
        }                                                                                          \
    } while (0)

/* A system call leaves its return address in rcx and the flags in r11, which no code reads. One
   that the kernel was about to resume fails after any handler, and may as well fail now. */
static inline int memprof_arch_is_interrupted_call(greg_t *registers)
{
    if (registers[REG_RAX] == SYS_restart_syscall &&
        registers[REG_RCX] == registers[REG_RIP] + MEMPROF_SYSCALL_LENGTH) {
        registers[REG_RAX] = -EINTR;
        registers[REG_RIP] = registers[REG_RCX];
    }
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP] &&
           registers[REG_R11] != 0;
}

static inline void memprof_arch_claim_interruption(ucontext_t *ucontext)
{
    if (ucontext && memprof_arch_is_interrupted_call(ucontext->uc_mcontext.gregs))
        ucontext->uc_mcontext.gregs[REG_R11] = 0;
}

/* The result has taken the number's place, so that is read from "mov $NUMBER, %eax". */
#define memprof_arch_interrupted_wait memprof_arch_interrupted_wait
static inline long memprof_arch_interrupted_wait(ucontext_t *ucontext)
{
    enum { MOVE = 0xb8, MOVE_LENGTH = 5, LOAD_LENGTH = 4, EPOLL_PWAIT2 = 441 };
    static const uint32_t waits[] = {SYS_poll,     SYS_ppoll,         SYS_select,
                                     SYS_pselect6, SYS_nanosleep,     SYS_clock_nanosleep,
                                     SYS_pause,    SYS_rt_sigsuspend, SYS_msgrcv,
                                     SYS_msgsnd,   SYS_futex,         SYS_epoll_pwait,
                                     EPOLL_PWAIT2};
    if (!memprof_arch_is_interrupted_call(ucontext->uc_mcontext.gregs))
        return -1;
    const uint8_t *end =
        (const uint8_t *)ucontext->uc_mcontext.gregs[REG_RIP] - MEMPROF_SYSCALL_LENGTH;
    /* The page before may not be there. */
    if ((uintptr_t)end % 4096 < MOVE_LENGTH + LOAD_LENGTH)
        return -1;
    /* The first argument may be loaded in between: "mov N(%rsp), %edi". */
    if (memcmp(end - LOAD_LENGTH, "\x8b\x7c\x24", LOAD_LENGTH - 1) == 0)
        end -= LOAD_LENGTH;
    for (size_t i = 0; end[-MOVE_LENGTH] == MOVE && i < sizeof waits / sizeof *waits; i++)
        if (memcmp(end - sizeof *waits, &waits[i], sizeof *waits) == 0)
            return waits[i];
    return -1;
}

/* libc's system calls use none. */
#define memprof_arch_red_zone memprof_arch_red_zone
static inline size_t memprof_arch_red_zone(const ucontext_t *ucontext)
{
    const greg_t *registers = ucontext->uc_mcontext.gregs;
    return (size_t)(registers[REG_RCX] - registers[REG_RIP]) <= MEMPROF_SYSCALL_LENGTH ? 0 : 128;
}

/* jmp *2(%rip) */
static inline struct memprof_patch memprof_far_jump(uintptr_t at, uintptr_t target)
{
    return (struct memprof_patch){
        at, 16, {0x000225ff, 0, (uint32_t)target, (uint32_t)(target >> 32)}};
}
