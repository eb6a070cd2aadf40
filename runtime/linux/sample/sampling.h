/* SPDX-License-Identifier: 0BSD */
/* Samples each thread on a timer of its own CPU time. */
#ifndef MEMPROF_SAMPLE_SAMPLING_H
#define MEMPROF_SAMPLE_SAMPLING_H

#include "sys/system.h"

#include <memprof/capture.h>
#include <signal.h>
#include <ucontext.h>

/* Part of a thread's own context. Times are in nanoseconds. */
struct memprof_sampler {
    struct memprof_context *volatile running; /* that context, or a fiber's */
    stack_t signal_stack;
    atomic_bool is_active;
    bool has_timer;
    int timer;
    /* Under the lock. */
    uint64_t clock;        /* the thread's CPU time, as far as it is accounted for */
    uint64_t next_due;     /* on that clock */
    uint64_t awake;        /* wall-clock time that the next sample stands for */
    memprof_count *latest; /* the weight of its latest sample, or null */
};

/* Takes MEMPROF_SAMPLE and MEMPROF_SAMPLE_RATE. Hold the lock. */
void memprof_sampling_choose(const char *name, const char *rate);

/* A function that counts its calls is running: this thread is sampled from now
   on, as is every thread that comes later. So mode=heap pays nothing. */
void memprof_sampling_start(void);
void memprof_sampling_thread_begins(void);
void memprof_sampling_thread_ends(void);
/* In the child. Hold the lock. */
void memprof_sampling_after_fork(void);
void memprof_sampling_finish(void);

/* Around a change of the thread's alternate stack. False if it had no timer. */
bool memprof_sampling_suspend(void);
void memprof_sampling_resume(void);

/* For the signal handler. */
void memprof_sampling_tick(const ucontext_t *ucontext);

#endif
