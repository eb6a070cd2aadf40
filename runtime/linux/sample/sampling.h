/* SPDX-License-Identifier: 0BSD */
/* Samples each thread on a timer of its own CPU time. */
#ifndef MEMPROF_SAMPLE_SAMPLING_H
#define MEMPROF_SAMPLE_SAMPLING_H

#include "sample/timers.h"
#include "sample/weights.h"

#include <ucontext.h>

/* Takes MEMPROF_SAMPLE and MEMPROF_SAMPLE_RATE. Hold the lock. */
void memprof_sampling_choose(const char *name, const char *rate);

/* A function that counts its calls is running: this thread is sampled from now
   on, as is every thread that comes later. So mode=heap pays nothing. */
void memprof_sampling_start(void);
void memprof_sampling_thread_begins(void);
/* memprof_thread_function has returned. Destructors are still to run. */
void memprof_sampling_thread_returns(void);
void memprof_sampling_thread_ends(void);
/* Brackets libc's own part of a fork, whose time the parent then records. Hold the lock. */
void memprof_sampling_set_forking(bool forks);
void memprof_sampling_record_fork(void);
/* In the child. Hold the lock. */
void memprof_sampling_after_fork(void);
/* Records all the time so far, as before exec. */
void memprof_sampling_flush(void);
void memprof_sampling_finish(void);

/* Around a change of the thread's alternate stack. */
void memprof_sampling_suspend(void);
void memprof_sampling_resume(void);
/* Around a change to the action of one of the sampling signals. Hold the lock. */
void memprof_sampling_suspend_all(void);
void memprof_sampling_resume_all(void);
/* libc has started a thread, or cancelled one. */
void memprof_sampling_threads_changed(void);
/* The thread has changed its signal mask without libc. */
void memprof_sampling_mask_changed(void);
/* A handler of the program's, which may have kept a sample waiting, is about to return. */
void memprof_sampling_handler_returns(uintptr_t handler);
void memprof_sampling_io_uring_seen(void);
/* The calling thread must get no more signals. */
void memprof_sampling_bar_thread(void);
/* FILTER is about to be installed. */
void memprof_sampling_confine(const struct memprof_filter *filter);

/* For the signal handler. */
void memprof_sampling_tick(const siginfo_t *information, const ucontext_t *ucontext);

/* Called after a sample, under the lock, where there is stack to spare and the heap is at rest. */
extern void (*memprof_sample_observer)(void) MEMPROF_HIDDEN;

#endif
