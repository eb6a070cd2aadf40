/* SPDX-License-Identifier: 0BSD */
/* What the leak check needs to know of x86-64's registers. */
#ifndef MEMPROF_REGISTERS_H
#define MEMPROF_REGISTERS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = REG_RSP + 1 };

enum { MEMPROF_SYSCALL_LENGTH = 2 };

/* The context is just after a system call. If that failed with EINTR, this has it made again. */
static inline void memprof_arch_restart_call(ucontext_t *ucontext, long number, unsigned long first)
{
    (void)first;
    greg_t *registers = ucontext->uc_mcontext.gregs;
    if (registers[REG_RAX] == -EINTR) {
        registers[REG_RAX] = number;
        registers[REG_RIP] -= MEMPROF_SYSCALL_LENGTH;
    }
}

/* The bytes below the stack pointer that may be in use. libc's system calls use none. */
static inline size_t memprof_arch_red_zone(const ucontext_t *ucontext)
{
    const greg_t *registers = ucontext->uc_mcontext.gregs;
    return (size_t)(registers[REG_RCX] - registers[REG_RIP]) <= MEMPROF_SYSCALL_LENGTH ? 0 : 128;
}

#endif
