/* SPDX-License-Identifier: 0BSD */
/* Where the program's own frames begin, on the stack of the thread that ends it. The frames of
   exit and its like lie over old ones and leave gaps, whose stale pointers would hide leaks. */
#ifndef MEMPROF_LEAK_EXIT_FRAMES_H
#define MEMPROF_LEAK_EXIT_FRAMES_H

#include "containers/ranges.h"

#include <ucontext.h>

/* How this thread is leaving, as far as an interceptor has seen it. */
extern __thread struct memprof_way_out {
    uintptr_t frame; /* the interceptor's, or 0 */
    /* An exec's arguments are in use, even if its caller needs them no more. */
    const char *file;
    char *const *words, *const *settings;
    bool is_likely_exec; /* there is a file that may be run */
} memprof_way_out MEMPROF_HIDDEN;

/* For the interceptor of a way out. It puts the caller's registers on the stack, above the word,
   whose address is the frame. */
#define MEMPROF_DECLARE_EXIT_WORD()                                                                \
    __builtin_unwind_init();                                                                       \
    volatile uintptr_t exit_word = 0

/* What lies between a signal handler's own frame and the code that it interrupted. */
struct memprof_signal_frame {
    uintptr_t start;
    const ucontext_t *saved; /* or null */
};

/* Call it from the frame that calls the handler. LEVEL counts the handlers that it interrupts. */
void memprof_note_signal_frame(unsigned level, const ucontext_t *saved);

enum { MEMPROF_MOST_SIGNAL_FRAMES = 4, MEMPROF_MOST_REGISTERS = 32 };

struct memprof_exit_frames {
    uintptr_t live_from;
    const struct memprof_signal_frame *signal_frames; /* outermost first */
    size_t signal_count;
    /* What the frames below LIVE_FROM had saved. */
    uintptr_t registers[MEMPROF_MOST_REGISTERS];
};

/* Before the interceptors are installed. */
void memprof_exit_frames_start(void);

/* FRAMES is zeroed, and the caller's registers are on the stack above LOWEST. Hold no lock but the
 * guard. */
void memprof_find_exit_frames(struct memprof_exit_frames *frames, uintptr_t lowest);

#endif
