/* SPDX-License-Identifier: 0BSD */
/* What the Linux runtime needs to know of other processors. On one that is not
   listed a stack pointer reads as 0, and jumps are then not followed. */
#ifndef MEMPROF_ARCH_H
#define MEMPROF_ARCH_H

#include <stdint.h>
#include <ucontext.h>

#if defined __aarch64__
#define MEMPROF_READ_STACK_POINTER "mov %0, sp"
#define MEMPROF_JUMP_STACK_WORD 13
#define MEMPROF_CONTEXT_STACK(machine) ((machine).sp)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).pc)
#elif defined __arm__
#define MEMPROF_READ_STACK_POINTER "mov %0, sp"
#define MEMPROF_JUMP_STACK_WORD 0
#define MEMPROF_CONTEXT_STACK(machine) ((machine).arm_sp)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).arm_pc)
#elif defined __riscv
#define MEMPROF_READ_STACK_POINTER "mv %0, sp"
#define MEMPROF_JUMP_STACK_WORD 13
#define MEMPROF_CONTEXT_STACK(machine) ((machine).__gregs[REG_SP])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).__gregs[REG_PC])
#elif defined __powerpc__
#define MEMPROF_READ_STACK_POINTER "mr %0, 1"
#define MEMPROF_JUMP_STACK_WORD 0
#ifdef __powerpc64__
#define MEMPROF_CONTEXT_STACK(machine) ((machine).gp_regs[1])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).gp_regs[32])
#else
#define MEMPROF_CONTEXT_STACK(machine) ((machine).uc_regs->gregs[1])
#define MEMPROF_CONTEXT_ADDRESS(machine) ((machine).uc_regs->gregs[32])
#endif
#else
#define MEMPROF_CONTEXT_STACK(machine) ((void)(machine), 0)
#define MEMPROF_CONTEXT_ADDRESS(machine) ((void)(machine), 0)
#endif

#define MEMPROF_QUICK
#define memprof_arch_count(count) ((void)++(count))

/* The body of a function of two arguments that calls CHOOSER with them, and
   then jumps to its result. GCC makes no such tail call in PowerPC's PIC. */
#if defined __powerpc__ && !defined __powerpc64__
#define MEMPROF_JUMP_TO_RESULT_OF(chooser)                                                         \
    __asm__ volatile("mflr 0; stwu 1,-16(1); stw 0,20(1); stw 3,8(1); stw 4,12(1);"                \
                     "bl " #chooser "@local; mtctr 3;"                                             \
                     "lwz 0,20(1); lwz 3,8(1); lwz 4,12(1); mtlr 0; addi 1,1,16; bctr");           \
    __builtin_unreachable()
#endif

static inline void memprof_arch_relax(void)
{
    __asm__ volatile("" ::: "memory");
}

static inline uintptr_t memprof_arch_ucontext_stack_pointer(const ucontext_t *ucontext)
{
    return (uintptr_t)MEMPROF_CONTEXT_STACK(ucontext->uc_mcontext);
}

#ifdef MEMPROF_JUMP_STACK_WORD
enum { MEMPROF_ARCH_CAN_SAMPLE = 1 };
#else
enum { MEMPROF_ARCH_CAN_SAMPLE = 0 };
#endif

enum { MEMPROF_ARCH_ALWAYS_GIVES_UCONTEXT = 0 };

static inline uintptr_t memprof_arch_ucontext_address(const ucontext_t *ucontext)
{
    return (uintptr_t)MEMPROF_CONTEXT_ADDRESS(ucontext->uc_mcontext);
}

#endif
