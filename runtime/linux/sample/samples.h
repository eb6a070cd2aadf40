/* SPDX-License-Identifier: 0BSD */
/* The SAMPLES table. It only reads a context and numbers paths on its own, so a
   sample may interrupt anything but the holder of the lock. */
#ifndef MEMPROF_SAMPLE_SAMPLES_H
#define MEMPROF_SAMPLE_SAMPLES_H

#include "sample/weights.h"
#include "thread/context.h"

/* These are for the holder of the lock. */
/* Makes the table if need be, and sets these memprof_sampling_flags. False if
   there is no room. */
bool memprof_samples_open(uint32_t flags);
/* The weight to add to, or null. */
memprof_count *memprof_sample_at(const struct memprof_context *context,
                                 struct memprof_position position, uint32_t flags);
memprof_count *memprof_sample_in_runtime(uint32_t context, uint32_t flags);
/* For time of which only this is known: it was spent under FUNCTION, unless that is 0. */
memprof_count *memprof_not_sampled(uint32_t context, uintptr_t function, uint32_t flags);
/* How many frames the latest sample had. */
size_t memprof_sample_depth(void);

/* Finds the modules of samples in code that was loaded since the last look,
   which a signal handler cannot do. Call it before code is unloaded. */
void memprof_samples_settle(void);

#endif
