/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef MEMPROF_LOAD_STACKS_H
#define MEMPROF_LOAD_STACKS_H

#include "load/reading.h"

struct stack_use {
    struct memprof_stack_use record;
    struct cursor frames;
    uint32_t frame_growth; /* what probes add to each of a firmware's frames, if that is known */
    uint32_t switch_bytes; /* a task needs these below its deepest frame */
};

/* From a context's index to its stack_use. */
GHashTable *read_stack_uses(struct reading *reading);

/* From the stack_words of a firmware's context. */
struct stack_use painted_stack_use(struct reading *reading, struct cursor *words,
                                   const struct memprof_context_record *record);

/* THREAD comes with the peak that probes saw, whose frames are in TABLE. USE may be null. */
void read_stack(struct reading *reading, struct thread *thread, struct cursor table,
                uint32_t frame_count, const struct stack_use *use);

#endif
