/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From a capture file to a profile. */
#ifndef MEMPROF_LOAD_LOAD_H
#define MEMPROF_LOAD_LOAD_H

#include "model/profile.h"
#include "symbols/search.h"

#define NOT_REBUILT                                                                                \
    "The program was not built with 'memprof cc'. A rebuild would add call counts, stack peaks, "  \
    "the types of blocks, declared pools and traces, and would cost less to record."

/* Which blocks count. Null and zero mean any. Names are globs. */
struct filter {
    const char *function; /* anywhere in the path */
    const char *tag, *heap, *thread;
    /* These need events. A moment is a time ("1.5s") or a marker's name. Blocks count
       if allocated between the two, and are live if not freed by the second. */
    const char *from, *until;
    uint64_t min_size, max_size;
};

/* All zeros is the default. */
struct load_options {
    struct binary_search search;
    struct filter filter;
    GSList *suppression_files;
    GSList *hidden_functions; /* globs of more wrappers */
    const char
        *kept_function;    /* a glob of functions that keep their blocks all the same; or null */
    bool all_frames;       /* libraries and wrappers keep their blocks */
    bool c_library_frames; /* every unwound frame of the C and C++ libraries is in paths */
    bool accepts_allocations_only; /* see struct profile */
    bool names_optional;           /* a binary of another build counts as missing */
    bool from_events; /* work the totals out from the events, even if the capture has its own */
    /* Called now and then during each pass over the file; DONE == TOTAL ends a pass. */
    void (*progress)(uint64_t done, uint64_t total);
};

/* A cut or damaged capture with a readable part loads, as not complete. An error's
   message names the file and the cause. OPTIONS must outlive the profile. */
struct profile *profile_load(const char *file, const struct load_options *options, GError **error);

#endif
