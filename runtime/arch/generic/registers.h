/* SPDX-License-Identifier: 0BSD */
/* What the leak check needs to know of other processors' registers. */
#ifndef MEMPROF_REGISTERS_H
#define MEMPROF_REGISTERS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

#if defined __aarch64__
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).regs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 };
#elif defined __arm__
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine).arm_r0)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 15 };
#elif defined __riscv
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).__gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 };
#elif defined __i386__
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine).gregs[REG_EDI])
enum { MEMPROF_CONTEXT_REGISTER_COUNT = REG_EAX - REG_EDI + 1 };
#elif defined __mips__
/* Each has 64 bits there, whatever the size of a word. */
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 * sizeof(greg_t) / sizeof(long) };
#elif defined __powerpc__
#ifdef __powerpc64__
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gp_regs)
#else
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).uc_regs->gregs)
#endif
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32 };
#else
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine))
enum { MEMPROF_CONTEXT_REGISTER_COUNT = sizeof(mcontext_t) / sizeof(long) };
#endif

/* The context is just after a system call. If that failed with EINTR, this has it made again. */
static inline void memprof_arch_restart_call(ucontext_t *ucontext, long number, unsigned long first)
{
    __auto_type machine = &ucontext->uc_mcontext;
#if defined __aarch64__
    if ((long)machine->regs[0] == -EINTR) {
        machine->regs[0] = first;
        machine->pc -= 4;
    }
#elif defined __arm__
    enum { THUMB = 0x20 };
    if ((long)machine->arm_r0 == -EINTR) {
        machine->arm_r0 = first;
        machine->arm_pc -= machine->arm_cpsr & THUMB ? 2 : 4;
    }
#elif defined __i386__
    if (machine->gregs[REG_EAX] == -EINTR) {
        machine->gregs[REG_EAX] = number;
        machine->gregs[REG_EIP] -= 2;
    }
#elif defined __riscv
    if ((long)machine->__gregs[REG_A0] == -EINTR) {
        machine->__gregs[REG_A0] = first;
        machine->__gregs[REG_PC] -= 4;
    }
#endif
    (void)machine;
    (void)number;
    (void)first;
}

/* The bytes below the stack pointer that may be in use. */
static inline size_t memprof_arch_red_zone(const ucontext_t *ucontext)
{
    (void)ucontext;
#ifdef __powerpc64__
    return 288;
#else
    return 0;
#endif
}

#endif
