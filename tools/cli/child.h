/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Running a program so that its caller can hardly tell that we stand between them. */
#ifndef MEMPROF_CLI_CHILD_H
#define MEMPROF_CLI_CHILD_H

#include <sys/types.h>

/* Passes signals on until it ends, and gives its wait status. Returns its process id. If it cannot
   be started, says why, gives the status that a shell would, and returns -1. */
pid_t child_run(char **argv, int *status);

/* Returns the exit status, or dies of the same signal. */
int child_imitate_end(int status);

#endif
