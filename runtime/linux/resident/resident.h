/* SPDX-License-Identifier: 0BSD */
/* Decides when to measure resident memory, and writes the figures to the capture.

   A reading asks the kernel for the total, which takes microseconds. A census explains that, in a
   time that follows its size. Both ride on the program's own calls and on samples, so there is no
   thread. */
#ifndef MEMPROF_RESIDENT_RESIDENT_H
#define MEMPROF_RESIDENT_RESIDENT_H

#include <stdbool.h>
#include <stddef.h>

/* Once the capture has its header; again in a forked child. False if there is no memory. */
bool memprof_resident_start(void);

/* Measures, if that is due. A program may touch pages for long without a call of its allocator. */
void memprof_resident_poll(void);
/* Before the program unmaps so many bytes. */
void memprof_resident_unmapping(size_t size);
void memprof_resident_finish(void);

#endif
