/* SPDX-License-Identifier: 0BSD */
/* Interceptors for allocators that are only known at run time. */
#ifndef MEMPROF_BIND_THUNKS_H
#define MEMPROF_BIND_THUNKS_H

#include <memprof/allocators.h>

/* The address of a function that stands for ALLOCATOR, or 0 if there are no more. One real
   function keeps one thunk. One caller at a time. */
uintptr_t memprof_thunk_for(struct memprof_allocator allocator);

#endif
