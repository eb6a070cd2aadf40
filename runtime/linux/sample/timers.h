/* SPDX-License-Identifier: 0BSD */
/* Each sampled thread's timer. All of this is for the holder of the lock. */
#ifndef MEMPROF_SAMPLE_TIMERS_H
#define MEMPROF_SAMPLE_TIMERS_H

#include "sample/clock.h"
#include "thread/sampler_state.h"

/* What all timers run on, and how often they expire, in nanoseconds. */
extern _Atomic(enum memprof_cpu_clock) memprof_timers_clock MEMPROF_HIDDEN;
extern long memprof_timers_period MEMPROF_HIDDEN;

/* Any thread may call these. They fail where a seccomp filter forbids what a timer needs. */
bool memprof_timer_start(struct memprof_timer *timer);
bool memprof_timer_stop(struct memprof_timer *timer);

#endif
