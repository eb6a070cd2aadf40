/* SPDX-License-Identifier: 0BSD */
#include "sys/sleepers.h"

#include "sys/system.h"

#include <stdlib.h>

/* The kernel's line has the call's number and arguments, the stack pointer and the address. */
bool memprof_find_sleeper(int thread, struct memprof_sleeper *sleeper)
{
    char path[sizeof "/proc/self/task/-2147483648/syscall"], line[256], *rest;
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
    memprof_read_file(path, line, sizeof line);
    *sleeper = (struct memprof_sleeper){.call = strtol(line, &rest, 10)};
    for (int i = 0; rest != line && *rest == ' '; i++) {
        sleeper->stack_pointer = sleeper->address;
        sleeper->address = (uintptr_t)strtoull(rest + 1, &rest, 16);
        if (i == 0)
            sleeper->first_argument = sleeper->address;
    }
    return sleeper->address != 0;
}
