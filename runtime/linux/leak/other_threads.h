/* SPDX-License-Identifier: 0BSD */
/* Stops the program's other threads, to read their registers. Hold the lock. */
#ifndef MEMPROF_LEAK_OTHER_THREADS_H
#define MEMPROF_LEAK_OTHER_THREADS_H

#include "thread/stack_records.h"

bool memprof_is_other_running_thread(const struct memprof_stack_record *stack);

/* Lets each realloc that is under way go on until it meets the heap lock. */
void memprof_await_moving_blocks(void);

/* Sets stopped_at in the record of each thread that answers. False if none may be asked. Only for a
   process that ends, or very likely will: the signal may cut a system call short. */
bool memprof_stop_other_threads(void);
/* Lets those go on that were stopped inside the runtime, and may hold its locks. */
void memprof_resume_other_threads(void);
/* Lets the rest go on, when the process has more to do. */
void memprof_release_other_threads(void);
/* Stopped threads may hold libc's locks too, which even the last steps of exit take. */
void memprof_exit_if_threads_are_stopped(int status);

#endif
