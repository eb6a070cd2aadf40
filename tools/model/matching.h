/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which functions, frames, sites and paths of two runs are the same. They are matched by name, so
   moved lines, new addresses and other inlining change nothing. */
#ifndef MEMPROF_MODEL_MATCHING_H
#define MEMPROF_MODEL_MATCHING_H

#include "model/profile.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

/* The numbers of one profile's things. What is the same in the other has the same number. */
struct matched {
    const struct profile *profile;
    uint32_t *functions; /* by function, from 1 */
    uint32_t *chains;    /* by node */
    uint32_t *sites;     /* by path */
    uint32_t *paths;     /* by path */
};

/* Functions that call one another, at whatever lines. Chain 0 has none. */
struct chain {
    uint32_t parent, function;
};

struct matching {
    struct matched sides[SIDE_COUNT];
    GArray *chains; /* a parent comes before its children */
};

/* OLD may be null. */
struct matching *matching_new(const struct profile *old, const struct profile *new);
void matching_free(struct matching *matching);
typedef struct matching Matching;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matching, matching_free)

#endif
