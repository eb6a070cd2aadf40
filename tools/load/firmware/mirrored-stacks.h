/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The host's copy of each firmware context's frames, which MEMPROF_EVENT_STACK keeps up to date. */
#ifndef LOAD_FIRMWARE_MIRRORED_STACKS_H
#define LOAD_FIRMWARE_MIRRORED_STACKS_H

#include "load/reading.h"

struct mirrored_stacks *mirrored_stacks_new(struct reading *reading);
void mirrored_stacks_free(struct mirrored_stacks *stacks);
/* Takes the operands of one event. */
void mirrored_stacks_read(struct mirrored_stacks *stacks, uint32_t context, struct cursor *events);
/* The context's path now, in a heap of the profile. It lasts until the next call. */
struct resolved_stack *mirrored_stack(struct mirrored_stacks *stacks, uint32_t context,
                                      uint32_t heap);

#endif
