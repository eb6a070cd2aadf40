/* SPDX-License-Identifier: 0BSD */
/* What the kernel tells of another thread that is asleep. */
#ifndef MEMPROF_SYS_SLEEPERS_H
#define MEMPROF_SYS_SLEEPERS_H

#include <stdbool.h>
#include <stdint.h>

struct memprof_sleeper {
    long call; /* -1 outside a system call */
    uintptr_t first_argument, stack_pointer, address;
};

/* False if the thread is running, or there is no telling. */
bool memprof_find_sleeper(int thread, struct memprof_sleeper *sleeper);

#endif
