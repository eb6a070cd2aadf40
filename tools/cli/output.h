/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Output files that replace an existing one only once they are whole. */
#ifndef MEMPROF_CLI_OUTPUT_H
#define MEMPROF_CLI_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Need not check its writes: the stream's error flag is checked afterwards. */
typedef bool output_writer(FILE *stream, void *data, GError **error);

/* FILE may be "-" for stdout, or a device or pipe. A new file is private to the user, as a capture
   must be; an existing one keeps its mode. */
bool output_write(const char *file, output_writer *write, void *data, GError **error);

/* Likewise for what people pass on: a new file has the mode that the umask gives. */
bool output_write_shared(const char *file, output_writer *write, void *data, GError **error);

#endif
