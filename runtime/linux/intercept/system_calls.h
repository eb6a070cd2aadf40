/* SPDX-License-Identifier: 0BSD */
#ifndef MEMPROF_INTERCEPT_SYSTEM_CALLS_H
#define MEMPROF_INTERCEPT_SYSTEM_CALLS_H

#include "sys/gate.h"

/* Makes a system call for the program, as libc's syscall does, and keeps the runtime in step. */
long memprof_program_calls(const struct memprof_call *call);

#endif
