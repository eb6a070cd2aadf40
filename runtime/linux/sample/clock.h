/* SPDX-License-Identifier: 0BSD */
/* Which clock a timer can run on without cutting a system call short.

   A call that is about to sleep fails with EINTR if a signal is pending. So the
   timer's signal must never be raised while its thread is in the kernel. */
#ifndef MEMPROF_SAMPLE_CLOCK_H
#define MEMPROF_SAMPLE_CLOCK_H

#include <stdbool.h>
#include <time.h>

/* The calling thread's time outside the kernel, which libc has no name for.
   This is the kernel's make_thread_cpuclock(0, CPUCLOCK_VIRT). */
enum { MEMPROF_USER_CLOCK = -3 };

/* CLOCK_THREAD_CPUTIME_ID if it can, or else MEMPROF_USER_CLOCK. False if
   neither will do. Hold the lock. */
bool memprof_find_harmless_clock(clockid_t *clock);

#endif
