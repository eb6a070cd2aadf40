/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Real functions, which have code and a symbol of their own, and what was inlined into them. */
#ifndef MEMPROF_MODEL_INLINING_H
#define MEMPROF_MODEL_INLINING_H

#include "model/profile.h"

struct inlining {
    uint32_t function, host; /* the host is a real function */
    uint32_t location;       /* of the call that was inlined; 0 if it is not known */
    uint64_t time;           /* in this copy, with what was inlined into it in turn */
    bool is_direct;          /* the call is in the host's own source */
};

/* A list of inlining, the most time first. It has the copies that were seen in a frame or a call.
 */
GArray *profile_inlinings(const struct profile *profile);

/* By function: the time in its own code, with what was inlined into it. Free it with g_free. */
uint64_t *profile_code_times(const struct profile *profile);

#endif
