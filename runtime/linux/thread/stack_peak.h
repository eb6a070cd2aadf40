/* SPDX-License-Identifier: 0BSD */
/* A context's record in the STACKS table, which has the deepest that the plain build would have
   gone if that is not along the path of the STACK_PEAK table. Hold the lock. */
#ifndef MEMPROF_THREAD_STACK_PEAK_H
#define MEMPROF_THREAD_STACK_PEAK_H

#include "arch.h"
#include "thread/stack_watch.h"

/* Once main has returned, exit and the runtime's handler write this far down. */
enum { MEMPROF_EXIT_BYTES = 3 * MEMPROF_ARCH_RUNTIME_BYTES };

void memprof_peak_begin(struct memprof_context *context);
/* The deeper of the two. */
size_t memprof_peak_bytes(const struct memprof_context *context);
/* That of the STACK_PEAK table. */
struct memprof_stack_path memprof_peak_probed_path(const struct memprof_context *context);
/* Where it ends, with what probes add. */
uintptr_t memprof_peak_bottom(const struct memprof_context *context);
/* Whether probes add so much to that path that a shallower one may matter more. */
bool memprof_peak_may_hide_another(const struct memprof_context *context);
/* The stack went down to LOWEST under PATH, which is empty if it is not known. */
void memprof_peak_offer(struct memprof_context *context, struct memprof_stack_path path,
                        uintptr_t lowest);
/* The STACK_PEAK table is about to get a path that is deeper only by what probes add. This one
   takes the lock itself. */
void memprof_peak_keep(struct memprof_context *context);

/* These two read the stack where frames that have probes were. */
/* PATH, up to the innermost whose record is still there and shows a call that the path does
   not go on with. If an inner record is gone, it has no frames, but only their growth. */
struct memprof_stack_path memprof_peak_path_left_behind(const struct memprof_context *context,
                                                        struct memprof_stack_path path);
void memprof_peak_check_dead_frames(struct memprof_context *context);

/* These two correct for the frames of interceptors, and need no lock. */
/* Code at STACK_POINTER calls a function that takes about BYTES, where its interceptor writes too
   and so no look can tell. */
void memprof_peak_allow(struct memprof_context *context, uintptr_t stack_pointer, size_t bytes);
/* The caller, whose frame ends at FRAME_TOP, is about to call a signal handler. */
void memprof_peak_wraps_handler(struct memprof_context *context, uintptr_t frame_top);

#endif
