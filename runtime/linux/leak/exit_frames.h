/* SPDX-License-Identifier: 0BSD */
/* Where the program's own frames begin, on the stack of the thread that ends it. The frames of
   exit and its like lie over old ones and leave gaps, whose stale pointers would hide leaks. */
#ifndef MEMPROF_LEAK_EXIT_FRAMES_H
#define MEMPROF_LEAK_EXIT_FRAMES_H

#include "sys/ranges.h"

/* The frame of the interceptor that this thread is leaving by, or 0. */
extern __thread uintptr_t memprof_exit_frame MEMPROF_HIDDEN;

/* For the interceptor of a way out. It puts the caller's registers on the stack, above the word. */
#define MEMPROF_NOTE_EXIT_FRAME()                                                                  \
    __builtin_unwind_init();                                                                       \
    volatile uintptr_t exit_word = 0;                                                              \
    memprof_exit_frame = (uintptr_t)&exit_word

enum { MEMPROF_MOST_SIGNAL_FRAMES = 2, MEMPROF_MOST_REGISTERS = 32 };

struct memprof_exit_frames {
    uintptr_t live_from;
    /* From the end of each handler's frame to the stack pointer that it interrupted, which may be
       on another stack. Innermost first. */
    struct memprof_range signal_frames[MEMPROF_MOST_SIGNAL_FRAMES];
    size_t signal_count;
    /* What the frames that are left out had saved. */
    uintptr_t registers[1 + MEMPROF_MOST_SIGNAL_FRAMES][MEMPROF_MOST_REGISTERS];
};

/* Before the interceptors are installed. */
void memprof_exit_frames_start(void);

/* FRAMES is zeroed, and the caller's registers are on the stack above LOWEST. Hold no lock but the
 * guard. */
void memprof_find_exit_frames(struct memprof_exit_frames *frames, uintptr_t lowest);

#endif
