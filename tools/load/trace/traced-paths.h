/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From the time that a trace gives to each chain of timed calls, to the profile's paths. */
#ifndef MEMPROF_LOAD_TRACED_PATHS_H
#define MEMPROF_LOAD_TRACED_PATHS_H

#include "load/reading.h"

/* The self time of a chain, which is a node whose frames are all of timed functions. */
struct traced_time {
    uint32_t thread, chain;
    uint64_t time;
};

/* Puts the functions that were not timed back between and under the timed ones. TIMES is of
   traced_time, and may have several for one thread and chain. */
void add_traced_paths(struct reading *reading, const GArray *times, bool has_samples);

#endif
