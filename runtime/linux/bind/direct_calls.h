/* SPDX-License-Identifier: 0BSD */
/* A library that was linked with -Bsymbolic or its like calls its own allocator by no symbol, and
   no interceptor sees that. Its blocks then pass for bad frees, and its frees for leaks. */
#ifndef MEMPROF_BIND_DIRECT_CALLS_H
#define MEMPROF_BIND_DIRECT_CALLS_H

#include "record/loaded_object.h"

/* Whether code other than the allocator's calls it so. Ask before its symbols are redefined. */
bool memprof_calls_own_allocator(const struct memprof_object *object);

#endif
