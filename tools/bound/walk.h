/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The state of a walk through one function's machine code. */
#ifndef MEMPROF_BOUND_WALK_H
#define MEMPROF_BOUND_WALK_H

#include "bound/program.h"
#include "bound/values.h"

enum coverage { UNSEEN, REACHED, SWEPT };

struct part {
    uint64_t start, end;
    uint8_t *coverage; /* for each byte */
};

struct walk {
    struct program *program;
    struct routine *routine;
    const struct image *image;
    const struct processor *processor;
    struct evaluation evaluation;
    GArray *parts;
    GHashTable *labels;
    GPtrArray *pending; /* labels, with the lowest address last */
    GHashTable *sites;  /* of transfers through registers; the value is 1 if one is unresolved */
    GHashTable *jumps;  /* the sites of those that may stay inside the function */
    struct registers at_jumps, at_calls;
    bool has_computed_jumps, has_calls, is_sweeping, has_gaps, returns, has_inexact_return;
    bool has_last_calls; /* that seem not to return, though a switch of context does */
    int64_t growth;
    uint8_t pops;              /* the least of all its returns */
    struct call doubtful_jump; /* a jump inside the function, if that has code left to enter */
};

static inline struct part *part_at(const struct walk *walk, uint64_t address)
{
    address &= ~walk->image->thumb_bit;
    for (guint i = 0; i < walk->parts->len; i++) {
        struct part *part = &g_array_index(walk->parts, struct part, i);
        if (address >= part->start && address < part->end)
            return part;
    }
    return NULL;
}

static inline struct value stack_pointer_of(const struct walk *walk,
                                            const struct registers *registers)
{
    return registers->values[walk->processor->stack_pointer];
}

/* ---- walk.c ---- */

void walk_go_to(struct walk *walk, uint64_t address, const struct registers *registers);

/* ---- transfers.c ---- */

/* Follows a jump, a call or a return. Returns whether the code goes on after it. */
bool walk_transfer(struct walk *walk, struct registers *registers,
                   const struct instruction *instruction, uint64_t address);
void walk_jump(struct walk *walk, const struct registers *registers, struct value target,
               uint64_t site);
void walk_note_register_call(struct walk *walk, struct call call, bool is_unresolved);
bool walk_is_in_plt(const struct walk *walk, uint64_t site);
/* VALUE is a constant, or the loader's. */
struct routine *walk_routine_of(struct program *program, struct value value);

/* ---- frame.c ---- */

/* Gives the routine its frame and its calls. */
void walk_finish(struct walk *walk);

#endif
