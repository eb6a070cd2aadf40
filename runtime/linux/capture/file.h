/* SPDX-License-Identifier: 0BSD */
/* Creates and extends the capture file. No descriptor outlives the lock,
   which every caller holds, so the program can neither see nor close one. */
#ifndef MEMPROF_CAPTURE_FILE_H
#define MEMPROF_CAPTURE_FILE_H

#include "sys/gate.h"

#include <memprof/resident.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts the capture, which appears with its first pages. Name it first: see file_name.h. */
void memprof_file_start(void);
/* A child makes a file of its own. Where it cannot, it is a guest in its parent's. */
void memprof_file_before_fork(void);
void memprof_file_after_fork(void);

/* For 'memprof snapshot' to find. */
void memprof_file_post(struct memprof_notice notice);

/* False on a file system without shared mappings: pages then reach the file by _rewrite. */
bool memprof_file_is_mapped(void);
/* Appends SIZE bytes of whole pages and maps the file in their place. Only the
   first FILLED bytes are read: the rest are zeros. A FRAME, if given, goes just before
   them. Returns their offset in the file, or -1: the pages then stay as they are. */
int64_t memprof_file_append(void *pages, size_t size, size_t filled,
                            const struct memprof_chunk *frame);
/* Appends chunks that will not change. They take no mapping. */
bool memprof_file_write(const struct memprof_chunk *first, const struct memprof_chunk *end);
bool memprof_file_rewrite(const void *bytes, size_t size, int64_t offset);
/* Maps all of the file. Null if that fails, or another process writes there too. */
void *memprof_file_map(size_t *size);

/* Keeps a descriptor from now on, as the name may soon be out of reach. */
void memprof_file_pin(bool is_jail);
/* Readies a pinned file for a seccomp filter. False if it will not be able to grow. */
bool memprof_file_outlasts(const struct memprof_filter *filter);
bool memprof_file_is_guest(void);
/* Gives up every way to the file. */
void memprof_file_leave(void);

#endif
