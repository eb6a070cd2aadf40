/* SPDX-License-Identifier: GPL-3.0-or-later */
/* ARM and Thumb. Capstone's fields for signs and write-back differ from one encoding to the next,
   so those two are read from its text. */
#include "config.h"

#include "bound/decode/decoder.h"

#include <stdlib.h>
#include <string.h>

enum { FP = 11, SP = 13, LR = 14 };
enum { DIALECT_ARM, DIALECT_THUMB, DIALECT_THUMB_V8 };

struct arm {
    const cs_insn *read;
    const cs_arm_op *operands;
    unsigned count;
    bool is_thumb;
    struct instruction *instruction;
};

/* What is written to the program counter goes to REG_TARGET. */
static unsigned number_of(int name)
{
    if (name >= ARM_REG_R0 && name <= ARM_REG_R12)
        return (unsigned)(name - ARM_REG_R0);
    return name == ARM_REG_SP   ? SP
           : name == ARM_REG_LR ? LR
           : name == ARM_REG_PC ? REG_TARGET
                                : REG_ANY;
}

static unsigned read_register(const struct arm *arm, int name, bool aligns)
{
    if (name != ARM_REG_PC)
        return number_of(name);
    emit_unary(arm->instruction, OP_ADD, REG_SCRATCH, REG_PC, arm->is_thumb ? 4 : 8);
    if (aligns)
        emit_unary(arm->instruction, OP_AND, REG_SCRATCH, REG_SCRATCH, -4);
    return REG_SCRATCH;
}

static unsigned read_operand(const struct arm *arm, const cs_arm_op *operand)
{
    return operand->type == ARM_OP_REG && operand->shift.type == ARM_SFT_INVALID
               ? read_register(arm, operand->reg, false)
               : REG_ANY;
}

static unsigned bytes_of(int name)
{
    return name >= ARM_REG_D0 && name <= ARM_REG_D31 ? 8 : 4;
}

static void transfer_many(const struct arm *arm, bool loads, bool descends, bool skips_first)
{
    struct instruction *instruction = arm->instruction;
    unsigned id = arm->read->id;
    bool is_stack =
        id == ARM_INS_PUSH || id == ARM_INS_POP || id == ARM_INS_VPUSH || id == ARM_INS_VPOP;
    unsigned base = is_stack ? SP : number_of(arm->operands->reg), first = is_stack ? 0 : 1;
    int64_t total = id == ARM_INS_FSTMDBX || id == ARM_INS_FSTMIAX ? 4 : 0;
    for (unsigned i = first; i < arm->count; i++)
        total += bytes_of(arm->operands[i].reg);
    int64_t offset = descends ? (skips_first ? -total : 4 - total) : skips_first ? 4 : 0;
    emit_unary(instruction, OP_ADD, REG_SCRATCH, base, 0);
    if (is_stack || strchr(arm->read->op_str, '!'))
        emit_unary(instruction, OP_ADD, base, base, descends ? -total : total);
    for (unsigned i = first; i < arm->count; i++, offset += 4) {
        unsigned number = number_of(arm->operands[i].reg);
        if (number == REG_ANY && (loads || i > first))
            break;
        if (number == REG_TARGET && loads)
            set_flow(instruction, base == SP || base == FP ? FLOW_RETURN : FLOW_JUMP, number, 0);
        emit_access(instruction, loads ? OP_LOAD : OP_STORE, number, REG_SCRATCH, REG_ZERO, offset,
                    4);
    }
    instruction->ends_interrupt = instruction->flow && strchr(arm->read->op_str, '^');
}

/* Any instruction with an operand in memory. */
static void transfer(const struct arm *arm, unsigned place)
{
    struct instruction *instruction = arm->instruction;
    const cs_arm_op *memory = &arm->operands[place];
    const char *mnemonic = arm->read->mnemonic, *text = arm->read->op_str;
    bool stores = g_str_has_prefix(mnemonic, "st") || g_str_has_prefix(mnemonic, "vst");
    bool is_literal = memory->mem.base == ARM_REG_PC, follows = place + 1 < arm->count;
    bool is_word = arm->read->id == ARM_INS_LDR || arm->read->id == ARM_INS_STR ||
                   arm->read->id == ARM_INS_LDRD || arm->read->id == ARM_INS_STRD;
    unsigned base = read_register(arm, memory->mem.base, true);
    unsigned index = memory->mem.index == ARM_REG_INVALID ? REG_ZERO : REG_ANY;
    if (index == REG_ANY && memory->shift.type == ARM_SFT_INVALID && !memory->mem.lshift &&
        !strchr(text, '-'))
        index = number_of(memory->mem.index);
    int64_t sign = strstr(text, "#-") ? -1 : 1;
    emit_access(instruction, OP_ADD, REG_SCRATCH, base, index, sign * llabs(memory->mem.disp), 0);
    if (follows && memory[1].type == ARM_OP_IMM)
        emit_unary(instruction, OP_ADD, base, base, sign * llabs(memory[1].imm));
    else if (follows || (strchr(text, '!') && strchr(text, '{'))) /* NEON's lists only go up */
        emit_binary(instruction, OP_ADD, base, base, REG_ANY);
    else if (strchr(text, '!'))
        emit_unary(instruction, OP_ADD, base, REG_SCRATCH, 0);

    bool has_status = stores && strstr(mnemonic, "ex") == mnemonic + 3;
    for (unsigned i = 0; i < place && i < 3; i++) {
        const cs_arm_op *operand = &arm->operands[i];
        unsigned number = operand->type == ARM_OP_REG ? number_of(operand->reg) : REG_ANY;
        if (has_status && i == 0)
            emit_clobber(instruction, number);
        else if (stores || number != REG_ANY)
            emit_access(instruction,
                        stores       ? OP_STORE
                        : is_literal ? OP_LITERAL
                                     : OP_LOAD,
                        number, REG_SCRATCH, REG_ZERO, is_word ? 4 * i : 0, is_word ? 4 : 1);
        if (!stores && number == REG_TARGET)
            set_flow(instruction, base == SP && follows ? FLOW_RETURN : FLOW_JUMP, number, 0);
    }
}

static bool decode_flow(const struct arm *arm)
{
    struct instruction *instruction = arm->instruction;
    const cs_arm_op *last = &arm->operands[arm->count ? arm->count - 1 : 0];
    int64_t offset = (int64_t)(uint32_t)last->imm - NOMINAL_ADDRESS;
    switch (arm->read->id) {
    case ARM_INS_CBZ:
    case ARM_INS_CBNZ:
        instruction->is_conditional = true;
        G_GNUC_FALLTHROUGH;
    case ARM_INS_B:
    case ARM_INS_BL:
        set_flow(instruction, arm->read->id == ARM_INS_BL ? FLOW_CALL : FLOW_JUMP, REG_PC,
                 offset + arm->is_thumb);
        return true;
    case ARM_INS_BLX:
        if (last->type == ARM_OP_REG) {
            set_flow(instruction, FLOW_CALL, number_of(last->reg), 0);
            return true;
        }
        emit_unary(instruction, OP_AND, REG_SCRATCH, REG_PC, -4);
        set_flow(instruction, FLOW_CALL, REG_SCRATCH, offset + !arm->is_thumb);
        instruction->has_fixed_target = true;
        return true;
    case ARM_INS_BX:
        set_flow(instruction, last->reg == ARM_REG_LR ? FLOW_RETURN : FLOW_JUMP,
                 read_register(arm, last->reg, true), 0);
        instruction->has_fixed_target = last->reg == ARM_REG_PC;
        return true;
    case ARM_INS_TBB:
    case ARM_INS_TBH:
        emit_binary(instruction, OP_ADD, REG_TARGET, REG_PC, REG_ANY);
        set_flow(instruction, FLOW_JUMP, REG_TARGET, 0);
        return true;
    case ARM_INS_ERET:
    case ARM_INS_RFEDA:
    case ARM_INS_RFEDB:
    case ARM_INS_RFEIA:
    case ARM_INS_RFEIB:
        set_flow(instruction, FLOW_RETURN, REG_ANY, 0);
        instruction->ends_interrupt = true;
        return true;
    case ARM_INS_SVC:
    case ARM_INS_BKPT:
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, 0);
        return true;
    case ARM_INS_UDF:
    case ARM_INS_TRAP:
        instruction->flow = FLOW_TRAP;
        return true;
    case ARM_INS_NOP:
        instruction->flow = FLOW_PADDING;
        return true;
    default:
        return false;
    }
}

static bool decode_many(const struct arm *arm)
{
    static const struct {
        unsigned id;
        bool loads, descends, skips_first;
    } forms[] = {{ARM_INS_PUSH, false, true, true},      {ARM_INS_VPUSH, false, true, true},
                 {ARM_INS_STMDB, false, true, true},     {ARM_INS_VSTMDB, false, true, true},
                 {ARM_INS_FSTMDBX, false, true, true},   {ARM_INS_STMDA, false, true, false},
                 {ARM_INS_STM, false, false, false},     {ARM_INS_VSTMIA, false, false, false},
                 {ARM_INS_FSTMIAX, false, false, false}, {ARM_INS_STMIB, false, false, true},
                 {ARM_INS_POP, true, false, false},      {ARM_INS_VPOP, true, false, false},
                 {ARM_INS_LDM, true, false, false},      {ARM_INS_VLDMIA, true, false, false},
                 {ARM_INS_LDMIB, true, false, true},     {ARM_INS_LDMDA, true, true, false},
                 {ARM_INS_LDMDB, true, true, true},      {ARM_INS_VLDMDB, true, true, true}};
    for (unsigned i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (forms[i].id == arm->read->id) {
            transfer_many(arm, forms[i].loads, forms[i].descends, forms[i].skips_first);
            return true;
        }
    }
    return false;
}

/* A constant in ARM code may be shown with its rotation. */
static int64_t immediate(const struct arm *arm, const cs_arm_op *operand)
{
    uint32_t value = (uint32_t)operand->imm;
    if (operand + 1 < arm->operands + arm->count && operand[1].type == ARM_OP_IMM &&
        operand[1].imm % 32)
        value = value >> operand[1].imm | value << (32 - operand[1].imm);
    return (int32_t)value;
}

static bool decode_arithmetic(const struct arm *arm, unsigned target)
{
    struct instruction *instruction = arm->instruction;
    bool has_three = arm->count >= 3 && arm->operands[1].type == ARM_OP_REG;
    const cs_arm_op *left = &arm->operands[has_three], *right = left + 1;
    bool is_constant = right->type == ARM_OP_IMM;
    int64_t constant = is_constant ? immediate(arm, right) : 0;
    switch (arm->read->id) {
    case ARM_INS_MOV:
    case ARM_INS_MOVW:
        if (is_constant)
            emit_unary(instruction, OP_NUMBER, target, REG_ZERO, constant);
        else
            emit_unary(instruction, OP_ADD, target, has_three ? REG_ANY : read_operand(arm, right),
                       0);
        return true;
    case ARM_INS_MVN:
        if (is_constant)
            emit_unary(instruction, OP_NUMBER, target, REG_ZERO, ~constant);
        return is_constant;
    case ARM_INS_MOVT:
        emit_unary(instruction, OP_AND, REG_SCRATCH, target, 0xffff);
        emit_unary(instruction, OP_OR, target, REG_SCRATCH, (uint32_t)constant << 16);
        return true;
    case ARM_INS_ADR:
        emit_unary(instruction, OP_ADD, target, read_register(arm, ARM_REG_PC, true), constant);
        return true;
    case ARM_INS_ADD:
    case ARM_INS_ADDW:
    case ARM_INS_SUB:
    case ARM_INS_SUBW: {
        bool adds = arm->read->id == ARM_INS_ADD || arm->read->id == ARM_INS_ADDW;
        unsigned source = read_register(arm, left->reg, is_constant);
        if (is_constant)
            emit_unary(instruction, OP_ADD, target, source, adds ? constant : -constant);
        else
            emit_binary(instruction, adds ? OP_ADD : OP_SUBTRACT, target, source,
                        read_operand(arm, right));
        return true;
    }
    case ARM_INS_RSB:
        if (is_constant && constant == 0)
            emit_binary(instruction, OP_SUBTRACT, target, REG_ZERO, number_of(left->reg));
        return is_constant && constant == 0;
    case ARM_INS_LSL:
    case ARM_INS_AND:
    case ARM_INS_BIC:
        if (is_constant)
            emit_unary(instruction, arm->read->id == ARM_INS_LSL ? OP_SHIFT : OP_AND, target,
                       number_of(left->reg), arm->read->id == ARM_INS_BIC ? ~constant : constant);
        return is_constant;
    default:
        return false;
    }
}

static void decode_other(const struct arm *arm, csh handle)
{
    cs_regs reads, writes;
    uint8_t read_count = 0, write_count = 0;
    cs_regs_access(handle, arm->read, reads, &read_count, writes, &write_count);
    for (unsigned i = 0; i < write_count; i++)
        emit_clobber(arm->instruction, number_of(writes[i]));
    /* Capstone's lists leave some registers out. */
    unsigned id = arm->read->id;
    if (arm->count > 1 && arm->operands->type == ARM_OP_REG && id != ARM_INS_CMP &&
        id != ARM_INS_CMN && id != ARM_INS_TST && id != ARM_INS_TEQ)
        emit_clobber(arm->instruction, number_of(arm->operands->reg));
    if (id == ARM_INS_MRC && arm->count > 2 && arm->operands[2].reg != ARM_REG_PC)
        emit_clobber(arm->instruction, number_of(arm->operands[2].reg));
    if (id == ARM_INS_SRSDB || id == ARM_INS_SRSDA) /* two words, perhaps on this mode's stack */
        emit_unary(arm->instruction, OP_ADD, SP, SP, -8);
}

/* What Capstone 4 lacks of ARMv8-M, and the Thumb instructions that would give it a state. */
static bool decode_special(uint32_t first, uint32_t second, struct instruction *instruction)
{
    enum { MAIN_STACK = 8, PROCESS_STACK = 9 };
    if ((first & 0xff00) == 0xbf00 && (first & 0xf)) { /* it */
        instruction->predicates = (uint8_t)(4 - __builtin_ctz(first));
    } else if (first == 0x46c0 || first == 0) { /* mov r8, r8; and what linkers fill gaps with */
        instruction->flow = FLOW_PADDING;
    } else if (first == 0xf3ef && (second & 0xf000) == 0x8000) { /* mrs */
        unsigned special = second & 0xff;
        emit_unary(instruction, OP_ADD, bits_of(second, 8, 4),
                   special == PROCESS_STACK ? REG_TASK_STACK
                   : special == MAIN_STACK  ? SP
                                            : REG_ANY,
                   0);
    } else if ((first & 0xfff0) == 0xf380 && (second & 0xf000) == 0x8000) { /* msr */
        if ((second & 0xff) == MAIN_STACK)
            emit_unary(instruction, OP_ADD, SP, first & 0xf, 0);
    } else if ((first & 0xff83) == 0x4700 && (first & 4)) { /* bxns */
        set_flow(instruction, FLOW_RETURN, bits_of(first, 3, 4), 0);
    } else if ((first & 0xfff0) == 0xe840 && (second & 0xf03f) == 0xf000) { /* tt */
        emit_clobber(instruction, bits_of(second, 8, 4));
    } else { /* sg; and vlstm and vlldm, whose room is made beforehand */
        return (first == 0xe97f && second == 0xe97f) ||
               ((first & 0xffe0) == 0xec20 && (second & 0xff7f) == 0x0a00);
    }
    return true;
}

static void decode_operands(const struct arm *arm, csh handle)
{
    struct instruction *instruction = arm->instruction;
    if (decode_flow(arm) || decode_many(arm))
        return;
    for (unsigned i = 0; i < arm->count; i++) {
        if (arm->operands[i].type == ARM_OP_MEM) {
            transfer(arm, i);
            return;
        }
    }
    unsigned target = arm->count > 1 && arm->operands->type == ARM_OP_REG
                          ? number_of(arm->operands->reg)
                          : REG_ANY;
    if (target == REG_ANY || !decode_arithmetic(arm, target))
        decode_other(arm, handle);
    if (target != REG_TARGET || instruction->operation_count == 0)
        return;
    /* Arithmetic on the program counter stays in the same instruction set. */
    bool from_link = arm->operands[1].type == ARM_OP_REG && arm->operands[1].reg == ARM_REG_LR;
    if (arm->is_thumb)
        emit_unary(instruction, OP_OR, target, target, 1);
    set_flow(instruction, from_link ? FLOW_RETURN : FLOW_JUMP, target, 0);
    instruction->ends_interrupt = from_link && arm->read->detail->arm.update_flags;
}

static void decode(struct decoder *decoder, const uint8_t *bytes, size_t size, bool is_thumb,
                   struct instruction *instruction)
{
    enum { ARM_NOP = 0xe1a00000 };
    instruction->size = (uint8_t)size;
    if (is_thumb && decode_special(little_halfword(bytes),
                                   size == 4 ? little_halfword(bytes + 2) : 0, instruction))
        return;
    if (!is_thumb && (little_word(bytes) == ARM_NOP || little_word(bytes) == 0)) {
        instruction->flow = FLOW_PADDING;
        return;
    }
    /* Version 8 has the FPv5 instructions, and lacks some old ones. */
    static const cs_mode modes[] = {CS_MODE_ARM, CS_MODE_THUMB, CS_MODE_THUMB | CS_MODE_V8};
    unsigned dialect = is_thumb ? DIALECT_THUMB : DIALECT_ARM;
    const cs_insn *read = disassemble(decoder, dialect, CS_ARCH_ARM, modes[dialect], bytes, size);
    if (!read && is_thumb) {
        dialect = DIALECT_THUMB_V8;
        read = disassemble(decoder, dialect, CS_ARCH_ARM, modes[dialect], bytes, size);
    }
    if (!read || read->size != size) {
        instruction->size = 0;
        return;
    }
    const cs_arm *detail = &read->detail->arm;
    instruction->is_conditional = detail->cc != ARM_CC_AL && detail->cc != ARM_CC_INVALID;
    instruction->uses_fpu = *read->mnemonic == 'v';
    instruction->may_unmask =
        g_str_has_prefix(read->mnemonic, "cpsie") ||
        (read->id == ARM_INS_MSR && g_ascii_strncasecmp(read->op_str, "cpsr", strlen("cpsr")) == 0);
    decode_operands(&(struct arm){read, detail->operands, detail->op_count, is_thumb, instruction},
                    decoder->disassemblers[dialect].handle);
}

static unsigned length(G_GNUC_UNUSED const struct image *image, const uint8_t *bytes,
                       G_GNUC_UNUSED size_t size, bool is_thumb)
{
    return is_thumb && little_halfword(bytes) < 0xe800 ? 2 : 4;
}

const struct processor arm_processor = {.decode = decode,
                                        .length = length,
                                        .kept_by_calls = 0xff0 | 1U << SP,
                                        .stack_pointer = SP,
                                        .frame_pointer = FP,
                                        .link = LR,
                                        .arguments = {0, 1, 2, 3},
                                        .links_by_hand = true};
