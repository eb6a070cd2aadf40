/* SPDX-License-Identifier: 0BSD */
/* The table of call paths that totals need. All of it runs in jobs. */
#ifndef MEMPROF_PATHS_H
#define MEMPROF_PATHS_H

#include "frames.h"

void memprof_start_path_table(void);
/* Takes the fields of a memprof_short_path. Returns MEMPROF_NO_PATH if the
   table is full; so does any path that extends that. */
unsigned memprof_extend_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key);
#define PATH_FROM(parent, kind) ((parent) | (uint32_t)(kind) << MEMPROF_KEY_KIND_SHIFT)

/* The path of the frames and tags of a call of an allocator. */
unsigned memprof_call_path(const struct memprof_allocator_call *call);
/* For a call whose whole path finds no room: that of its innermost FRAMES. It may use RAM that
   whole paths leave. */
unsigned memprof_shortened_path(const struct memprof_allocator_call *call, unsigned frames);

#endif
