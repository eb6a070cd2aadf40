/* SPDX-License-Identifier: 0BSD */
/* The run as a whole: its start and its end. */
#ifndef MEMPROF_PROCESS_PROCESS_H
#define MEMPROF_PROCESS_PROCESS_H

#include <memprof/capture.h>
#include <stdbool.h>

/* Starts the runtime unless that is done. False if it cannot run. ENVIRONMENT
   may be null for the program's. Hold the lock. */
bool memprof_process_start(char **environment);

/* Starts the clock, and notes in the header which process this is. */
void memprof_process_identify(void);

/* Takes every lock, but for the heap lock in a signal handler that has interrupted an update.
   Give the result, which says whether it got that one, to _release. */
bool memprof_process_hold(void);
void memprof_process_release(bool has_heap_lock);

/* Call it before the program's on_exit, whose handler may run after every destructor. */
void memprof_process_await_exit(void);
/* Has quick_exit end the capture, after the handlers that the program will register. */
void memprof_process_await_quick_exit(void);
/* Says that the process is about to end without exit's clean-up. */
void memprof_process_exiting(void);
/* Says that it ends in this state if the next call succeeds; or that the call failed. */
void memprof_process_may_end(enum memprof_run_state state);
void memprof_process_goes_on(void);

enum memprof_confinement { MEMPROF_NEW_ROOT, MEMPROF_NEW_USER };
/* Says that the capture may soon be out of reach by its name. */
void memprof_process_confining(enum memprof_confinement confinement);

/* Probed code has begun to run. */
void memprof_process_has_probes(void);

#endif
