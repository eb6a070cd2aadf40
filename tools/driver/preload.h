/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Gives the runtime to programs that were not built with it, through LD_PRELOAD. */
#ifndef MEMPROF_DRIVER_PRELOAD_H
#define MEMPROF_DRIVER_PRELOAD_H

#include <glib.h>
#include <stdbool.h>

/* Whether the command's program, or one that its arguments name, has the runtime already;
   or is a script, shell or build tool, where OUTPUT is the capture of a program with probes. */
bool preload_is_needless(char **command, const char *output);

/* Sets the environment for the program NAME and its descendants. Returns why it cannot be
   recorded, and what to do, or null. Free that with g_free. */
char *preload_runtime(const char *name);

/* If any of these captures has probes, the others are those of the shell or the like that started
   it. They are deleted, and give up their names. Returns whether none has probes; then each
   process's last program gets its first name. FILES are sorted. */
bool preload_drop_launchers(GPtrArray *files, const char *output);

#endif
