/* SPDX-License-Identifier: 0BSD */
/* What the parts of the runtime that take the program's own words share. */
#ifndef MEMPROF_NAMES_H
#define MEMPROF_NAMES_H

#include "state.h"

/* Stores NAME once. Returns 0, and counts the loss, if there is no room. */
unsigned memprof_intern(const char *name);
bool memprof_is_same(const char *one, const char *other);

#endif
