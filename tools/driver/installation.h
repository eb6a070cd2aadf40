/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where the installed parts are. All is found from the running program, so a prefix can move.
   The caller frees the strings. */
#ifndef MEMPROF_DRIVER_INSTALLATION_H
#define MEMPROF_DRIVER_INSTALLATION_H

#include <stdbool.h>

char *installation_libdir(void);

/* Holds memprof's headers and nothing of the host's. */
char *installation_include_directory(void);

/* Null if that part is not installed. */
char *installation_plugin(const char *triple, const char *version);
char *installation_runtime_directory(const char *triple, bool bare_metal);

/* What the plugin and the runtime are built from on first use. */
char *installation_source_directory(void);

#endif
