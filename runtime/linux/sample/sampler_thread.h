/* SPDX-License-Identifier: 0BSD */
/* The thread behind MEMPROF_SAMPLE=wall. A signal would wake a sleeping thread,
   so this samples those from outside. What a thread spends awake is left for its
   own next sample. */
#ifndef MEMPROF_SAMPLE_SAMPLER_THREAD_H
#define MEMPROF_SAMPLE_SAMPLER_THREAD_H

/* The sampler thread runs while any sampled thread does. Hold the lock. */
void memprof_sampler_thread_retain(long period);
/* Without the lock. */
void memprof_sampler_thread_release(void);
/* It takes no more samples, or was left behind by fork. Hold the lock. */
void memprof_sampler_thread_stop(void);

#endif
