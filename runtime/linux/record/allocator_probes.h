/* SPDX-License-Identifier: 0BSD */
/* The probes in allocators that the program defines: its own malloc or new,
   and declared pools. */
#ifndef MEMPROF_RECORD_ALLOCATOR_PROBES_H
#define MEMPROF_RECORD_ALLOCATOR_PROBES_H

#include "thread/context.h"

/* Ends the calls that a jump to STACK_POINTER leaves. */
void memprof_allocator_calls_unwind(struct memprof_context *context, uintptr_t stack_pointer);

#endif
