/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Little-endian Xtensa, with the call0 convention. Capstone 4 lacks it, and libopcodes is built for
   one core, and gives only text. The instructions of register windows, hardware loops and a core's
   own extensions are not understood. */
#include "config.h"

#include "bound/decode/decoder.h"

enum { A0, SP, A2, FP = 15 };

/* With the names that the manual gives them. */
struct fields {
    unsigned op0, t, s, r, op1, op2;
    uint32_t word;
};

static void branch(struct instruction *instruction, int64_t distance)
{
    set_flow(instruction, FLOW_JUMP, REG_PC, 4 + distance);
    instruction->is_conditional = true;
}

static void decode_control(struct fields fields, struct instruction *instruction)
{
    enum { JUMPS, MOVSP, SYNC, RETURN_FROM_INTERRUPT, BREAK, SYSCALL, RSIL };
    enum { ILL = 0, RET = 8, JX = 10, CALLX0 = 12, NOP = 15 };
    if (fields.r == JUMPS && fields.t == ILL) {
        instruction->flow = FLOW_TRAP;
    } else if (fields.r == JUMPS && fields.t == RET) {
        set_flow(instruction, FLOW_RETURN, A0, 0);
    } else if (fields.r == JUMPS && (fields.t == JX || fields.t == CALLX0)) {
        set_flow(instruction, fields.t == JX ? FLOW_JUMP : FLOW_CALL, fields.s, 0);
    } else if (fields.r == JUMPS || fields.r == MOVSP) {
        instruction->size = 0;
    } else if (fields.r == SYNC && fields.t == NOP) {
        instruction->flow = FLOW_PADDING;
    } else if (fields.r == RETURN_FROM_INTERRUPT) {
        instruction->ends_interrupt = true;
        set_flow(instruction, FLOW_RETURN, REG_ANY, 0);
    } else if (fields.r == BREAK || fields.r == SYSCALL) {
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, A2);
        emit_clobber(instruction, A2 + 1);
    } else if (fields.r == RSIL) {
        instruction->may_unmask = fields.s == 0;
        emit_clobber(instruction, fields.t);
    }
}

static void decode_arithmetic(struct fields fields, struct instruction *instruction)
{
    enum { CONTROL, OR = 2, SHIFT_AMOUNT = 4, TLB, ADD = 8, ADDX8 = 11, SUB };
    enum { RER = 6, ROTW = 8, NSA = 14 };
    if (fields.op2 == CONTROL)
        decode_control(fields, instruction);
    else if (fields.op2 == OR && fields.s == fields.t)
        emit_unary(instruction, OP_ADD, fields.r, fields.s, 0);
    else if (fields.op2 == SHIFT_AMOUNT && fields.r == ROTW)
        instruction->size = 0;
    else if (fields.op2 == SHIFT_AMOUNT)
        emit_clobber(instruction, fields.r == RER || fields.r >= NSA ? fields.t : REG_ANY);
    else if (fields.op2 == TLB) /* those that read end in 3, 5 or 7 */
        emit_clobber(instruction, fields.r & 1 ? fields.t : REG_ANY);
    else if (fields.op2 >= ADD && fields.op2 <= ADDX8)
        emit_binary(instruction, OP_ADD, fields.r, fields.op2 == ADD ? fields.s : REG_ANY,
                    fields.t);
    else if (fields.op2 == SUB)
        emit_binary(instruction, OP_SUBTRACT, fields.r, fields.s, fields.t);
    else
        emit_clobber(instruction, fields.r);
}

static void decode_registers(struct fields fields, struct instruction *instruction)
{
    enum { ARITHMETIC, SHIFTS, PRODUCTS, SPECIAL, EXTUI_LOW, EXTUI_HIGH };
    enum { SLLI_HIGH = 1, XSR = 6, CACHES = 15, RSR = 0, WSR, WUR = 15, LAST_BOOLEAN = 4 };
    enum { PROCESSOR_STATE = 0xe6 };
    instruction->may_unmask = bits_of(fields.word, 8, 8) == PROCESSOR_STATE &&
                              ((fields.op1 == SPECIAL && fields.op2 == WSR) ||
                               (fields.op1 == SHIFTS && fields.op2 == XSR));
    if (fields.op1 == ARITHMETIC)
        decode_arithmetic(fields, instruction);
    else if (fields.op1 == SHIFTS && fields.op2 <= SLLI_HIGH)
        emit_unary(instruction, OP_SHIFT, fields.r, fields.s, 32 - (fields.op2 << 4 | fields.t));
    else if ((fields.op1 == SHIFTS && fields.op2 == XSR) ||
             (fields.op1 == SPECIAL && fields.op2 == RSR))
        emit_clobber(instruction, fields.t);
    else if (fields.op1 > EXTUI_HIGH || (fields.op1 == SHIFTS && fields.op2 == CACHES))
        instruction->size = 0;
    else if (!(fields.op1 == SPECIAL && (fields.op2 == WSR || fields.op2 == WUR)) &&
             !(fields.op1 == PRODUCTS && fields.op2 <= LAST_BOOLEAN))
        emit_clobber(instruction, fields.r);
}

static void decode_immediate(struct fields fields, struct instruction *instruction)
{
    enum { S8I = 4, S32I = 6, CACHE, MOVI = 10, ADDI = 12, ADDMI, S32C1I, S32RI };
    unsigned byte = fields.word >> 16, size = fields.r >= S32C1I ? 4 : 1U << MIN(fields.r & 3, 2);
    bool stores = (fields.r >= S8I && fields.r <= S32I) || fields.r >= S32C1I;
    if (fields.r == MOVI)
        emit_unary(instruction, OP_NUMBER, fields.t, REG_ZERO,
                   sign_extended(fields.s << 8 | byte, 12));
    else if (fields.r == ADDI || fields.r == ADDMI)
        emit_unary(instruction, OP_ADD, fields.t, fields.s,
                   sign_extended(byte, 8) * (fields.r == ADDMI ? 256 : 1));
    else if (fields.r != CACHE)
        emit_access(instruction, stores ? OP_STORE : OP_LOAD, fields.t, fields.s, REG_ZERO,
                    (int64_t)byte * size, size);
    if (fields.r == S32C1I)
        emit_clobber(instruction, fields.t);
}

static void decode_branch(struct fields fields, struct instruction *instruction)
{
    enum { J, ON_ZERO, ENTRY = 3, ON_BOOLEAN = 7, BT = 1 };
    if ((fields.t & 3) == J)
        set_flow(instruction, FLOW_JUMP, REG_PC, 4 + sign_extended(fields.word >> 6, 18));
    else if ((fields.t & 3) == ON_ZERO)
        branch(instruction, sign_extended(fields.word >> 12, 12));
    else if (fields.t == ENTRY || (fields.t == ON_BOOLEAN && fields.r > BT))
        instruction->size = 0;
    else
        branch(instruction, sign_extended(fields.word >> 16, 8));
}

static void decode_narrow(struct fields fields, struct instruction *instruction)
{
    enum { L32I = 8, S32I, ADD, ADDI, MOVI_OR_BRANCH, OTHER };
    enum { RET = 0xf00d, BREAK = 0xf02d, NOP = 0xf03d, ILL = 0xf06d };
    int64_t constant = (fields.t & 7) << 4 | fields.r;
    if (fields.op0 <= S32I)
        emit_access(instruction, fields.op0 == L32I ? OP_LOAD : OP_STORE, fields.t, fields.s,
                    REG_ZERO, 4 * (int64_t)fields.r, 4);
    else if (fields.op0 == ADD)
        emit_binary(instruction, OP_ADD, fields.r, fields.s, fields.t);
    else if (fields.op0 == ADDI)
        emit_unary(instruction, OP_ADD, fields.r, fields.s, fields.t ? (int64_t)fields.t : -1);
    else if (fields.op0 == MOVI_OR_BRANCH && fields.t < 8)
        emit_unary(instruction, OP_NUMBER, fields.s, REG_ZERO,
                   constant < 96 ? constant : constant - 128);
    else if (fields.op0 == MOVI_OR_BRANCH)
        branch(instruction, constant & 63);
    else if (fields.op0 == OTHER && fields.r == 0)
        emit_unary(instruction, OP_ADD, fields.t, fields.s, 0);
    else if (fields.word == RET)
        set_flow(instruction, FLOW_RETURN, A0, 0);
    else if (fields.word == NOP || fields.word == ILL)
        instruction->flow = fields.word == NOP ? FLOW_PADDING : FLOW_TRAP;
    else if ((fields.word & 0xf0ff) == BREAK)
        instruction->flow = FLOW_SYSTEM_CALL;
    else
        instruction->size = 0;
}

static void decode(G_GNUC_UNUSED struct decoder *decoder, const uint8_t *bytes, size_t size,
                   G_GNUC_UNUSED bool is_thumb, struct instruction *instruction)
{
    enum { REGISTERS, L32R, IMMEDIATE, CALL = 5, BRANCH, COMPARE_AND_BRANCH };
    uint32_t word = little_halfword(bytes) | (size == 3 ? (uint32_t)bytes[2] << 16 : 0);
    struct fields fields = {word & 15,
                            bits_of(word, 4, 4),
                            bits_of(word, 8, 4),
                            bits_of(word, 12, 4),
                            bits_of(word, 16, 4),
                            word >> 20,
                            word};
    instruction->size = (uint8_t)size;
    if (size == 2) {
        decode_narrow(fields, instruction);
    } else if (fields.op0 == REGISTERS) {
        decode_registers(fields, instruction);
    } else if (fields.op0 == L32R) {
        emit_unary(instruction, OP_ADD, REG_TARGET, REG_PC, 3);
        emit_unary(instruction, OP_AND, REG_TARGET, REG_TARGET, -4);
        emit_access(instruction, OP_LITERAL, fields.t, REG_TARGET, REG_ZERO,
                    4 * ((int64_t)(word >> 8) - 65536), 4);
    } else if (fields.op0 == IMMEDIATE) {
        decode_immediate(fields, instruction);
    } else if (fields.op0 == CALL && (fields.t & 3) == 0) {
        emit_unary(instruction, OP_AND, REG_TARGET, REG_PC, -4);
        set_flow(instruction, FLOW_CALL, REG_TARGET, 4 + 4 * sign_extended(word >> 6, 18));
        instruction->has_fixed_target = true;
    } else if (fields.op0 == BRANCH) {
        decode_branch(fields, instruction);
    } else if (fields.op0 == COMPARE_AND_BRANCH) {
        branch(instruction, sign_extended(word >> 16, 8));
    } else {
        instruction->size = 0;
    }
}

static unsigned length(G_GNUC_UNUSED const struct image *image, const uint8_t *bytes,
                       G_GNUC_UNUSED size_t size, G_GNUC_UNUSED bool is_thumb)
{
    return *bytes & 8 ? 2 : 3;
}

const struct processor xtensa_processor = {.decode = decode,
                                           .length = length,
                                           .kept_by_calls = 1U << SP | 0xfU << 12,
                                           .stack_pointer = SP,
                                           .frame_pointer = FP,
                                           .link = A0,
                                           .call_registers = 1U << A0,
                                           .has_unmarked_data = true,
                                           .arguments = {A2, A2 + 1, A2 + 2, A2 + 3}};
