/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef MEMPROF_LOAD_FIRMWARE_PLAIN_PEAKS_H
#define MEMPROF_LOAD_FIRMWARE_PLAIN_PEAKS_H

#include "load/stacks.h"

struct short_context {
    struct memprof_context_record record;
    struct cursor frames; /* of the deepest path that has probes */
    uint64_t worn_bytes;  /* of its paint */
    struct stack_use use;
};

/* Gives each of a firmware's contexts the peak of the plain build, in its use. */
void find_plain_peaks(struct reading *reading, struct short_context *contexts, size_t count);

#endif
