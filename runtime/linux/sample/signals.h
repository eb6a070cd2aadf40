/* SPDX-License-Identifier: 0BSD */
/* A signal that the program cannot see. No public one would do: a program may handle, block or
   wait for any of those.

   libc keeps two signals for itself, and lets no program do any of that. Its own handlers ignore
   any that a timer sends, and ours passes the rest on to them. The second is taken on a hidden
   alternate stack, so that it needs no room on a thread's or a fiber's. A thread that has an
   alternate stack of the program's gets the first, on its ordinary stack: the program's may be too
   small, or long since freed.

   glibc installs its handler for the second signal when it starts its first thread, which it may do
   unasked, for aio_read say. Until then the first signal stands in for it, on the hidden stack. */
#ifndef MEMPROF_SAMPLE_SIGNALS_H
#define MEMPROF_SAMPLE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* The signal for the calling thread's timer, or 0 if there is none. *STACK is
   kept for the next thread to use. Hold the lock. */
int memprof_signal_for_thread(stack_t *stack);
/* False once the thread should ask for another. */
bool memprof_signal_suits(int number);
bool memprof_signal_has_hidden_stack(int number);
bool memprof_is_hidden_stack(const stack_t *stack);

bool memprof_is_sampling_signal(long number);
bool memprof_signal_is_pending(int number);
/* NUMBER 0 asks about either. */
bool memprof_signal_is_blocked(int number);
/* Changes whether a handler's MASK has the signal that may come on the ordinary stack. */
void memprof_signals_set_ordinary(sigset_t *mask, bool is_member);
bool memprof_signals_are_in(const sigset_t *mask);

/* If the signal has the handler OLD, gives it HANDLER, on the hidden stack. Null stands for the
   default action. The first call needs the lock. */
typedef void memprof_own_handler(int number, siginfo_t *information, void *ucontext);
void memprof_signal_replace(int number, memprof_own_handler *old, memprof_own_handler *handler);

/* Gives the second signal our handler, even if nothing is sampled. Hold the lock. */
bool memprof_signals_claim_second(void);
/* Puts our handler back in front of one that has replaced it. Hold the lock. */
void memprof_signals_reclaim(void);
/* glibc's handler for cancellation must not find itself on the hidden stack. */
void memprof_signals_before_cancel(void);
/* Runs after each sample, and may change where the program goes on. */
extern void (*memprof_after_sample)(ucontext_t *ucontext);
/* Waits for the signals that were raised before their timers stopped. */
void memprof_signals_drain(void);

#endif
