/* SPDX-License-Identifier: 0BSD */
/* The kernel's struct sigaction, which is not the C library's. */
#ifndef MEMPROF_ARCH_KERNEL_ACTION_H
#define MEMPROF_ARCH_KERNEL_ACTION_H

#include <signal.h>

struct memprof_kernel_action {
#ifdef __mips__
    unsigned flags;
    void (*handler)(int, siginfo_t *, void *);
#else
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
#endif
    unsigned long rest[5]; /* the mask, of up to 128 bits, and the restorer */
};

/* MIPS numbers these two codes the other way round, and QEMU passes its host's on. */
#ifdef __mips__
#define memprof_is_timer_code(code) ((code) == SI_TIMER || (code) == SI_ASYNCIO)
#else
#define memprof_is_timer_code(code) ((code) == SI_TIMER)
#endif

/* One that the kernel does not send, and that programs leave alone. */
#ifdef SIGSTKFLT
enum { MEMPROF_SPARE_SIGNAL = SIGSTKFLT };
#else
enum { MEMPROF_SPARE_SIGNAL = SIGEMT };
#endif

#endif
