/* SPDX-License-Identifier: GPL-3.0-or-later */
/* MIPS32, up to release 5. Capstone 4 does not say which registers its instructions write, and the
   opcode does. A branch and the instruction in its delay slot count as one. */
#include "config.h"

#include "bound/decode/decoder.h"

enum { V0 = 2, V1, A0, A3 = 7, T9 = 25, GP = 28, SP, FP, RA };
enum { SPECIAL, REGIMM, J, JAL, BEQ, BGTZ = 7, ADDI, ADDIU, ANDI = 12, ORI, XORI, LUI };
enum { COP0 = 16, COP1, COP2, COP1X, BEQL, BGTZL = 23, SPECIAL2 = 28, SPECIAL3 = 31 };
enum { LB = 32, LW = 35, LWR = 38, SB = 40, SW = 43, SWR = 46, CACHE, LL, SC = 56 };
enum { JR = 8, JALR };

struct fields {
    unsigned opcode, source, target, result, function;
    int64_t constant;
};

static unsigned register_at(uint32_t word, unsigned low)
{
    return bits_of(word, low, 5) ? bits_of(word, low, 5) : REG_ZERO;
}

static struct fields fields_of(uint32_t word)
{
    return (struct fields){
        word >> 26, register_at(word, 21),  register_at(word, 16), register_at(word, 11),
        word & 63,  sign_extended(word, 16)};
}

static uint32_t word_at(const struct image *image, const uint8_t *bytes)
{
    return image->big_endian ? GUINT32_SWAP_LE_BE(little_word(bytes)) : little_word(bytes);
}

static bool has_delay_slot(uint32_t word)
{
    enum { BRANCH_OF_COPROCESSOR = 8 };
    unsigned opcode = word >> 26;
    if (opcode == SPECIAL)
        return (word & 63) == JR || (word & 63) == JALR;
    if (opcode == REGIMM)
        return bits_of(word, 18, 2) == 0;
    if (opcode == COP1 || opcode == COP2)
        return bits_of(word, 21, 5) == BRANCH_OF_COPROCESSOR;
    return opcode <= BGTZ || (opcode >= BEQL && opcode <= BGTZL);
}

static void decode_special(uint32_t word, struct fields fields, struct instruction *instruction)
{
    enum { SLL, SYSCALL = 12, BREAK, ADD = 32, ADDU, SUB, SUBU, OR = 37, FIRST_TRAP = 48 };
    unsigned function = fields.function;
    if (word == 0) {
        instruction->flow = FLOW_PADDING;
    } else if (function == SLL) {
        emit_unary(instruction, OP_SHIFT, fields.result, fields.target, bits_of(word, 6, 5));
    } else if (function == SYSCALL) {
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, V0);
        emit_clobber(instruction, V1);
        emit_clobber(instruction, A3);
    } else if (function == BREAK) {
        instruction->flow = FLOW_SYSTEM_CALL;
    } else if (function == ADD || function == ADDU ||
               (function == OR && (fields.source == REG_ZERO || fields.target == REG_ZERO))) {
        bool swaps = fields.source == REG_ZERO;
        emit_binary(instruction, OP_ADD, fields.result, swaps ? fields.target : fields.source,
                    swaps ? fields.source : fields.target);
    } else if (function == SUB || function == SUBU) {
        emit_binary(instruction, OP_SUBTRACT, fields.result, fields.source, fields.target);
    } else if (function < FIRST_TRAP) { /* those that write no register name register 0 */
        emit_clobber(instruction, fields.result);
    }
}

static void decode_coprocessor(uint32_t word, struct fields fields, struct instruction *instruction)
{
    enum { FIRST_MOVE_TO = 4, RDPGPR = 10, MFMC0, STATUS = 12, ENABLES = 0x20 };
    enum { ERET = 0x42000018, DERET = 0x4200001f };
    unsigned kind = bits_of(word, 21, 5);
    instruction->may_unmask = fields.opcode == COP0 && fields.result == STATUS &&
                              (kind == FIRST_MOVE_TO || (kind == MFMC0 && word & ENABLES));
    if (word == ERET || word == DERET) {
        instruction->ends_interrupt = true;
        set_flow(instruction, FLOW_RETURN, REG_ANY, 0);
    } else if (kind < FIRST_MOVE_TO || (fields.opcode == COP0 && kind == MFMC0)) {
        emit_clobber(instruction, fields.target);
    } else if (fields.opcode == COP0 && kind == RDPGPR && fields.result != fields.target) {
        emit_clobber(instruction, fields.result); /* a handler copies its own stack pointer so */
    }
}

static void decode_memory(struct fields fields, struct instruction *instruction)
{
    unsigned opcode = fields.opcode;
    bool loads = opcode <= LWR || opcode == LL;
    bool stores = (opcode >= SB && opcode <= SWR) || opcode >= SC;
    /* After a call, code restores the register that finds its table of addresses. */
    if (opcode == LW && fields.target == GP && (fields.source == SP || fields.source == FP))
        return;
    if (loads || stores)
        emit_access(instruction, loads ? OP_LOAD : OP_STORE, opcode > SC ? REG_ANY : fields.target,
                    fields.source, REG_ZERO, fields.constant, opcode == LW || opcode == SW ? 4 : 1);
    if (opcode == SC)
        emit_clobber(instruction, fields.target);
}

static void decode_plain(uint32_t word, struct instruction *instruction)
{
    enum { EXT = 0, INS = 4, BSHFL = 32, RDHWR = 59, SDBBP = 63 };
    struct fields fields = fields_of(word);
    unsigned opcode = fields.opcode;
    bool is_number = fields.source == REG_ZERO;
    if (opcode == SPECIAL)
        decode_special(word, fields, instruction);
    else if (opcode == ADDI || opcode == ADDIU)
        emit_unary(instruction, is_number ? OP_NUMBER : OP_ADD, fields.target, fields.source,
                   fields.constant);
    else if (opcode == ORI)
        emit_unary(instruction, is_number ? OP_NUMBER : OP_OR, fields.target, fields.source,
                   word & 0xffff);
    else if (opcode == LUI)
        emit_unary(instruction, OP_ADD, fields.target, REG_ZERO, fields.constant * 65536);
    else if ((opcode > ADDIU && opcode < LUI) ||
             (opcode == SPECIAL3 &&
              (fields.function == EXT || fields.function == INS || fields.function == RDHWR)))
        emit_clobber(instruction, fields.target);
    else if (opcode >= COP0 && opcode <= COP2)
        decode_coprocessor(word, fields, instruction);
    else if ((opcode == SPECIAL2 && fields.function != SDBBP) ||
             (opcode == SPECIAL3 && fields.function == BSHFL))
        emit_clobber(instruction, fields.result);
    else if (opcode >= LB)
        decode_memory(fields, instruction);
    else if (opcode != REGIMM && opcode != COP1X && opcode != SPECIAL2)
        instruction->size = 0;
}

static void decode_branch(uint32_t word, struct fields fields, struct instruction *instruction)
{
    enum { IF_NOT_NEGATIVE = 1, IS_LIKELY = 2, LINKS = 16 };
    unsigned kind = bits_of(word, 16, 5);
    bool is_regimm = fields.opcode == REGIMM, links = is_regimm && kind & LINKS;
    bool is_certain = is_regimm ? fields.source == REG_ZERO
                                : fields.opcode == BEQ && fields.source == fields.target;
    bool is_never = is_regimm && is_certain && !(kind & IF_NOT_NEGATIVE);
    if (links && (is_never || fields.constant == 1)) { /* it only asks where it is */
        emit_unary(instruction, OP_ADD, RA, REG_PC, 8);
        return;
    }
    set_flow(instruction, links ? FLOW_CALL : FLOW_JUMP, REG_PC, 4 + 4 * fields.constant);
    instruction->is_conditional = !is_certain || is_never;
    instruction->operates_only_if_taken =
        fields.opcode >= BEQL || (fields.opcode != BEQ && kind & IS_LIKELY &&
                                  (is_regimm || fields.opcode == COP1 || fields.opcode == COP2));
}

/* The target is fixed before the delay slot runs. */
static void decode_transfer(uint32_t word, struct instruction *instruction)
{
    enum { REGION = 1 << 28 };
    struct fields fields = fields_of(word);
    if (fields.opcode == SPECIAL) {
        bool links = fields.function == JALR && fields.result != REG_ZERO;
        emit_unary(instruction, OP_ADD, REG_TARGET, fields.source, 0);
        set_flow(instruction,
                 links                 ? FLOW_CALL
                 : fields.source == RA ? FLOW_RETURN
                                       : FLOW_JUMP,
                 REG_TARGET, 0);
        instruction->link = (uint8_t)(links ? fields.result : RA);
    } else if (fields.opcode == J || fields.opcode == JAL) {
        emit_unary(instruction, OP_ADD, REG_TARGET, REG_PC, 4);
        emit_unary(instruction, OP_AND, REG_TARGET, REG_TARGET, -REGION);
        set_flow(instruction, fields.opcode == J ? FLOW_JUMP : FLOW_CALL, REG_TARGET,
                 4 * (int64_t)bits_of(word, 0, 26));
        instruction->has_fixed_target = true;
    } else {
        decode_branch(word, fields, instruction);
    }
}

static void decode(struct decoder *decoder, const uint8_t *bytes, size_t size,
                   G_GNUC_UNUSED bool is_thumb, struct instruction *instruction)
{
    uint32_t word = word_at(decoder->image, bytes);
    instruction->size = (uint8_t)size;
    if (!has_delay_slot(word)) {
        decode_plain(word, instruction);
        return;
    }
    decode_transfer(word, instruction);
    struct instruction transfer = *instruction;
    uint32_t slot = word_at(decoder->image, bytes + 4);
    if (has_delay_slot(slot))
        instruction->size = 0;
    else
        decode_plain(slot, instruction);
    set_flow(instruction, transfer.flow, transfer.through, transfer.offset);
}

static unsigned length(const struct image *image, const uint8_t *bytes, size_t size,
                       G_GNUC_UNUSED bool is_thumb)
{
    return size >= 4 && has_delay_slot(word_at(image, bytes)) ? 8 : 4;
}

const struct processor mips_processor = {.decode = decode,
                                         .length = length,
                                         .kept_by_calls =
                                             0xffU << 16 | 1U << GP | 1U << SP | 1U << FP,
                                         .stack_pointer = SP,
                                         .frame_pointer = FP,
                                         .link = RA,
                                         .call_registers = 1U << T9,
                                         .knows_own_address = true,
                                         .data_pointer = GP,
                                         .data_base = "_gp",
                                         .arguments = {A0, A0 + 1, A0 + 2, A0 + 3}};
