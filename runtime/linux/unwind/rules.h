/* SPDX-License-Identifier: 0BSD */
/* Applies a row of an unwind table to a frame's registers. */
#ifndef MEMPROF_UNWIND_RULES_H
#define MEMPROF_UNWIND_RULES_H

#include "unwind/tables.h"

struct memprof_registers {
    uintptr_t values[MEMPROF_REGISTER_COUNT];
    uint64_t known; /* a bit for each */
};

MEMPROF_INLINE bool memprof_is_known(const struct memprof_registers *registers, unsigned number)
{
    return number < MEMPROF_REGISTER_COUNT && registers->known >> number & 1;
}

/* Words from START on that are sure to be there. */
struct memprof_readable {
    uintptr_t start, size;
};

/* The page that has PLACE, if the kernel says that it is there. */
struct memprof_readable memprof_readable_page(uintptr_t place);

MEMPROF_INLINE bool memprof_read_word(struct memprof_readable *readable, uintptr_t place,
                                      uintptr_t *word)
{
    /* One that is not aligned could lie across the end. */
    place &= -sizeof place;
    if (unlikely(place - readable->start >= readable->size) &&
        (*readable = memprof_readable_page(place)).size == 0)
        return false;
    *word = *(const uintptr_t *)place;
    return true;
}

/* Turns a frame's registers into its caller's, and forgets those that cannot be found. */
void memprof_apply_row(const struct memprof_row *row, struct memprof_registers *registers,
                       struct memprof_readable *readable);

/* Whether the rule's expression is the frame pointer plus an OFFSET; or, if IS_LOAD, the word
   there. */
bool memprof_is_frame_expression(const struct memprof_row *row, struct memprof_rule rule,
                                 bool is_load, int32_t *offset);

#endif
