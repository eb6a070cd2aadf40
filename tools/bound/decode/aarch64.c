/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "bound/decode/decoder.h"

#include <string.h>

enum { FP = 29, LR = 30, SP = 31 };

static bool is_narrow(unsigned name)
{
    return name >= ARM64_REG_W0 && name <= ARM64_REG_W30;
}

static unsigned number_of(unsigned name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return name - ARM64_REG_X0;
    if (is_narrow(name))
        return name - ARM64_REG_W0;
    return name == ARM64_REG_X29                            ? FP
           : name == ARM64_REG_X30                          ? LR
           : name == ARM64_REG_SP || name == ARM64_REG_WSP  ? SP
           : name == ARM64_REG_XZR || name == ARM64_REG_WZR ? REG_ZERO
                                                            : REG_ANY;
}

static unsigned source_of(const cs_arm64_op *operand)
{
    bool is_plain = operand->type == ARM64_OP_REG && !is_narrow(operand->reg) &&
                    !operand->shift.value &&
                    (operand->ext == ARM64_EXT_INVALID || operand->ext == ARM64_EXT_UXTX);
    return is_plain ? number_of(operand->reg) : REG_ANY;
}

static void transfer(const cs_insn *read, unsigned place, struct instruction *instruction)
{
    const cs_arm64 *detail = &read->detail->arm64;
    const cs_arm64_op *memory = &detail->operands[place];
    bool stores = g_str_has_prefix(read->mnemonic, "st");
    bool has_status = stores && strchr(read->mnemonic, 'x');
    bool is_whole = read->id == ARM64_INS_LDR || read->id == ARM64_INS_STR ||
                    read->id == ARM64_INS_LDP || read->id == ARM64_INS_STP;
    unsigned base = number_of(memory->mem.base);
    emit_access(instruction, OP_ADD, REG_SCRATCH, base,
                memory->mem.index == ARM64_REG_INVALID ? REG_ZERO : REG_ANY, memory->mem.disp, 0);
    if (place + 1 < detail->op_count && memory[1].type == ARM64_OP_IMM)
        emit_unary(instruction, OP_ADD, base, base, memory[1].imm);
    else if (place + 1 < detail->op_count)
        emit_binary(instruction, OP_ADD, base, base, REG_ANY);
    else if (strchr(read->op_str, '!'))
        emit_unary(instruction, OP_ADD, base, REG_SCRATCH, 0);
    for (unsigned i = 0; i < place; i++) {
        const cs_arm64_op *operand = &detail->operands[i];
        unsigned number = operand->type == ARM64_OP_REG ? number_of(operand->reg) : REG_ANY;
        bool is_word = is_whole && number < SP && !is_narrow(operand->reg);
        if (has_status && i == 0)
            emit_clobber(instruction, number);
        else if (stores || number < SP)
            emit_access(instruction, stores ? OP_STORE : OP_LOAD, number, REG_SCRATCH, REG_ZERO,
                        is_word ? 8 * i : 0, is_word ? 8 : 1);
    }
}

static bool decode_flow(const cs_insn *read, struct instruction *instruction)
{
    const cs_arm64 *detail = &read->detail->arm64;
    const cs_arm64_op *last = &detail->operands[detail->op_count ? detail->op_count - 1 : 0];
    switch (read->id) {
    case ARM64_INS_B:
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        instruction->is_conditional = !g_str_equal(read->mnemonic, "b");
        set_flow(instruction, FLOW_JUMP, REG_PC, last->imm - NOMINAL_ADDRESS);
        return true;
    case ARM64_INS_BL:
        set_flow(instruction, FLOW_CALL, REG_PC, last->imm - NOMINAL_ADDRESS);
        return true;
    case ARM64_INS_BR:
    case ARM64_INS_BLR:
        set_flow(instruction, read->id == ARM64_INS_BR ? FLOW_JUMP : FLOW_CALL,
                 number_of(last->reg), 0);
        return true;
    case ARM64_INS_RET:
    case ARM64_INS_ERET:
        instruction->ends_interrupt = read->id == ARM64_INS_ERET;
        set_flow(instruction, FLOW_RETURN, detail->op_count ? number_of(last->reg) : LR, 0);
        return true;
    case ARM64_INS_SVC:
    case ARM64_INS_HLT:
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, 0);
        return true;
    case ARM64_INS_BRK:
        instruction->flow = FLOW_TRAP;
        return true;
    case ARM64_INS_NOP:
        instruction->flow = FLOW_PADDING;
        return true;
    default:
        return false;
    }
}

static bool decode_arithmetic(const cs_insn *read, unsigned target, struct instruction *instruction)
{
    const cs_arm64 *detail = &read->detail->arm64;
    const cs_arm64_op *left = &detail->operands[1], *last = &detail->operands[detail->op_count - 1];
    bool is_constant = last->type == ARM64_OP_IMM;
    int64_t constant = (int64_t)((uint64_t)last->imm << last->shift.value);
    switch (read->id) {
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
    case ARM64_INS_MOVN:
        if (is_constant)
            emit_unary(instruction, OP_NUMBER, target, REG_ZERO,
                       read->id == ARM64_INS_MOVN ? ~constant : constant);
        else
            emit_unary(instruction, OP_ADD, target, source_of(last), 0);
        return true;
    case ARM64_INS_MOVK:
        emit_unary(instruction, OP_AND, REG_SCRATCH, target,
                   (int64_t) ~(UINT64_C(0xffff) << last->shift.value));
        emit_unary(instruction, OP_OR, target, REG_SCRATCH, constant);
        return true;
    case ARM64_INS_ADR:
        emit_unary(instruction, OP_ADD, target, REG_PC, constant - NOMINAL_ADDRESS);
        return true;
    case ARM64_INS_ADRP:
        emit_unary(instruction, OP_ADD, REG_SCRATCH, REG_PC, constant - NOMINAL_ADDRESS);
        emit_unary(instruction, OP_AND, target, REG_SCRATCH, -4096);
        return true;
    case ARM64_INS_LDR:
        emit_access(instruction, OP_LITERAL, target, REG_PC, REG_ZERO, constant - NOMINAL_ADDRESS,
                    8);
        return true;
    case ARM64_INS_ADD:
    case ARM64_INS_SUB:
        if (is_constant)
            emit_unary(instruction, OP_ADD, target, source_of(left),
                       read->id == ARM64_INS_ADD ? constant : -constant);
        else
            emit_binary(instruction, read->id == ARM64_INS_ADD ? OP_ADD : OP_SUBTRACT, target,
                        source_of(left), source_of(last));
        return true;
    case ARM64_INS_AND:
    case ARM64_INS_ORR:
        if (is_constant)
            emit_unary(instruction, read->id == ARM64_INS_AND ? OP_AND : OP_OR, target,
                       source_of(left), constant);
        return is_constant;
    default:
        return false;
    }
}

/* Capstone 4 stops at ARMv8.0. Of what came later, only the group of branches changes the flow,
   and only the fields that are cleared here name a general register that is written. */
static void decode_newer(uint32_t word, struct instruction *instruction)
{
    unsigned first = bits_of(word, 0, 5), base = bits_of(word, 5, 5), third = bits_of(word, 16, 5);
    bool is_vector = bits_of(word, 25, 4) == 2, is_memory = (word & 0x0a000000) == 0x08000000;
    bool is_tag_store = word >> 24 == 0xd9;
    if (word == 0) {
        instruction->flow = FLOW_PADDING;
    } else if ((word & ~0x400U) == 0xd65f0bff) { /* retaa, retab */
        set_flow(instruction, FLOW_RETURN, LR, 0);
    } else if ((word & 0xffa0f000) == 0x04205000 && first == SP) { /* addvl, addpl */
        emit_binary(instruction, OP_ADD, SP, SP, REG_ANY);
    } else if (bits_of(word, 26, 3) == 5 || (is_tag_store && base == SP) ||
               (!is_vector && !is_memory && bits_of(word, 25, 3) != 7 && first == SP)) {
        instruction->size = 0;
    } else {
        unsigned written[] = {first, is_memory ? third : first, is_tag_store ? base : first};
        for (unsigned i = 0; i < G_N_ELEMENTS(written); i++)
            if (written[i] != SP)
                emit_clobber(instruction, written[i]);
    }
}

static void decode(struct decoder *decoder, const uint8_t *bytes, size_t size,
                   G_GNUC_UNUSED bool is_thumb, struct instruction *instruction)
{
    instruction->size = 4;
    const cs_insn *read = disassemble(decoder, 0, CS_ARCH_ARM64, CS_MODE_ARM, bytes, size);
    if (!read) {
        decode_newer(little_word(bytes), instruction);
        return;
    }
    instruction->may_unmask = read->id == ARM64_INS_MSR && g_str_has_prefix(read->op_str, "daif") &&
                              !g_str_has_prefix(read->op_str, "daifset");
    if (decode_flow(read, instruction))
        return;
    const cs_arm64 *detail = &read->detail->arm64;
    for (unsigned i = 0; i < detail->op_count; i++) {
        if (detail->operands[i].type == ARM64_OP_MEM) {
            transfer(read, i, instruction);
            return;
        }
    }
    /* All else writes its first operand, if it writes a register at all. */
    const cs_arm64_op *first = detail->operands;
    bool compares = g_strv_contains((const char *[]){"cmp", "cmn", "tst", "ccmp", "ccmn", NULL},
                                    read->mnemonic);
    if (detail->op_count < 2 || first->type != ARM64_OP_REG || compares)
        return;
    unsigned target = number_of(first->reg);
    if (target > SP || is_narrow(first->reg) || !decode_arithmetic(read, target, instruction))
        emit_clobber(instruction, target);
}

const struct processor aarch64_processor = {.decode = decode,
                                            .length = fixed_length,
                                            .kept_by_calls = 0x7ffU << 19 | 1U << SP,
                                            .stack_pointer = SP,
                                            .frame_pointer = FP,
                                            .link = LR,
                                            .arguments = {0, 1, 2, 3}};
