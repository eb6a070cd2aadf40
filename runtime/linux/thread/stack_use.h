/* SPDX-License-Identifier: 0BSD */
/* The part of a stack's use that probes do not see: code without probes, and the kernel's frames
   for signals. It is found by looking at what has been written below the deepest frame that has
   probes, at moments when the runtime is at work anyway. */
#ifndef MEMPROF_THREAD_STACK_USE_H
#define MEMPROF_THREAD_STACK_USE_H

#include "thread/stack_watch.h"

/* Zeros, unless the thread's creation was seen. */
extern __thread struct memprof_stack_extent memprof_thread_extent MEMPROF_HIDDEN;

/* For a new thread, before its function. IS_LIBCS: the program did not supply the stack. */
void memprof_stack_use_prepare(struct memprof_stack_extent extent, bool is_libcs);
/* The running fiber is about to call its function, whose frame will end at ENTRY. */
void memprof_stack_use_enter_fiber(uintptr_t entry);
/* The running fiber is about to be suspended, and may never go on. */
void memprof_stack_use_pause(void);
/* Another fiber takes this one's stack. Hold the lock. */
void memprof_stack_use_abandon(struct memprof_context *context);
/* The running fiber's function has returned. */
void memprof_stack_use_leave_fiber(void);
/* Brings every context up to date. IS_FINAL: the calling one has no more to do. */
void memprof_stacks_catch_up(bool is_final);
/* The runtime's own signal handler has its frames from here up to the interrupted code's. True
   if they are on the running context's stack. */
bool memprof_stack_use_interrupted(uintptr_t stack_pointer);
/* At any other sample. Now and then it looks, so that a killed run loses little. */
void memprof_stack_use_tick(void);

/* The rest are for the holder of the lock, on the runtime's stack. */
/* For a new life of the context. */
void memprof_stack_use_reset(struct memprof_context *context);
/* A function runs for the first time, so the stack may soon be used in a new way. */
void memprof_stack_use_new_function(struct memprof_context *context);
/* Comes before the probes' own check of a FRAME. True if a watch is to follow that. */
bool memprof_stack_use_before_check(struct memprof_context *context,
                                    struct memprof_new_frame frame);
void memprof_stack_use_after_check(struct memprof_context *context, struct memprof_new_frame frame,
                                   bool wants_watch);
void memprof_stack_use_end(struct memprof_context *context);
void memprof_stack_use_after_fork(struct memprof_context *context);

/* These need no lock. */
/* Probed code has been down to STACK_POINTER, or may go there unseen. */
void memprof_stack_use_reached(struct memprof_context *context, uintptr_t stack_pointer);
/* Whether a check at STACK_POINTER can do without the two functions above. */
bool memprof_stack_use_is_quiet(const struct memprof_context *context, uintptr_t stack_pointer);
/* Probes get their limit back. */
void memprof_stack_use_end_watch(struct memprof_context *context);

/* stack_extent.c */
/* 0 if it has no limit. */
size_t memprof_main_stack_size(void);
/* Its entry is only roughly known, until main turns out to have probes. */
struct memprof_stack_extent memprof_main_extent(void);
/* 0 if it has none. */
uintptr_t memprof_extent_floor(const struct memprof_stack_extent *extent);
/* Where the peak counts from, if the outermost frame that has probes ends at FRAME_TOP. */
uintptr_t memprof_stack_base(struct memprof_context *context, uintptr_t frame_top);

#endif
