/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The user's cache of what was built on first use. An entry is a directory that appears whole, by a
   rename, and never changes, so reading needs no lock. */
#ifndef MEMPROF_DRIVER_CACHE_H
#define MEMPROF_DRIVER_CACHE_H

#include <glib.h>
#include <stdbool.h>

/* The entry's directory, or null. */
char *cache_find(const char *name);

struct cache_job {
    char *name;
    const char *description; /* such as "the plugin" */
    GStrv command;           /* fills its working directory */
};

/* Runs those of JOBS whose entry no other process makes first, and says so in one line.
   PURPOSE completes "building the plugin for". */
bool cache_build(const GArray *jobs, const char *purpose, GError **error);

/* Removes a directory with all that is in it. Links are not followed. */
void remove_tree(const char *path);

#endif
