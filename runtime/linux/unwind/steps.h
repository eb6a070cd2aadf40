/* SPDX-License-Identifier: 0BSD */
/* For each return address, the way to the next one. It is learnt from the unwind tables once, and
   kept in a table that any thread or handler may read at any time. */
#ifndef MEMPROF_UNWIND_STEPS_H
#define MEMPROF_UNWIND_STEPS_H

#include "unwind/tables.h"

enum memprof_step_kind {
    /* Its return address is in the frame, or in the first MEMPROF_SAVED_ABOVE_FRAME bytes above. */
    MEMPROF_FROM_STACK_POINTER = 1,
    MEMPROF_FROM_FRAME_POINTER,
    MEMPROF_GENERATED, /* the same, as a guess, for code in no module */
    /* The CFA is stored in the frame. Its offset and the frame pointer's count from that pointer.
     */
    MEMPROF_REALIGNED,
    MEMPROF_NEEDS_ROW, /* none of the above */
    MEMPROF_OUTERMOST,
    MEMPROF_NO_TABLES,
    MEMPROF_NO_MODULE
};

enum { MEMPROF_SAVED_ABOVE_FRAME = 4 * sizeof(void *) };

struct memprof_unwind_step {
    _Atomic uintptr_t address;
    int32_t cfa;
    /* Offsets from the CFA. The second is 0 if the frame pointer is unchanged. */
    int32_t return_address, frame_pointer;
    uint32_t kind;
};

/* An address is in one of this many steps, from its hash on. */
enum { MEMPROF_STEP_CHOICES = 8 };

struct memprof_steps {
    size_t mask, count;
    struct memprof_unwind_step steps[];
};
/* Null until the first is learnt. */
extern _Atomic(struct memprof_steps *) memprof_steps MEMPROF_HIDDEN;

MEMPROF_INLINE size_t memprof_hash_address(uintptr_t address)
{
    return address ^ address >> 9;
}

MEMPROF_INLINE struct memprof_unwind_step *memprof_first_choice(struct memprof_steps *table,
                                                                uintptr_t address)
{
    return &table->steps[memprof_hash_address(address) & table->mask];
}

/* Or null. */
MEMPROF_INLINE const struct memprof_unwind_step *memprof_find_step(struct memprof_steps *table,
                                                                   uintptr_t address)
{
    const struct memprof_unwind_step *step = memprof_first_choice(table, address),
                                     *end = step + MEMPROF_STEP_CHOICES;
    for (uintptr_t found;
         unlikely((found = atomic_load_explicit(&step->address, memory_order_acquire)) != address);)
        if (!found || ++step == end)
            return NULL;
    return step;
}

/* Learns it if need be. ADDRESS is not 0. */
const struct memprof_unwind_step *memprof_step_at(uintptr_t address);

/* These are for the holder of the lock. */
/* Gives MEMPROF_NEEDS_ROW if there is a ROW to apply, or else the reason why not. */
enum memprof_step_kind memprof_row_at(uintptr_t instruction, struct memprof_row *row);
/* Code has come or gone there. */
void memprof_steps_forget(uintptr_t start, uintptr_t end);

#endif
