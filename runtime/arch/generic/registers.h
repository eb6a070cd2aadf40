/* SPDX-License-Identifier: 0BSD */
/* What the leak check needs to know of other processors' registers. */
#ifndef MEMPROF_REGISTERS_H
#define MEMPROF_REGISTERS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

/* The masks have a bit for each DWARF number: those that calls preserve, and all that can hold a
   pointer. Where they are missing, as C code has no unwind tables, no frames are unwound. */
#if defined __aarch64__
#define MEMPROF_PRESERVED_REGISTERS 0x3ff80000U
#define MEMPROF_GENERAL_REGISTERS 0x3fffffffU
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).regs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32, MEMPROF_RESULT_REGISTER = 0 };
#elif defined __arm__
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine).arm_r0)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 15, MEMPROF_RESULT_REGISTER = 0 };
#elif defined __riscv
#define MEMPROF_PRESERVED_REGISTERS 0x0ffc0300U
#define MEMPROF_GENERAL_REGISTERS 0xffffffe0U
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).__gregs)
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32, MEMPROF_RESULT_REGISTER = REG_A0 };
#elif defined __powerpc__
#define MEMPROF_PRESERVED_REGISTERS 0xffffc000U
#define MEMPROF_GENERAL_REGISTERS 0xffffdff8U
#ifdef __powerpc64__
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).gp_regs)
#else
#define MEMPROF_CONTEXT_REGISTERS(machine) ((machine).uc_regs->gregs)
#endif
enum { MEMPROF_CONTEXT_REGISTER_COUNT = 32, MEMPROF_RESULT_REGISTER = 3 };
#else
#define MEMPROF_CONTEXT_REGISTERS(machine) (&(machine))
enum {
    MEMPROF_CONTEXT_REGISTER_COUNT = sizeof(mcontext_t) / sizeof(long),
    MEMPROF_RESULT_REGISTER = 0
};
#endif

/* A signal has cut short a system call that is not restarted. */
static inline bool memprof_arch_was_woken(const ucontext_t *ucontext)
{
    const char *registers = (const char *)MEMPROF_CONTEXT_REGISTERS(ucontext->uc_mcontext);
    long result;
    __builtin_memcpy(&result, registers + MEMPROF_RESULT_REGISTER * sizeof result, sizeof result);
#ifdef __powerpc__
    result = result > 0 ? -result : result;
#endif
    return result == -EINTR;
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
