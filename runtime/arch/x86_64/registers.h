/* SPDX-License-Identifier: 0BSD */
/* What the leak check needs to know of x86-64's registers. */
#ifndef MEMPROF_REGISTERS_H
#define MEMPROF_REGISTERS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

/* A bit for each DWARF number: those that calls preserve, and all that can hold a pointer. */
#define MEMPROF_PRESERVED_REGISTERS 0xf048U
#define MEMPROF_GENERAL_REGISTERS 0xff7fU

#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = REG_RSP + 1 };

/* A signal has cut short a system call that is not restarted. */
static inline bool memprof_arch_was_woken(const ucontext_t *ucontext)
{
    const greg_t *registers = ucontext->uc_mcontext.gregs;
    return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

/* The bytes below the stack pointer that may be in use. libc's system calls use none. */
static inline size_t memprof_arch_red_zone(const ucontext_t *ucontext)
{
    enum { SYSCALL_LENGTH = 2 };
    const greg_t *registers = ucontext->uc_mcontext.gregs;
    return (size_t)(registers[REG_RCX] - registers[REG_RIP]) <= SYSCALL_LENGTH ? 0 : 128;
}

#endif
