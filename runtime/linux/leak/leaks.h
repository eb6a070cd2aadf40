/* SPDX-License-Identifier: 0BSD */
/* At exit, tells lost blocks from those that the program can still reach. */
#ifndef MEMPROF_LEAK_LEAKS_H
#define MEMPROF_LEAK_LEAKS_H

#include <stdbool.h>

/* Before the first allocation. */
void memprof_leaks_start(void);

/* There is no check beside one. */
bool memprof_has_sanitizer(void);

/* Writes the LEAKS tables, unless the runtime has missed some blocks. IS_FINAL: the process is
   about to end, and runs no more of the program. It may leave other threads stopped: see
   leak/other_threads.h. Hold no lock but the guard. */
void memprof_check_leaks(bool is_final);

#endif
