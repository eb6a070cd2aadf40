/* SPDX-License-Identifier: 0BSD */
/* Finds how far down a stack has been written. The paint is whatever the stack held before: filling
   it would make its pages resident, and a program may keep its own paint or a canary there. A stack
   is divided into bands, which widen with the depth, and each band has a checksum. Only pages that
   are in memory are read. Run these on the runtime's stack. */
#ifndef MEMPROF_THREAD_PAINT_H
#define MEMPROF_THREAD_PAINT_H

#include "containers/ranges.h"
#include "thread/stack_state.h"

/* Set once the kernel may have brought in pages that nothing touched. */
extern atomic_bool memprof_pages_were_prefaulted MEMPROF_HIDDEN;

/* The stack is mapped from MAPPED up, and may grow from there to its floor. It counts as blank. */
void memprof_paint_begin(struct memprof_paint *paint, struct memprof_range stack, uintptr_t mapped);

/* Overwrites what earlier calls left in RANGE, which the same calls would write again unseen.
   Zeros stay, and with KEEPS_PAINT so does whatever its lowest word holds. Returns the lowest page
   of it that is in memory. */
uintptr_t memprof_paint_blank(struct memprof_range range, bool keeps_paint);

/* The next look takes what is in RANGE for paint. */
void memprof_paint_forget(struct memprof_paint *paint, struct memprof_range range);

/* Looks will stop at END from now on, which is lower than before. */
void memprof_paint_shorten(struct memprof_paint *paint, uintptr_t end);

/* From the lowest to about the highest address below END that has changed since the last look.
   Its start is 0 if there is none. The part IN_USE is left out, and forgotten. */
struct memprof_range memprof_paint_look(struct memprof_paint *paint, uintptr_t end,
                                        struct memprof_range in_use);

/* Whether ADDRESS is in the lowest band. */
bool memprof_paint_is_at_floor(const struct memprof_paint *paint, uintptr_t address);

#endif
