/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells memory that keeps growing from memory that has filled up. */
#ifndef MEMPROF_MODEL_TREND_H
#define MEMPROF_MODEL_TREND_H

#include <stdint.h>

/* Most worrying first. */
enum trend_kind {
    TREND_STEADY,
    TREND_UNEVEN,
    TREND_SLOWING,
    TREND_LEVELLED,
    TREND_NONE, /* it has not grown, or there are too few moments to tell */
};
extern const char *const trend_names[];

enum { TREND_FEWEST_MOMENTS = 3 };

struct trend {
    enum trend_kind kind;
    double rate; /* bytes a second, in the last third of the time */
};

enum { TREND_MOST_MOMENTS = 33 };

/* Neither list goes back. */
struct moments {
    uint32_t count;
    uint64_t times[TREND_MOST_MOMENTS];
    uint64_t allocations[TREND_MOST_MOMENTS]; /* of the whole program so far; zeros if unknown */
};

/* A path held BYTES at those moments, and at the last it has so many BLOCKS. */
struct trend trend_of(const struct moments *moments, const uint64_t *bytes, uint64_t blocks);

#endif
