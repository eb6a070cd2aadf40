/* SPDX-License-Identifier: 0BSD */
/* What the leak check needs to know of x86-64's registers. */
#ifndef MEMPROF_REGISTERS_H
#define MEMPROF_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

/* A bit for the DWARF number of each register that calls preserve. */
#define MEMPROF_PRESERVED_REGISTERS 0xf048U

#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = REG_RSP + 1 };

/* The bytes below the stack pointer that may be in use. libc's system calls use none. */
static inline size_t memprof_arch_red_zone(const ucontext_t *ucontext)
{
    enum { SYSCALL_LENGTH = 2 };
    const greg_t *registers = ucontext->uc_mcontext.gregs;
    return (size_t)(registers[REG_RCX] - registers[REG_RIP]) <= SYSCALL_LENGTH ? 0 : 128;
}

#endif
