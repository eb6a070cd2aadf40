/* SPDX-License-Identifier: 0BSD */
/* Finds the capture file a name that no other run is using. Hold the lock. */
#ifndef MEMPROF_CAPTURE_FILE_NAME_H
#define MEMPROF_CAPTURE_FILE_NAME_H

#include "sys/descriptors.h"
#include "sys/system.h"

/* GIVEN is MEMPROF_OUTPUT, or null. Returns the setting that descendants should get in its place,
   or null if they can keep it. That holds *RUN_START, which an inherited one replaces. */
char *memprof_capture_name_choose(const char *given, uint64_t *run_start);
/* The capture takes the place of a file of its name that no run is using: of any, or only of
   the one with this memprof_file_version. */
void memprof_capture_name_may_replace(bool any, uint64_t version);
/* Works the wanted name out again, for a child, which replaces nothing. */
void memprof_capture_name_renew(void);
const char *memprof_capture_name_wanted(void);

/* Creates a file under a free name like the wanted one. Returns its descriptor, or -1. */
int memprof_capture_name_create(void);
/* Gives that file the wanted name, if it can. The caller has locked the file. */
void memprof_capture_name_claim(void);
/* The name that it has, as far as is known. */
const char *memprof_capture_name(void);
void memprof_capture_name_changed(const char *name);

/* No code of the process has probes, so far. Set it before the capture starts. */
extern atomic_bool memprof_is_preloaded MEMPROF_HIDDEN;
/* This is a run in which a preloaded process gives the name up to one with probes. */
void memprof_capture_name_has_launchers(void);

#endif
