/* SPDX-License-Identifier: 0BSD */
/* A child starts a capture of its own, with nothing counted. It takes over only what describes
   the running program, so a fork costs the same whatever the parent has recorded. */
#ifndef MEMPROF_PROCESS_FORK_H
#define MEMPROF_PROCESS_FORK_H

#include <stdbool.h>

/* Every lock is held between these two. */
void memprof_fork_begin(void);
void memprof_fork_end(bool in_child);

#endif
