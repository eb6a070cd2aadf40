/* SPDX-License-Identifier: 0BSD */
/* The run as a whole: its start, its end, and fork. */
#ifndef MEMPROF_PROCESS_PROCESS_H
#define MEMPROF_PROCESS_PROCESS_H

#include <stdbool.h>

/* Starts the runtime unless that is done. False if it cannot run. ENVIRONMENT
   may be null for the program's. Hold the lock. */
bool memprof_process_start(char **environment);

/* Every lock is held between these two. */
void memprof_process_before_fork(void);
void memprof_process_after_fork(bool in_child);

/* Says that the image is about to be replaced, or that it was not after all. */
void memprof_process_replacing(bool replacing);
/* Says that the process is about to give up rights or its root directory. */
void memprof_process_confining(void);

#endif
