/* SPDX-License-Identifier: 0BSD */
/* A signal that the program cannot see.

   glibc keeps two signals for itself, and lets no program handle, block or wait
   for them. Its own handlers ignore any that a timer sends, and ours passes the
   rest on to them. One is taken on a hidden alternate stack, so that it needs no
   room on a thread's or a fiber's. A thread that has an alternate stack of the
   program's gets the other, on its ordinary stack: the program's may be too
   small, or long since freed. */
#ifndef MEMPROF_SAMPLE_SIGNALS_H
#define MEMPROF_SAMPLE_SIGNALS_H

#include <signal.h>

/* The signal for the calling thread's timer, or 0 if there is none. *STACK is
   kept for the next thread to use. Hold the lock. */
int memprof_signal_for_thread(stack_t *stack);

/* Large, as a handler of the program's that asks for an alternate stack and has none will run
   there too. */
size_t memprof_signal_stack_size(void);

/* glibc installs its handlers at the first pthread_create and pthread_cancel.
   This puts ours back in front. */
void memprof_signals_reclaim(void);

#endif
