/* SPDX-License-Identifier: 0BSD */
/* Creates and extends the capture file. No descriptor outlives the lock,
   which every caller holds, so the program can neither see nor close one. */
#ifndef MEMPROF_CAPTURE_FILE_H
#define MEMPROF_CAPTURE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* GIVEN is MEMPROF_OUTPUT, or null. Returns the setting that descendants
   should get in its place, or null if they can keep it. */
char *memprof_file_choose(const char *given);
/* Starts a new capture, which appears with its first pages. With MAY_REPLACE
   it takes the place of a file of its name that no run is using. */
void memprof_file_create(bool may_replace);

/* Appends SIZE bytes of whole pages and maps the file in their place. Only the
   first FILLED bytes are read: the rest are zeros. A FRAME goes just before
   them. If this fails, the pages stay as they are. */
bool memprof_file_append(void *pages, size_t size, size_t filled, const void *frame,
                         size_t frame_size);
/* Maps all of the file, or returns null. */
void *memprof_file_map(size_t *size);

/* Keeps a descriptor from now on, as the name may soon be out of reach. */
void memprof_file_pin(void);
void memprof_file_close(void);

#endif
