/* SPDX-License-Identifier: 0BSD */
/* Which parts of the threads' stacks are dead, and what their registers hold. Hold the lock. */
#ifndef MEMPROF_LEAK_STACKS_H
#define MEMPROF_LEAK_STACKS_H

#include "leak/exit_frames.h"
#include "thread/stack_records.h"

/* Above all frames of the function that this thread was started with, or 0. */
extern __thread uintptr_t memprof_thread_frames_end MEMPROF_HIDDEN;

/* libc may have unmapped the stack since, and the program may have the address now. */
bool memprof_is_still_stack(const struct memprof_stack_record *stack);

struct memprof_stack_view {
    const struct memprof_exit_frames *own;
    struct memprof_ranges *writable, *unreadable; /* mappings */
    /* Of a running thread that is not stopped, all the stack counts. Otherwise only what is
       surely live does. */
    bool is_last_search;
};

/* Adds to memprof_not_read. True if other threads are running. */
bool memprof_exclude_dead_stacks(const struct memprof_stack_view *view);
void memprof_mark_from_registers(const struct memprof_stack_view *view);

#endif
