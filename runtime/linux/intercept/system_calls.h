/* SPDX-License-Identifier: 0BSD */
/* A program may make a system call through syscall, or by an instruction of its own, that it would
   otherwise make through an intercepted function. These are each interceptor's part in that. */
#ifndef MEMPROF_INTERCEPT_SYSTEM_CALLS_H
#define MEMPROF_INTERCEPT_SYSTEM_CALLS_H

#include "intercept/interceptor.h"

/* Programs pass bad addresses to learn what the kernel supports. */
static inline bool memprof_may_read(const void *start, size_t size)
{
    return start && memprof_access(start, size) != MEMPROF_FAULTS;
}

/* True if the call is an exec that may succeed. Call memprof_process_goes_on should it return. */
bool memprof_note_exec(const struct memprof_call *call);

bool memprof_copies_process(long number, long first, long second);
/* Such a call, made for the program. */
long memprof_copy_process(const struct memprof_call *call);

/* In case the call changes the root or the user, or bars the processor's counter. */
void memprof_note_confinement(const struct memprof_call *call);

static inline bool memprof_may_install_filter(long number, long first)
{
    return number == SYS_seccomp || (number == SYS_prctl && (int)first == PR_SET_SECCOMP);
}

/* Such a call, made for the program. */
long memprof_install_filter(const struct memprof_call *call);

#endif
