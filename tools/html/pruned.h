/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A profile without the paths and frames that the page would not show. For C++ those are most,
   once blocks are charged to the user's lines. */
#ifndef MEMPROF_HTML_PRUNED_H
#define MEMPROF_HTML_PRUNED_H

#include "model/profile.h"

/* Only the profile's paths and nodes are new. Whatever else refers to them, events included, has
   the original's indices, which these arrays translate. */
struct pruned {
    struct profile profile;
    uint32_t *paths, *nodes;
};

/* ORIGINAL must outlive the result. */
struct pruned *pruned_new(const struct profile *original);
void pruned_free(struct pruned *pruned);
typedef struct pruned Pruned;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pruned, pruned_free)

#endif
