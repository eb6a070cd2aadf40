/* SPDX-License-Identifier: 0BSD */
/* Roots are the registers, and all the memory that the program may have written, except the
   allocator's, the runtime's and the dead parts of stacks. */
#ifndef MEMPROF_LEAK_ROOTS_H
#define MEMPROF_LEAK_ROOTS_H

#include "leak/exit_frames.h"

/* Between memprof_mark_start and _end. False if some roots are not known. The caller resumes the
   other threads. */
bool memprof_mark_from_roots(const struct memprof_exit_frames *own, bool is_final);

#endif
