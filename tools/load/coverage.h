/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The .gcda files that a bare-metal capture carries. */
#ifndef MEMPROF_LOAD_COVERAGE_H
#define MEMPROF_LOAD_COVERAGE_H

#include <glib.h>
#include <stdint.h>

struct coverage_file {
    char *name; /* as the compiler gave it: not to be trusted */
    GBytes *bytes;
};

/* An array of coverage_file from run number RUN, counted from 1; 0 means the only run. */
GArray *coverage_read(const char *capture, uint32_t run, GError **error);

#endif
