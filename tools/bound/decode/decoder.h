/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the decoders of all processors share. */
#ifndef MEMPROF_BOUND_DECODE_DECODER_H
#define MEMPROF_BOUND_DECODE_DECODER_H

#include "bound/decode/instruction.h"

#include <capstone/capstone.h>

enum { MOST_DIALECTS = 3 };

struct decoder {
    const struct image *image;
    const struct processor *processor;
    struct disassembler {
        csh handle;
        cs_insn *result;
    } disassemblers[MOST_DIALECTS];
    GHashTable *known;
    struct instruction *draft;
};

/* Capstone is told that every instruction lies here. */
#define NOMINAL_ADDRESS INT64_C(0x40000000)

/* Null if Capstone does not know it. Each DIALECT has one architecture and mode. */
const cs_insn *disassemble(struct decoder *decoder, unsigned dialect, cs_arch architecture,
                           cs_mode mode, const uint8_t *bytes, size_t size);

static inline void emit(struct instruction *instruction, struct operation operation)
{
    if (operation.target >= REG_TRACKED && operation.kind != OP_STORE)
        operation.target = REG_SCRATCH;
    g_assert(instruction->operation_count < MOST_OPERATIONS);
    instruction->operations[instruction->operation_count++] = operation;
}

static inline void emit_unary(struct instruction *instruction, enum operation_kind kind,
                              unsigned target, unsigned source, int64_t constant)
{
    emit(instruction, (struct operation){(uint8_t)kind, (uint8_t)target, (uint8_t)source, REG_ZERO,
                                         0, constant});
}

static inline void emit_binary(struct instruction *instruction, enum operation_kind kind,
                               unsigned target, unsigned left, unsigned right)
{
    emit(instruction,
         (struct operation){(uint8_t)kind, (uint8_t)target, (uint8_t)left, (uint8_t)right, 0, 0});
}

static inline void emit_access(struct instruction *instruction, enum operation_kind kind,
                               unsigned value, unsigned base, unsigned index, int64_t offset,
                               unsigned size)
{
    emit(instruction, (struct operation){(uint8_t)kind, (uint8_t)value, (uint8_t)base,
                                         (uint8_t)index, (uint8_t)size, offset});
}

static inline void emit_clobber(struct instruction *instruction, unsigned target)
{
    if (target < REG_TRACKED)
        emit_unary(instruction, OP_ADD, target, REG_ANY, 0);
}

static inline void set_flow(struct instruction *instruction, enum flow flow, unsigned through,
                            int64_t offset)
{
    instruction->flow = (uint8_t)flow;
    instruction->through = (uint8_t)through;
    instruction->offset = offset;
}

/* COUNT bits of WORD, from bit LOW up. */
static inline unsigned bits_of(uint32_t word, unsigned low, unsigned count)
{
    return word >> low & ((1U << count) - 1);
}

static inline int64_t sign_extended(uint64_t value, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (int64_t)(((value & (2 * sign - 1)) ^ sign) - sign);
}

static inline uint32_t little_halfword(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static inline uint32_t little_word(const uint8_t *bytes)
{
    return little_halfword(bytes) | little_halfword(bytes + 2) << 16;
}

/* The length function of a processor whose instructions all have four bytes. */
unsigned fixed_length(const struct image *image, const uint8_t *bytes, size_t size, bool is_thumb);

#endif
