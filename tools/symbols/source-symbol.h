/* SPDX-License-Identifier: GPL-3.0-or-later */
/* GCC makes several functions of one in the source. Their symbols say which one that was. */
#ifndef MEMPROF_SYMBOLS_SOURCE_SYMBOL_H
#define MEMPROF_SYMBOLS_SOURCE_SYMBOL_H

#include <stdbool.h>

/* The symbol of the source function behind a clone, a thunk, a coroutine's body or a version for
   some processor; without a version such as "@GLIBC_2.2". Free it with g_free. */
char *source_symbol(const char *symbol);

/* Whether it is a block that a library runs for its function, as OpenMP's does. To enter it is
   not to call the function. */
bool is_outlined_region(const char *symbol);

/* Whether it goes on with a call of its source function, if that is who enters it. */
bool is_part_of_function(const char *symbol);

/* Whether a call from FROM to TO only passes on one call of their source function. */
bool passes_call_on(const char *from, const char *to);

#endif
