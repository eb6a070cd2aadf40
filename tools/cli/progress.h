/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A bar on stderr, if that is a terminal and the work is long. */
#ifndef MEMPROF_CLI_PROGRESS_H
#define MEMPROF_CLI_PROGRESS_H

#include <stdint.h>

/* DONE == TOTAL takes the bar away. */
void show_progress(uint64_t done, uint64_t total);

#endif
