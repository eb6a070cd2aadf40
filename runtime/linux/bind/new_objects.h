/* SPDX-License-Identifier: 0BSD */
/* Meets the libraries that dlopen and dlmopen load, before anything is bound to them. */
#ifndef MEMPROF_BIND_NEW_OBJECTS_H
#define MEMPROF_BIND_NEW_OBJECTS_H

#include "record/loaded_object.h"

/* MALLOC is where the loader keeps its pointer to malloc. VISIT is called by one thread at a time,
   and may get an object again. */
void memprof_watch_new_objects(struct memprof_object *loader, uintptr_t *malloc,
                               memprof_object_visitor *visit);

#endif
