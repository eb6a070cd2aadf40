/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Quantities as people type them: "64K", "1.5 MiB", "10,000", "250ms", "5%". */
#ifndef MEMPROF_UNITS_H
#define MEMPROF_UNITS_H

#include "model/profile.h"

/* K, M, G and T are powers of 1024 for bytes and of 1000 for counts. A time needs its unit. */
bool parse_quantity(const char *text, enum unit unit, uint64_t *value);
bool parse_percentage(const char *text, double *percent);

/* Small enough to return by value, so it can be an argument to printf. */
struct short_text {
    char text[40];
};
struct short_text format_quantity(uint64_t value, enum unit unit);
/* Such as "+1.50 MiB/s". A slow one is given by the minute or the hour. */
struct short_text format_growth(double bytes_a_second);

#define BYTES(value) (format_quantity(value, UNIT_BYTES).text)
#define NUMBER(value) (format_quantity(value, UNIT_COUNT).text)
#define DURATION(value) (format_quantity(value, UNIT_NANOSECONDS).text)

#endif
