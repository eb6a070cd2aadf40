/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Errors are sentences for the user; no caller tells them apart. */
#ifndef MEMPROF_FAILURE_H
#define MEMPROF_FAILURE_H

#include <glib.h>
#include <stdbool.h>

/* Sets the error and is false: return FAIL(error, "%s is empty", file); */
#define FAIL(error, ...)                                                                           \
    (g_set_error(error, g_quark_from_static_string("memprof"), 0, __VA_ARGS__), false)

/* Starts each note about a binary that is gone, rebuilt or stripped. */
#define NAMES_MISSING "Names are missing: "
#define NEEDS_BINARY                                                                               \
    "this needs the unstripped binary that ran, which was not found; give --elf FILE or "          \
    "--sysroot DIR"

#endif
