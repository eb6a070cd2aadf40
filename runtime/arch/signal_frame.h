/* SPDX-License-Identifier: 0BSD */
/* Where the kernel saves what a signal interrupts, with or without SA_SIGINFO. */
#ifndef MEMPROF_ARCH_SIGNAL_FRAME_H
#define MEMPROF_ARCH_SIGNAL_FRAME_H

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* Ends a handler. On i386 the registers may lie where its last two arguments would, and a tail call
   would write over them. */
#ifdef __i386__
#define MEMPROF_END_OF_HANDLER() __asm__ volatile("")
#else
#define MEMPROF_END_OF_HANDLER() ((void)0)
#endif

/* Takes the stack pointer that a handler began with, and its last two arguments. Only the general
   registers of the result are sure to be there. Null if they are not known. */
static inline const ucontext_t *memprof_saved_context(const char *frame, const void *information,
                                                      const void *ucontext)
{
    (void)information;
    (void)ucontext;
#if defined __aarch64__ || defined __riscv
    return (const void *)(frame + sizeof(siginfo_t));
#elif defined __arm__
    /* Without SA_SIGINFO, the context starts the frame. */
    return information == frame && ucontext == frame + sizeof(siginfo_t) ? ucontext
                                                                         : (const void *)frame;
#elif defined __i386__
    /* The arguments are on the stack. Without SA_SIGINFO, the registers follow the first. */
    return information == frame + 3 * sizeof(long)
               ? ucontext
               : (const void *)(frame + sizeof(long) - offsetof(ucontext_t, uc_mcontext));
#else
#ifdef __mips__
    /* Without SA_SIGINFO, the last argument points to the registers. */
    if (!information)
        ucontext = (const char *)ucontext - offsetof(ucontext_t, uc_mcontext);
#endif
#if defined __powerpc__ && !defined __powerpc64__
    enum { BEFORE_SIGCONTEXT = 64 };
    if (information == frame + BEFORE_SIGCONTEXT)
        return (const void *)((const char *)&((const struct sigcontext *)information)->regs -
                              offsetof(ucontext_t, uc_mcontext.uc_regs));
#endif
    enum { MOST_DISTANCE = 512 };
    return (uintptr_t)ucontext - (uintptr_t)frame < MOST_DISTANCE ? ucontext : NULL;
#endif
}

#endif
