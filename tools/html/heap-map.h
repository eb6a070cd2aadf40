/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which addresses of each heap were in use, as the run went on. */
#ifndef MEMPROF_HTML_HEAP_MAP_H
#define MEMPROF_HTML_HEAP_MAP_H

#include "model/profile.h"

enum { MAP_ROWS = 256, MAP_COLUMNS = 480, MAP_REGIONS = 16, MAP_FULL = 255, MAP_HOLDERS = 8 };

/* A stretch of addresses. The wide gaps between regions get no rows. */
struct map_region {
    uint64_t start, end;
    uint32_t first_row;
};

struct map_holder {
    uint32_t site;
    uint64_t bytes; /* 0 if the place is not used */
};

/* The fullest moment in a stretch of operations, so that no short-lived peak is missed. */
struct map_column {
    uint64_t operation; /* from 1 */
    uint64_t time, live_bytes;
    struct map_holder holders[MAP_HOLDERS]; /* the largest first */
};

/* Stretches have equally many operations, so a map needs no clock. */
struct heap_map {
    struct map_region regions[MAP_REGIONS + 1];
    uint32_t region_count, row_count, column_count;
    uint64_t row_bytes, operations;
    struct map_column *columns;
    /* A column at a time: how full each row is. Only an empty row is 0. */
    GByteArray *cells;
};

/* One for each heap. Needs events. SITES is by path. */
struct heap_map *heap_maps_new(const struct profile *profile, const uint32_t *sites,
                               GError **error);
void heap_maps_free(const struct profile *profile, struct heap_map *maps);

#endif
