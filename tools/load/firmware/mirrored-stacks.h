/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The host's copy of each firmware context's frames, which mirrored events keep up to date. */
#ifndef LOAD_FIRMWARE_MIRRORED_STACKS_H
#define LOAD_FIRMWARE_MIRRORED_STACKS_H

#include "load/reading.h"

/* All zeros at the start of a chunk. The last two come from earlier events. */
struct mirrored_event {
    unsigned code;
    uint64_t operand;
    uint64_t first, page;
};

struct mirrored_stacks *mirrored_stacks_new(struct reading *reading);
void mirrored_stacks_free(struct mirrored_stacks *stacks);
/* Reads up to the next event that is not about keys or operands. False if there is none. */
bool mirrored_stacks_next(struct mirrored_stacks *stacks, uint32_t context, struct cursor *events,
                          struct mirrored_event *event);
/* The context's path now, in a heap of the profile. It lasts until the next call. */
struct resolved_stack *mirrored_stack(struct mirrored_stacks *stacks, uint32_t context,
                                      uint32_t heap);

#endif
