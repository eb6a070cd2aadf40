/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Putting arbitrary bytes through all that reads a capture. */
#ifndef MEMPROF_TESTS_EXERCISE_H
#define MEMPROF_TESTS_EXERCISE_H

#include "load/load.h"

#include <stdio.h>

/* The name of a file in memory that holds the bytes, until the next call. */
const char *file_holding(const void *bytes, size_t size);

/* The JSON report, or null if the bytes are refused. Free it with g_free. */
char *json_of(const void *bytes, size_t size, bool *complete);

/* These two take any number for their choice: of filters, or of a view and its settings. */
const struct load_options *some_options(unsigned choice);
void show_something(const struct profile *profile, uint8_t view, uint8_t settings, FILE *stream);

/* Packs the file. If that succeeds, the result must load and have the same heaps. It replaces
   what file_holding held. */
void check_packing(const char *file);

/* Loads the bytes with each filter, shows every view, and packs them. */
void exercise(const void *bytes, size_t size);

#endif
