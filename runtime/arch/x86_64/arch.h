/* SPDX-License-Identifier: 0BSD */
/* What the Linux runtime needs to know of x86-64. */
#ifndef MEMPROF_ARCH_H
#define MEMPROF_ARCH_H

#include <asm/prctl.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* trampolines.S leaves it to a quick half to save the registers that it uses. */
#define MEMPROF_QUICK __attribute__((no_caller_saved_registers))

/* One instruction, which a signal cannot split. */
#define memprof_arch_count(count) __asm__ volatile("incq %0" : "+m"(count))

/* Probes keep the program's vector registers, which libc may change. */
struct memprof_vector_state {
    _Alignas(64) uint64_t words[344];
};
void memprof_arch_save_vectors(struct memprof_vector_state *state);
void memprof_arch_restore_vectors(const struct memprof_vector_state *state);

/* Lets a function use them all the same. It must run through memprof_on_runtime_stack. */
#define MEMPROF_USES_VECTORS __attribute__((target("sse2")))

/* Whether the program traps after each instruction. Blocking signals would then kill it. */
static inline int memprof_arch_is_stepping(void)
{
    enum { TRAP_FLAG = 0x100 };
    return (__builtin_ia32_readeflags_u64() & TRAP_FLAG) != 0;
}

/* These two need no thread-local storage. */
static inline long memprof_arch_prctl(int operation, uintptr_t argument)
{
    long result = SYS_arch_prctl;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(operation), "S"(argument)
                     : "rcx", "r11", "memory");
    return result;
}

static inline uintptr_t memprof_arch_thread_pointer(void)
{
    uintptr_t pointer = 1;
    memprof_arch_prctl(ARCH_GET_FS, (uintptr_t)&pointer);
    return pointer;
}

static inline void memprof_arch_set_thread_pointer(uintptr_t pointer)
{
    memprof_arch_prctl(ARCH_SET_FS, pointer);
}

#define MEMPROF_ARCH_THREAD_OFFSET(variable)                                                       \
    ({                                                                                             \
        uintptr_t offset;                                                                          \
        __asm__("mov " MEMPROF_QUOTE(variable) "@gottpoff(%%rip), %0" : "=r"(offset));             \
        offset;                                                                                    \
    })

/* GNU ld goes on loading the offset of a thread-local variable that an executable exports. */
#define MEMPROF_ARCH_RELAXES_ONLY_HIDDEN_TLS

static inline void memprof_arch_relax(void)
{
    __builtin_ia32_pause();
}

#define MEMPROF_JUMP_STACK_WORD 6

static inline uintptr_t memprof_arch_ucontext_stack_pointer(const ucontext_t *ucontext)
{
    return (uintptr_t)ucontext->uc_mcontext.gregs[REG_RSP];
}

/* A clock for traces. Halved, a tick is about a nanosecond, and most intervals fit a byte. */
#define MEMPROF_ARCH_TICKS() (__builtin_ia32_rdtsc() >> 1)

/* The most that the probes and the allocators' interceptors write below the program's frames. */
enum { MEMPROF_ARCH_RUNTIME_BYTES = 256 };

enum { MEMPROF_ARCH_CAN_SAMPLE = 1 };

/* A signal handler gets one even without SA_SIGINFO. */
enum { MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT = 1 };

static inline uintptr_t memprof_arch_ucontext_address(const ucontext_t *ucontext)
{
    return (uintptr_t)ucontext->uc_mcontext.gregs[REG_RIP];
}

#endif
