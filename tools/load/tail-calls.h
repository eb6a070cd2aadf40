/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function that has made a tail call has no frame. This puts it back in its paths, from the site
   table and from the marks that tail calls leave: see <memprof/sites.h>. */
#ifndef MEMPROF_LOAD_TAIL_CALLS_H
#define MEMPROF_LOAD_TAIL_CALLS_H

#include "load/reading.h"

/* Lists the tail calls of the functions that ran. */
void read_tail_calls(struct reading *reading);
void tail_calls_free(struct tail_calls *tails);

/* Adds the frames that lie between the stack's last site and the function GOAL, which is 0 for code
   that has no frame in the path. */
void add_tail_callers(struct reading *reading, struct resolved_stack *stack, uint32_t goal);
/* The same for firmware, where the counts tell. STACK ends with the return address CALLER, which
   the function at the address GOAL has seen. */
void add_counted_tail_callers(struct reading *reading, struct resolved_stack *stack,
                              uint32_t caller, uint32_t goal);

#endif
