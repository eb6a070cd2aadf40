/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The records that only bare metal writes: see "Bare metal" in capture.h. */
#ifndef MEMPROF_LOAD_FIRMWARE_H
#define MEMPROF_LOAD_FIRMWARE_H

#include "load/reading.h"

#include <memprof/room.h>

static inline bool has_short_records(const struct reading *reading)
{
    return reading->run->header.flags & MEMPROF_SHORT_RECORDS;
}

struct memprof_call_count record_call_count(struct cursor *table);
struct memprof_room record_room(const struct run *run);

void read_carries(struct reading *reading);
/* What the count at this offset of a table has lost by wrapping. */
uint64_t reading_carry(const struct reading *reading, uint32_t kind, size_t offset);
void widen_totals(const struct reading *reading, struct memprof_totals *totals, size_t offset);

void read_short_paths(struct reading *reading);
/* The profile's path for the first two words of totals or of a holding. */
uint32_t short_record_path(struct reading *reading, uint32_t path, uint32_t caller);
/* The context that such a path began in, or 0. */
uint32_t short_record_context(const struct reading *reading, uint32_t path);

/* Of call_site. Equal sites may recur, and the calls that a tail call took from one are negative.
 */
GArray *read_call_counts(struct reading *reading, bool of_libcalls);

void state_full_tables(struct reading *reading);

#endif
