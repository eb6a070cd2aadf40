/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is known of the registers at one place in a function, over all the ways there. */
#ifndef MEMPROF_BOUND_VALUES_H
#define MEMPROF_BOUND_VALUES_H

#include "bound/decode/instruction.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,
    VALUE_STACK,       /* at most NUMBER bytes below the caller's stack pointer */
    VALUE_DYNAMIC,     /* on the stack, at a depth that is not known */
    VALUE_OTHER_STACK, /* what the stack pointer holds after a switch */
    VALUE_TASK_STACK,  /* at most NUMBER bytes below the frame of an interrupted task */
    VALUE_RETURN,      /* the return address */
    VALUE_REPLACED,    /* what was written over it */
    VALUE_INDEXED,     /* NUMBER plus something */
    VALUE_ENTRY,       /* loaded from such an address */
    VALUE_OUTSIDE,     /* loaded from memory that is no part of the program */
    VALUE_LOADER       /* an import, or a resolver's choice: the loader's word at NUMBER */
};

struct value {
    enum value_kind kind;
    int64_t number;
};

/* The stack's contents are followed only as far as returns need. */
struct stack_slot {
    int64_t depth;
    struct value value;
};
enum { SLOT_RETURN, SLOT_CODE, SLOTS };

struct registers {
    struct value values[REG_TRACKED];
    struct stack_slot slots[SLOTS];
    bool is_inexact; /* the stack pointer's depth may be less than it says */
};

enum stack_fault { STACK_IS_KNOWN, STACK_VARIES, STACK_SWITCHES, STACK_GROWS };

/* What running a function's instructions has shown. */
struct evaluation {
    const struct image *image;
    const struct processor *processor;
    int64_t deepest, deepest_pointer, task_stack_bytes;
    bool points_into_stack, uses_vector_base;
    enum stack_fault fault;
    uint64_t fault_address;
    GHashTable *variables; /* gets the addresses of those that it names; or null */
    GHashTable *literals;  /* gets the addresses of those that it loads; or null */
    GArray *addresses;     /* values that it forms, and that may be pointers to functions */
    GArray *targets;       /* those that it forms in the call register */
    uint64_t data_base;    /* what a register may hold unseen, or 0 */
};

struct registers registers_at_entry(const struct processor *processor, unsigned link);
struct value registers_read(const struct registers *registers, unsigned number, uint64_t address);
void registers_after_call(struct registers *registers, const struct processor *processor);
/* Makes INTO cover OTHER too, and says whether it changed. */
bool registers_join(struct registers *into, const struct registers *other, unsigned stack_pointer);

struct value value_plus(const struct image *image, struct value value, int64_t constant);
void evaluate(struct evaluation *evaluation, struct registers *registers,
              const struct instruction *instruction, uint64_t address);
/* Notes a use of the stack while the stack pointer is not known. */
void evaluation_lose_stack(struct evaluation *evaluation, struct value stack_pointer,
                           uint64_t address);

#endif
