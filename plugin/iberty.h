/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The C files use the compiler's own copy of libiberty. */
#ifndef MEMPROF_PLUGIN_IBERTY_H
#define MEMPROF_PLUGIN_IBERTY_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <hashtab.h>
#include <libiberty.h>
#include <md5.h>

/* From demangle.h, which GCC does not install. */
enum { DMGL_PARAMS = 1, DMGL_ANSI = 2, DMGL_RET_DROP = 64 };
char *cplus_demangle_v3(const char *mangled, int options);

#endif
