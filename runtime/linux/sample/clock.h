/* SPDX-License-Identifier: 0BSD */
/* Which clock a timer can run on without cutting a system call short.

   A call that is about to sleep fails with EINTR if a signal is pending. So the
   timer's signal must never be raised while its thread is in the kernel. */
#ifndef MEMPROF_SAMPLE_CLOCK_H
#define MEMPROF_SAMPLE_CLOCK_H

#include <stdbool.h>
#include <sys/types.h>

/* The kernel's CPUCLOCK_VIRT and CPUCLOCK_SCHED. libc has no name for the first. */
enum memprof_cpu_clock { MEMPROF_USER_TIME = 1, MEMPROF_CPU_TIME = 2 };

static inline clockid_t memprof_process_clock(enum memprof_cpu_clock clock)
{
    return -8 + (int)clock;
}

/* THREAD 0 is the calling one. */
static inline clockid_t memprof_thread_clock(pid_t thread, enum memprof_cpu_clock clock)
{
    return ~thread * 8 + 4 + (int)clock;
}

/* Hold the lock for these two. */
bool memprof_cpu_time_is_harmless(void);
bool memprof_user_time_is_harmless(void);

/* io_uring makes CPU time harmful on any kernel: it runs the work that is meant for the way back to
   the program, timers included, in the middle of a call. */
bool memprof_has_liburing(void);
bool memprof_thread_has_io_uring(void);

/* The nanoseconds between the kernel's looks at a timer. */
long memprof_kernel_tick(void);

#endif
