/* SPDX-License-Identifier: 0BSD */
/* Stops the program's other threads, to read their registers. Hold the lock. */
#ifndef MEMPROF_LEAK_OTHER_THREADS_H
#define MEMPROF_LEAK_OTHER_THREADS_H

#include "thread/stack_records.h"

bool memprof_is_other_running_thread(const struct memprof_stack_record *stack);

/* Lets each realloc that is under way go on until it meets the heap lock. */
void memprof_await_moving_blocks(void);

/* Sets stopped_at in the record of each thread that answers. Only for a process that is about to
   end: a thread that this wakes from a system call stays stopped for some seconds. */
void memprof_stop_other_threads(void);
void memprof_resume_other_threads(void);

#endif
