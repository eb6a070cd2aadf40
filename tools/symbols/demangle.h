/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Symbol names as people read them. Free each result with g_free. */
#ifndef MEMPROF_SYMBOLS_DEMANGLE_H
#define MEMPROF_SYMBOLS_DEMANGLE_H

char *demangle(const char *symbol);

/* The same, and fscanf for __isoc99_fscanf or printf for __printf_chk, which libc's headers put in.
 */
char *name_as_written(const char *symbol);

/* A demangled name without its parameters and template arguments. */
char *shorten_name(const char *name);

#endif
