/* SPDX-License-Identifier: 0BSD */
/* memprof-program.o defines the thread's state in a dynamic executable, for the whole process. The
   linker then knows where that is, and turns a load in every probe into a constant. */
#include "arch.h"
#include "thread/thread_state.h"

/* Weak, so that a link may name the object twice. */
MEMPROF_EXPORT __attribute__((weak)) __thread struct memprof_thread
    MEMPROF_ABI(thread) = MEMPROF_NEW_THREAD_STATE;

/* bind/thread_storage.c leads the libraries to it. */
#ifdef MEMPROF_ARCH_RELAXES_ONLY_HIDDEN_TLS
__asm__(".hidden " MEMPROF_ABI_NAME(thread));
#endif
