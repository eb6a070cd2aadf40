/* SPDX-License-Identifier: 0BSD */
/* Where the heap lies low, ordinary numbers look like its addresses: constants, and the sizes and
   hashes that libc works out as it starts. A word that has had its value since before the heap
   reached that address is no pointer. Hold the lock. */
#ifndef MEMPROF_LEAK_OLD_NUMBERS_H
#define MEMPROF_LEAK_OLD_NUMBERS_H

/* At the start. */
void memprof_list_old_numbers(void);
/* Adds those that have not changed to memprof_not_roots. */
void memprof_exclude_old_numbers(void);

#endif
