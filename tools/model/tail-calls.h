/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A tail caller leaves no frame. The site table often shows which it must have been. */
#ifndef MEMPROF_MODEL_TAIL_CALLS_H
#define MEMPROF_MODEL_TAIL_CALLS_H

#include "model/reading.h"

enum { LONGEST_TAIL_CHAIN = 4 };

struct tail_calls {
    struct builder *builder;
    GHashTable *by_function; /* to the key_frames of its tail calls */
};

struct tail_chain {
    const struct key_frames *calls[LONGEST_TAIL_CHAIN];
    unsigned length;
};

/* Of the functions that ran. */
struct tail_calls tail_calls_read(struct reading *reading);
void tail_calls_clear(struct tail_calls *tails);

bool tail_calls_leave(const struct tail_calls *tails, uint32_t function);

/* The shortest way from FROM to GOAL: a probed function, or 0 for any without probes. False
   unless there is exactly one. */
bool tail_calls_find_chain(const struct tail_calls *tails, uint32_t from, uint32_t goal,
                           struct tail_chain *chain);

#endif
