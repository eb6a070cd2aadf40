/* SPDX-License-Identifier: 0BSD */
/* At exit, tells lost blocks from those that the program can still reach. */
#ifndef MEMPROF_LEAK_LEAKS_H
#define MEMPROF_LEAK_LEAKS_H

/* Before the first allocation. */
void memprof_leaks_start(void);

/* Writes the LEAKS tables, unless the runtime has missed some blocks. Hold no lock. */
void memprof_check_leaks(void);

#endif
