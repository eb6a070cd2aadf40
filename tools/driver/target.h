/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a compiler's plan says of the machine that its programs are for. */
#ifndef MEMPROF_DRIVER_TARGET_H
#define MEMPROF_DRIVER_TARGET_H

#include "driver/compiler.h"

bool target_is_bare_metal(const struct compiler_plan *plan);

/* The rest need the plan of a link. The caller frees the strings. */

/* The compiler's triple, or the one for musl where musl-gcc drives a compiler for glibc. */
char *target_triple(const struct compiler_plan *plan);
bool target_has_sysroot(const struct compiler_plan *plan, const char *directory);
/* The directory of the C library's start-up files, or null. */
char *target_libc_directory(const struct compiler_plan *plan);

bool target_has_host_processor(const struct compiler_plan *plan);
/* Whether the program is for another system, where no path of this one means anything. */
bool target_is_cross(const struct compiler_plan *plan);

/* The options that code must share with the command to run beside it, with absolute paths. */
GStrv target_options(const struct compiler_plan *plan);

#endif
