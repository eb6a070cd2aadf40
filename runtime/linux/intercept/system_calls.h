/* SPDX-License-Identifier: 0BSD */
#ifndef MEMPROF_INTERCEPT_SYSTEM_CALLS_H
#define MEMPROF_INTERCEPT_SYSTEM_CALLS_H

#include "sys/calls.h"

/* Makes a system call for the program, as libc's syscall does, and keeps the runtime in step. */
long memprof_program_calls(const struct memprof_call *call);

/* Whether the call may install a seccomp filter. */
static inline bool memprof_is_confinement(long number, long first)
{
    return number == SYS_seccomp || (number == SYS_prctl && (int)first == PR_SET_SECCOMP);
}

#endif
