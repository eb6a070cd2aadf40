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

/* BYTES were held at TIMES, which do not go back. */
struct trend trend_of(const uint64_t *times, const uint64_t *bytes, uint32_t count);

#endif
