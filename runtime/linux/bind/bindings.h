/* SPDX-License-Identifier: 0BSD */
/* Which interceptor stands for which function. The addresses that were looked up before the
   runtime started are rewritten from this list. */
#ifndef MEMPROF_BIND_BINDINGS_H
#define MEMPROF_BIND_BINDINGS_H

#include "record/loaded_object.h"

/* NAME is kept. */
void memprof_binding_add(const char *name, uintptr_t real, uintptr_t interceptor);
/* 0 if there is none. A null NAME stands for any. */
uintptr_t memprof_binding_find(const char *name, uintptr_t real);

/* Rewrites what the loader has looked up by name, and the variables that it has copied. */
void memprof_rebind_references(struct memprof_object *object);
/* Rewrites pointers that have no name, in the object's data. */
void memprof_rebind_data(struct memprof_object *object, bool with_bss);
/* The loader's own pointers to the allocator. Returns the place of the one to malloc, or null. */
uintptr_t *memprof_rebind_loader(struct memprof_object *loader);

#endif
