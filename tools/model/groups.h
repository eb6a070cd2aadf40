/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What paths and frames have in common, so that every view puts the same ones in one row. Arrays
   are freed with g_free. */
#ifndef MEMPROF_MODEL_GROUPS_H
#define MEMPROF_MODEL_GROUPS_H

#include "model/profile.h"

/* A site is a line of a function, however that was inlined or instantiated. By location: the first
   location at the same site. */
uint32_t *profile_sites(const struct profile *profile);

enum grouping { BY_FILE, BY_MODULE, BY_TYPE, BY_TAG, GROUPING_COUNT };
extern const char *const grouping_nouns[GROUPING_COUNT];

/* Never empty. Equal names are one pointer. */
const char *path_group(const struct profile *profile, const struct path *path,
                       enum grouping grouping);

/* Some runs of frames share a row, which shows the outermost: recursion at one location and, unless
   ALL_FRAMES, the inner workings of a library. By node: the outermost node of its run. */
uint32_t *profile_run_ends(const struct profile *profile, bool all_frames);

struct stack_row {
    bool is_unprobed;
    uint32_t location, frames;
    uint64_t bytes;
};

/* A list of stack_row for the thread's stack peak, innermost first. A recursion, through however
   many functions, has one row for each of its locations. */
GArray *thread_stack_rows(const struct thread *thread);

/* These two are for a stack whose size is known. */
uint64_t thread_stack_headroom(const struct thread *thread);
double thread_stack_percent(const struct thread *thread);

#endif
