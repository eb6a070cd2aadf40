/* SPDX-License-Identifier: 0BSD */
/* Goes up through the runs of a range's pages that are in memory, as mincore tells them. */
#ifndef MEMPROF_SYS_RESIDENT_PAGES_H
#define MEMPROF_SYS_RESIDENT_PAGES_H

#include "sys/system.h"

/* Begin with the range and a buffer, and zeros in the rest. */
struct memprof_resident_pages {
    struct memprof_range left;
    uintptr_t *flags; /* a byte for each page that is asked about */
    size_t capacity;  /* in bytes */
    size_t next_flag, flag_count;
    int error; /* If the kernel would not say, the latest run is all that it was asked about. */
};

/* False at the end. A long run may come in pieces. */
bool memprof_next_resident_run(struct memprof_resident_pages *pages, struct memprof_range *run);

#endif
