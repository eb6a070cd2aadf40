/* SPDX-License-Identifier: 0BSD */
/* The part of a thread's own context that sample/ works on. */
#ifndef MEMPROF_THREAD_SAMPLER_STATE_H
#define MEMPROF_THREAD_SAMPLER_STATE_H

#include "sys/system.h"

#include <memprof/capture.h>

struct memprof_timer {
    pid_t thread;
    int signal; /* 0 while the thread must not be sent one */
    int id;
    atomic_bool is_running;
};

/* In nanoseconds. */
struct memprof_weights {
    uint64_t cpu_clock, user_clock; /* as last read */
    /* Time that is measured, and not yet recorded. */
    uint64_t for_next_sample, in_runtime, not_sampled;
    uint64_t awake; /* the same by the wall clock; under the lock */
    uint64_t total, next_due;
    /* The weights of the thread's first and latest samples, or null. */
    memprof_count *first, *latest;
    uint64_t first_share;
    uint32_t context;
};

struct memprof_sampler {
    _Atomic(struct memprof_context *) running; /* that context, or a fiber's */
    stack_t signal_stack;
    atomic_bool is_active;
    bool is_barred; /* by a seccomp filter */
    struct memprof_timer timer;
    struct memprof_weights weights;
};

/* Large, as a handler of the program's that asks for an alternate stack and has none will run
   there too. */
static inline size_t memprof_signal_stack_size(void)
{
    return memprof_affordable(8 << 20) + memprof_whole_pages(64 << 10);
}

#endif
