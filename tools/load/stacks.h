/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef MEMPROF_LOAD_STACKS_H
#define MEMPROF_LOAD_STACKS_H

#include "load/reading.h"

struct stack_use {
    struct memprof_stack_use record;
    struct cursor frames;
    /* The rest is for firmware. */
    bool knows_growth;       /* so what probes add is to be left out of its frames */
    uint32_t calling_frames; /* if not 0, the peak is under so many of them, in the callee */
    uint64_t callee;
};

struct frame_list {
    struct cursor table;
    uint32_t records; /* that are left */
    uint32_t repeats; /* of the latest frame */
    bool is_short;
};
/* FRAME holds the one before. False at the end. */
bool next_short_frame(struct frame_list *list, struct memprof_short_frame *frame);

/* From a context's index to its stack_use. */
GHashTable *read_stack_uses(struct reading *reading);

/* THREAD comes with the peak that probes saw, whose frames are in TABLE. USE may be null. */
void read_stack(struct reading *reading, struct thread *thread, struct cursor table,
                uint32_t frame_count, const struct stack_use *use);

#endif
