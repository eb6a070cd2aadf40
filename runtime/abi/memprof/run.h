/* SPDX-License-Identifier: 0BSD */
/* What 'memprof run' tells every process of a run: MEMPROF_RUN=START:VERSION, both decimal.

   START is the run's, as in memprof_process_header. VERSION is that of the file that had the
   capture's name then, or 0. The first process to find that file still there replaces it.

   With MEMPROF_LAUNCHERS=1, a process with probes also takes the name from a preloaded one. */
#ifndef MEMPROF_RUN_H
#define MEMPROF_RUN_H

#include <stdint.h>
#include <time.h>

/* What it preloads into programs that were not built with the runtime. */
#define MEMPROF_SONAME "libmemprof.so.1"

/* The number of an inode alone may be used again. */
static inline uint64_t memprof_file_version(uint64_t inode, struct timespec modified)
{
    return (inode << 32 | inode >> 32) +
           ((uint64_t)modified.tv_sec * 1000000000 + (uint64_t)modified.tv_nsec);
}

#endif
