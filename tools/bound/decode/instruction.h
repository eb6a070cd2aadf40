/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An instruction of any processor, reduced to what bears on the stack and on where code goes
   next. It does not depend on its address, so one copy serves wherever its bytes recur. */
#ifndef MEMPROF_BOUND_DECODE_INSTRUCTION_H
#define MEMPROF_BOUND_DECODE_INSTRUCTION_H

#include "bound/image.h"

/* Numbers below these are the processor's general registers. */
enum {
    REG_LINK = 32, /* PowerPC's two */
    REG_COUNT,
    REG_SCRATCH,
    REG_TARGET, /* of a jump through memory */
    REG_TRACKED,
    /* These can only be read. */
    REG_ZERO = REG_TRACKED,
    REG_PC, /* the instruction's own address, without the Thumb bit */
    REG_ANY,
    REG_TASK_STACK /* a Cortex-M's process stack pointer */
};

enum operation_kind {
    OP_ADD,      /* target = left + right + constant */
    OP_NUMBER,   /* target = constant, which is too short to be meant as an address */
    OP_SUBTRACT, /* target = left - right */
    OP_AND,      /* target = left & constant */
    OP_OR,       /* target = left | constant */
    OP_SHIFT,    /* target = left << constant */
    OP_LOAD,     /* target = the SIZE bytes at left + right + constant */
    OP_LITERAL,  /* likewise, from a pool among the code */
    OP_STORE     /* the reverse of a load */
};

struct operation {
    uint8_t kind, target, left, right, size;
    int64_t constant;
};

enum flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_SYSTEM_CALL, /* which may never come back */
    FLOW_TRAP,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN
};

enum { MOST_OPERATIONS = 20 };

struct instruction {
    uint8_t size; /* 0 if it is not understood */
    uint8_t flow;
    /* The flow goes to this register's value plus the offset. From REG_PC, the offset includes
       the Thumb bit. */
    uint8_t through;
    uint8_t link;       /* the register that a call returns by */
    uint8_t predicates; /* how many of the next instructions it makes conditional */
    uint8_t operation_count;
    uint8_t pops; /* the bytes of arguments that a return takes off the stack */
    bool is_conditional;
    bool operates_only_if_taken;
    bool has_fixed_target; /* the instruction alone gives it, or the memory that holds it */
    bool ends_interrupt, uses_fpu;
    bool may_unmask; /* interrupts */
    int64_t offset;
    struct operation operations[]; /* they come before the flow */
};

struct decoder;

struct processor {
    /* Fills a zeroed instruction that has room for MOST_OPERATIONS. */
    void (*decode)(struct decoder *decoder, const uint8_t *bytes, size_t size, bool is_thumb,
                   struct instruction *instruction);
    /* How many bytes settle what the instruction is; null where only decoding can tell. */
    unsigned (*length)(const struct image *image, const uint8_t *bytes, size_t size, bool is_thumb);
    uint64_t kept_by_calls;  /* a bit for each register */
    uint32_t call_registers; /* likewise: the one in which a call's target is formed */
    uint8_t stack_pointer, frame_pointer;
    uint8_t link;         /* REG_SCRATCH where a call pushes the return address */
    uint8_t arguments[4]; /* REG_ANY where they are on the stack */
    uint8_t pushed_by_call, red_zone;
    uint8_t data_pointer;
    const char *data_base;  /* the symbol whose address that register always holds; or null */
    bool links_by_hand;     /* a call may be a jump, after setting the link register */
    bool knows_own_address; /* a function finds it in the call register */
    bool moves_data_base;   /* only stubs have it in the data pointer, and other code anywhere */
    bool has_unmarked_data; /* literals and padding among code, which only the walk tells apart */
};

extern const struct processor x86_64_processor, i386_processor, mips_processor, xtensa_processor,
    arm_processor, aarch64_processor, riscv_processor, powerpc_processor;

/* Null if the image's processor is not one of those. */
struct decoder *decoder_new(const struct image *image);
void decoder_free(struct decoder *decoder);
const struct processor *decoder_processor(const struct decoder *decoder);
/* Never null. It lasts as long as the decoder. */
const struct instruction *decoder_read(struct decoder *decoder, uint64_t address);

#endif
