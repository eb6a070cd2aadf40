/* SPDX-License-Identifier: 0BSD */
/* Where the calling thread's time goes.

   A sample weighs the time since the last, if the signal could have come all along. Other time is
   recorded as not sampled, under the function that the thread began with.

   A thread that is shorter than the kernel's tick has a sample only by chance, and that sample
   stands for a whole tick. The difference comes out of what like threads left as not sampled. */
#ifndef MEMPROF_SAMPLE_WEIGHTS_H
#define MEMPROF_SAMPLE_WEIGHTS_H

#include "thread/sampler_state.h"
#include "unwind/gaps.h"

#include <memprof/capture.h>

/* The function that the thread began with, or 0. */
extern __thread uintptr_t memprof_thread_function MEMPROF_HIDDEN;

/* Reads the thread's clocks. UNREAD stands in where a filter forbids that. */
enum memprof_spent { MEMPROF_SAMPLED, MEMPROF_IN_RUNTIME, MEMPROF_NOT_SAMPLED };
void memprof_weights_measure(struct memprof_weights *weights, enum memprof_spent how,
                             uint64_t unread);

/* The rest are for the holder of the lock. */
/* FLAGS are memprof_sampling_flags. In a forked child too. */
void memprof_weights_start(uint32_t flags);
void memprof_weights_begin_thread(struct memprof_weights *weights, uint32_t context);
/* Records what was measured, with a sample if one is due. FUNCTION was running in any time that
   was not sampled, or is 0. */
void memprof_weights_record(struct memprof_weights *weights, const struct memprof_context *context,
                            struct memprof_position position, uintptr_t function);
/* Records the time after the last sample. */
void memprof_weights_settle(struct memprof_weights *weights, bool thread_ends);
/* The calling thread ends, and was never sampled. */
void memprof_weights_add_whole_thread(void);
/* Records what the process has spent beyond all the above, as in libc's own threads. */
void memprof_weights_add_rest(void);

#endif
