/* SPDX-License-Identifier: 0BSD */
/* The thread behind MEMPROF_SAMPLE=wall. A signal would wake a sleeping thread,
   so this samples those from outside. What a thread spends awake is left for its
   own next sample. */
#ifndef MEMPROF_SAMPLE_SAMPLER_THREAD_H
#define MEMPROF_SAMPLE_SAMPLER_THREAD_H

#include "sys/gate.h"

/* The sampler thread runs while any sampled thread does. Hold the lock. */
void memprof_sampler_thread_retain(long period);
/* Without the lock. */
void memprof_sampler_thread_release(void);
/* Ends it if FILTER would forbid its work. Without the lock. */
void memprof_sampler_thread_confine(const struct memprof_filter *filter);
/* It takes no more samples, or was left behind by fork. Hold the lock. */
void memprof_sampler_thread_stop(void);

#endif
