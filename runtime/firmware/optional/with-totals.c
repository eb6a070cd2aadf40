/* SPDX-License-Identifier: 0BSD */
/* Totals send nothing between flushes. This keeps the quick way to send an arc out of the link. */
#include "../frames.h"

/* totals.c asks for this. */
const char memprof_with_totals = 0;

struct memprof_call_count *memprof_admit_arc(__attribute__((unused)) uint32_t caller,
                                             __attribute__((unused)) uint32_t callee,
                                             __attribute__((unused)) uint32_t target)
{
    return NULL;
}
