/* SPDX-License-Identifier: 0BSD */
/* The RAM of a firmware that has a transport and tasks, whose stacks leave it less to spare.
   multilib.mk says how the link chooses. */
#include "arch/task-ram.h"

#define MEMPROF_ENABLE
#define MEMPROF_RAM (MEMPROF_TASK_RAM_WORDS * __SIZEOF_POINTER__)
#include <memprof/storage.h>
