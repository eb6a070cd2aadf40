/* SPDX-License-Identifier: 0BSD */
/* Timed calls. Each context writes to a block of its own. */
#ifndef MEMPROF_TRACE_TRACE_H
#define MEMPROF_TRACE_TRACE_H

#include <stdint.h>

/* Hold the lock. */
void memprof_trace_after_fork(void);

/* The thread's context stops running, and runs again; or recording does. */
void memprof_trace_suspend(void);
void memprof_trace_resume(void);
/* The thread or the program ends, and with it every open call. */
void memprof_trace_end(void);
/* The same before seccomp's strict mode, in which reading the processor's counter is a fault. */
void memprof_trace_lose_clock(void);
/* A jump to STACK_POINTER may leave a probe halfway. */
void memprof_trace_unwind(uintptr_t stack_pointer);

#endif
