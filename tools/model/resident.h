/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A process's resident memory: the pages that it has in RAM. Part of the profile. */
#ifndef MEMPROF_MODEL_RESIDENT_H
#define MEMPROF_MODEL_RESIDENT_H

#include <memprof/resident.h>
#include <stdbool.h>

#define RESIDENT_PEAK_NAME "resident_peak_bytes"
#define RESIDENT_END_NAME "resident_end_bytes"

extern const struct resident_part {
    const char *name; /* in JSON */
    const char *title;
} resident_parts[MEMPROF_PART_COUNT];

/* What the pages held at one moment. */
struct census {
    uint64_t time;
    uint64_t total_bytes; /* the sum of the parts */
    uint64_t parts[MEMPROF_PART_COUNT];
    uint64_t absent_bytes; /* of live blocks, which are not resident */
    /* In the system heap, the free bytes that a path's blocks pin, and how many of them do. In the
       heap "mmap", its resident bytes. Only at_peak and latest have these. */
    struct holding *holdings;
    uint32_t holding_count;
};

/* All zeros if it was not measured. Merged runs add up, and have no history. */
struct resident {
    uint64_t peak_bytes;
    struct census at_peak; /* the nearest to it */
    struct census latest;
    bool has_ended; /* latest is of the end of the run */
    struct census *censuses;
    struct timeline_point *timeline;
    uint32_t census_count, timeline_count;
};

#endif
