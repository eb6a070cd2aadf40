/* SPDX-License-Identifier: 0BSD */
/* A library that was linked with -Bsymbolic or its like calls its own allocator by no symbol. So
   those calls are changed in its code, as a debugger would: no page is made writable. */
#ifndef MEMPROF_BIND_DIRECT_CALLS_H
#define MEMPROF_BIND_DIRECT_CALLS_H

#include "record/loaded_object.h"

/* Before the object's symbols are redefined. */
void memprof_list_own_allocators(const struct memprof_object *object);
/* Afterwards, leads the calls to where the symbols now point. False if one is left. */
bool memprof_redirect_direct_calls(struct memprof_object *object);
/* Whether the object calls this allocator of its own in a way that cannot be changed, as on MIPS.
   Its symbol must then stay too, so that pointers compare as they did. */
bool memprof_is_bound_for_good(const struct memprof_object *object, uintptr_t function);

#endif
