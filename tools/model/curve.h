/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The size of each heap over time. */
#ifndef MEMPROF_MODEL_CURVE_H
#define MEMPROF_MODEL_CURVE_H

#include "model/profile.h"

/* A list of timeline_point for each heap, with at most about RESOLUTION points from FROM to UNTIL.
   No peak falls between them. Without events there is only a coarse timeline, or none. */
GPtrArray *heap_curves(const struct profile *profile, uint64_t from, uint64_t until,
                       uint32_t resolution, GError **error);

/* PROFILE_SIZE_CLASSES counts for each heap; zeros where they are not known. Free it with g_free.
 */
uint64_t *heap_sizes(const struct profile *profile, GError **error);

/* For a target without a clock: if there are events, the times in FRAMED and in its curves become
   counts of heap operations. If not, it has no duration. */
bool count_operations_as_time(struct profile *framed, GError **error);

/* How long after its time a point of a curve over LENGTH may reach its highest value. */
uint64_t curve_step(const struct profile *profile, uint64_t length, uint32_t resolution);

#endif
