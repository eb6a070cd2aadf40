/* SPDX-License-Identifier: 0BSD */
/* Stacks are not in the capture, so it is told where each context was when the process ends. */
#ifndef MEMPROF_RECORD_LAST_PATHS_H
#define MEMPROF_RECORD_LAST_PATHS_H

/* Hold the lock. */
void memprof_save_last_paths(void);

#endif
