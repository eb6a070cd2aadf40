/* SPDX-License-Identifier: 0BSD */
/* Calls that change what the process is or what it can reach. */
#ifndef MEMPROF_INTERCEPT_EXEC_H
#define MEMPROF_INTERCEPT_EXEC_H

#include <stdbool.h>

/* Before one that is made through syscall. If true, it is an exec: call
   memprof_process_goes_on should it return. */
bool memprof_note_system_call(long number, const long *words);

#endif
