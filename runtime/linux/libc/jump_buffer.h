/* SPDX-License-Identifier: 0BSD */
#ifndef MEMPROF_LIBC_JUMP_BUFFER_H
#define MEMPROF_LIBC_JUMP_BUFFER_H

#include <setjmp.h>
#include <stdint.h>

/* Where a jump to TARGET leaves the stack pointer, or 0 if libc hides that too well. */
uintptr_t memprof_jump_stack_pointer(const void *target);

#endif
