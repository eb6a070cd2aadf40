/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Frames without probes, which the runtime found by unwinding.

   Those of the runtime and of excluded functions are in no path. A run of frames in the C library,
   or in one that comes with the compiler, is known by the function that was called: as the path's
   allocator or, if it calls back, as one frame. The run that starts a thread is left out. */
#ifndef MEMPROF_LOAD_FRAMES_UNWOUND_H
#define MEMPROF_LOAD_FRAMES_UNWOUND_H

#include "load/reading.h"

enum unwound_kind { UNWOUND_HIDDEN = 1, UNWOUND_IN_C_LIBRARY, UNWOUND_SHOWN };
struct unwound_frame {
    struct memprof_frame_key frame_key;
    enum unwound_kind kind;
};

enum unwound_kind unwound_kind_of(struct reading *reading, struct memprof_frame_key frame_key);
bool unwound_is_shown(const struct reading *reading, enum unwound_kind kind);

void add_unwound(struct reading *reading, struct resolved_stack *stack,
                 struct memprof_frame_key frame_key);

/* Adds the frames that lie between the stack's last one and a frame of GOAL, which is 0 for code
   without probes: the C library's and those of tail callers. */
void add_frames_up_to(struct reading *reading, struct resolved_stack *stack, uint32_t goal);

/* The C library's frame that the stack ends in and has yet to add, or zeros. */
struct memprof_frame_key take_c_library(const struct reading *reading,
                                        struct resolved_stack *stack);

/* For a path that ends here. */
void add_last_frames(struct reading *reading, struct resolved_stack *stack);

#endif
