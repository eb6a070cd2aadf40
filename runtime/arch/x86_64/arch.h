/* SPDX-License-Identifier: 0BSD */
/* What the Linux runtime needs to know of x86-64. */
#ifndef MEMPROF_ARCH_H
#define MEMPROF_ARCH_H

#include <stdint.h>
#include <ucontext.h>

/* trampolines.S leaves it to a quick half to save the registers that it uses. */
#define MEMPROF_QUICK __attribute__((no_caller_saved_registers))

/* One instruction, which a signal cannot split. */
#define memprof_arch_count(count) __asm__ volatile("incq %0" : "+m"(count))

static inline void memprof_arch_relax(void)
{
    __builtin_ia32_pause();
}

#define MEMPROF_READ_STACK_POINTER "mov %%rsp, %0"
#define MEMPROF_JUMP_STACK_WORD 6

static inline uintptr_t memprof_arch_ucontext_stack_pointer(const ucontext_t *ucontext)
{
    return (uintptr_t)ucontext->uc_mcontext.gregs[REG_RSP];
}

/* A clock for traces. Halved, a tick is about a nanosecond, and most intervals fit a byte. */
#define MEMPROF_ARCH_TICKS() (__builtin_ia32_rdtsc() >> 1)

enum { MEMPROF_ARCH_CAN_SAMPLE = 1 };

/* A signal handler gets one even without SA_SIGINFO. */
enum { MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT = 1 };

static inline uintptr_t memprof_arch_ucontext_address(const ucontext_t *ucontext)
{
    return (uintptr_t)ucontext->uc_mcontext.gregs[REG_RIP];
}

#endif
