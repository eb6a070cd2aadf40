/* SPDX-License-Identifier: 0BSD */
/* The part of the contract in <memprof/abi.h> that is about calls of the kernel and of libc. */
#ifndef MEMPROF_SPECIAL_CALLS_H
#define MEMPROF_SPECIAL_CALLS_H

#include <memprof/abi.h>

/* libc's functions that print a message and may exit. */
#define MEMPROF_EACH_REPORTER(each)                                                                \
    each(err) each(errx) each(verr) each(verrx) each(error) each(error_at_line) each(argp_error)   \
        each(argp_failure) each(argp_state_help)

#ifndef __cplusplus
/* Comes before a call of one. It clears the stack that the callee's frames will take, whose gaps
   would otherwise keep old pointers, and hide leaks. */
void MEMPROF_ABI(clear_stack)(void);

/* Comes before a system call in inline assembly. If it says so, the second function stands in for
   the instruction, and gives the same result. */
long MEMPROF_ABI(sees_system_call)(long number, long first, long second);
long MEMPROF_ABI(system_call)(long number, long a, long b, long c, long d, long e, long f);
#endif

#endif
