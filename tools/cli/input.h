/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the commands that read captures share. */
#ifndef MEMPROF_CLI_INPUT_H
#define MEMPROF_CLI_INPUT_H

#include "load/load.h"

#include <argp.h>

/* Child parsers. The input of each is a zeroed struct load_options. */
extern const struct argp binary_options; /* --elf, --sysroot, --debug-dir */
extern const struct argp input_options;  /* those, the filters and --from-events */

/* Loads with a progress bar. On failure, says why on stderr and returns null. */
struct profile *input_load(const char *file, struct load_options *options);

/* Takes the arguments of a command that reads COUNT captures. Call it from the parser, and
   it gives the first child parser OPTIONS. */
error_t input_parse_captures(int key, const char *argument, struct argp_state *state,
                             struct load_options *options, const char **files, unsigned count);

/* Exit with a usage error if the text is not what is wanted. */
/* For a command whose output does not show the profile's notes. */
void input_warn_of_missing_names(const struct profile *profile);

enum metric input_parse_metric(struct argp_state *state, const char *text);
/* 0 and "all" give UINT32_MAX. */
uint32_t input_parse_count(struct argp_state *state, const char *text);

/* Prints the error on stderr, frees it, and returns EXIT_BAD_INPUT. */
int command_fail(GError *error);

#endif
