/* SPDX-License-Identifier: GPL-3.0-or-later */
/* RISC-V, which Capstone has only from version 5. An instruction's major opcode says where its
   registers are, whichever standard extension it belongs to. */
#include "config.h"

#include "bound/decode/decoder.h"

enum { RA = 1, SP = 2, GP = 3, FP = 8, A0 = 10 };
enum {
    LOAD = 0x03,
    LOAD_FLOAT = 0x07,
    FENCE = 0x0f,
    IMMEDIATE = 0x13,
    AUIPC = 0x17,
    IMMEDIATE_WORD = 0x1b,
    STORE = 0x23,
    STORE_FLOAT = 0x27,
    ATOMIC = 0x2f,
    ARITHMETIC = 0x33,
    LUI = 0x37,
    ARITHMETIC_WORD = 0x3b,
    MULTIPLY_ADD = 0x43, /* and three more, four apart */
    FLOAT = 0x53,
    VECTOR = 0x57,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73
};

static unsigned register_at(uint32_t word, unsigned low)
{
    return bits_of(word, low, 5) ? bits_of(word, low, 5) : REG_ZERO;
}

/* PLACES gives, for each bit of WORD from TOP down, its place in the result. */
static int64_t gather(uint32_t word, unsigned top, const char *places)
{
    uint64_t value = 0;
    for (; *places; places++, top--)
        if (*places != '-')
            value |= (uint64_t)(word >> top & 1)
                     << (g_ascii_isdigit(*places) ? *places - '0' : *places - 'a' + 10);
    return (int64_t)value;
}

static int64_t gather_signed(uint32_t word, unsigned top, const char *places, unsigned width)
{
    return sign_extended((uint64_t)gather(word, top, places), width);
}

static void jump(struct instruction *instruction, unsigned link, unsigned through, int64_t offset)
{
    if (link != REG_ZERO)
        instruction->link = (uint8_t)link;
    set_flow(instruction,
             link != REG_ZERO ? FLOW_CALL
             : through == RA  ? FLOW_RETURN
                              : FLOW_JUMP,
             through, offset);
}

static void branch(struct instruction *instruction, int64_t offset)
{
    instruction->is_conditional = true;
    set_flow(instruction, FLOW_JUMP, REG_PC, offset);
}

static void decode_system(uint32_t word, struct instruction *instruction)
{
    enum { ECALL = 0x73, EBREAK = 0x100073, SRET = 0x10200073, MRET = 0x30200073 };
    if (word == ECALL || word == EBREAK) {
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, A0);
    } else if (word == SRET || word == MRET) {
        instruction->ends_interrupt = true;
        set_flow(instruction, FLOW_RETURN, REG_ANY, 0);
    } else {
        enum { SSTATUS = 0x100, MSTATUS = 0x300, MNXTI = 0x345, SET = 2, WRITE = 1 };
        unsigned control = word >> 20, action = bits_of(word, 12, 2);
        instruction->may_unmask = (control == SSTATUS || control == MSTATUS || control == MNXTI) &&
                                  (action == SET || action == WRITE) && bits_of(word, 15, 5);
        emit_clobber(instruction, register_at(word, 7));
    }
}

static void decode_full(uint32_t word, struct instruction *instruction)
{
    unsigned target = register_at(word, 7), left = register_at(word, 15);
    unsigned right = register_at(word, 20), kind = bits_of(word, 12, 3), opcode = word & 0x7f;
    int64_t constant = sign_extended(word >> 20, 12), upper = sign_extended(word & ~0xfffU, 32);
    switch (opcode) {
    case LUI:
    case AUIPC:
        emit_unary(instruction, OP_ADD, target, opcode == LUI ? REG_ZERO : REG_PC, upper);
        break;
    case JAL:
        jump(instruction, target, REG_PC, gather_signed(word, 31, "ka987654321bjihgfedc", 21));
        break;
    case JALR:
        jump(instruction, target, left, constant);
        break;
    case BRANCH:
        branch(instruction, gather_signed(word, 31, "ca98765-------------4321b", 13));
        break;
    case LOAD:
        emit_access(instruction, OP_LOAD, target, left, REG_ZERO, constant, 1U << (kind & 3));
        break;
    case STORE:
    case STORE_FLOAT:
        emit_access(instruction, OP_STORE, opcode == STORE ? right : REG_ANY, left, REG_ZERO,
                    gather_signed(word, 31, "ba98765-------------43210", 12), 1U << (kind & 3));
        break;
    case IMMEDIATE:
    case IMMEDIATE_WORD:
        if (word == IMMEDIATE)
            instruction->flow = FLOW_PADDING;
        else if (kind == 0)
            emit_unary(instruction, OP_ADD, target, left, constant);
        else if (opcode == IMMEDIATE && (kind == 7 || (kind == 1 && word >> 26 == 0)))
            emit_unary(instruction, kind == 7 ? OP_AND : OP_SHIFT, target, left, constant);
        else
            emit_clobber(instruction, target);
        break;
    case ARITHMETIC:
        if (kind == 0 && (word >> 25 & ~0x20U) == 0)
            emit_binary(instruction, word >> 25 ? OP_SUBTRACT : OP_ADD, target, left, right);
        else
            emit_clobber(instruction, target);
        break;
    case FLOAT: /* comparisons, conversions to integers, and moves to them */
        if (word >> 27 == 0x14 || word >> 27 == 0x18 || word >> 27 == 0x1c)
            emit_clobber(instruction, target);
        break;
    case VECTOR: /* the setting of lengths, and moves to scalars */
        if (kind == 7 || (kind == 2 && word >> 26 == 0x10))
            emit_clobber(instruction, target);
        break;
    case ARITHMETIC_WORD:
    case ATOMIC:
        emit_clobber(instruction, target);
        break;
    case SYSTEM:
        decode_system(word, instruction);
        break;
    default:
        if (opcode != LOAD_FLOAT && opcode != FENCE && (opcode & ~0xcU) != MULTIPLY_ADD)
            instruction->size = 0;
    }
}

static void decode_move(uint32_t word, struct instruction *instruction)
{
    unsigned target = register_at(word, 7), source = register_at(word, 2);
    bool adds = word >> 12 & 1;
    if (source != REG_ZERO)
        emit_binary(instruction, OP_ADD, target, source, adds ? target : REG_ZERO);
    else if (target != REG_ZERO)
        jump(instruction, adds ? RA : REG_ZERO, target, 0);
    else
        instruction->flow = FLOW_SYSTEM_CALL;
}

/* The cases are the quadrant and the function, in octal. */
static void decode_compressed(uint32_t word, const struct image *image,
                              struct instruction *instruction)
{
    bool is_wide = image->word_size == 8;
    unsigned target = register_at(word, 7), source = register_at(word, 2);
    unsigned high = FP + bits_of(word, 7, 3), low = FP + bits_of(word, 2, 3);
    int64_t constant = gather_signed(word, 12, "5-----43210", 6);
    int64_t distance = gather_signed(word, 12, "b498a673215", 12);
    unsigned form = (word & 3) << 3 | word >> 13;
    switch (form) {
    case 000:
        instruction->flow = word ? FLOW_NEXT : FLOW_PADDING;
        emit_unary(instruction, OP_ADD, low, SP, gather(word, 12, "54987623"));
        break;
    case 002:
        emit_access(instruction, OP_LOAD, low, high, REG_ZERO, gather(word, 12, "543---26"), 4);
        break;
    case 003:
        if (is_wide)
            emit_access(instruction, OP_LOAD, low, high, REG_ZERO, gather(word, 12, "543---76"), 8);
        break;
    case 004:
        emit_clobber(instruction, low);
        break;
    case 010:
        instruction->flow = target == REG_ZERO ? FLOW_PADDING : FLOW_NEXT;
        emit_unary(instruction, OP_ADD, target, target, constant);
        break;
    case 011:
        if (is_wide)
            emit_unary(instruction, OP_ADD, target, target, constant);
        else
            jump(instruction, RA, REG_PC, distance);
        break;
    case 012:
        emit_unary(instruction, OP_NUMBER, target, REG_ZERO, constant);
        break;
    case 013:
        if (target == SP)
            emit_unary(instruction, OP_ADD, SP, SP, gather_signed(word, 12, "9-----46875", 10));
        else
            emit_unary(instruction, OP_ADD, target, REG_ZERO, constant * 4096);
        break;
    case 014:
        if (bits_of(word, 10, 2) == 2)
            emit_unary(instruction, OP_AND, high, high, constant);
        else if ((word & 0x1c60) == 0x0c00)
            emit_binary(instruction, OP_SUBTRACT, high, high, low);
        else
            emit_clobber(instruction, high);
        break;
    case 015:
        jump(instruction, REG_ZERO, REG_PC, distance);
        break;
    case 016:
    case 017:
        branch(instruction, gather_signed(word, 12, "843---76215", 9));
        break;
    case 020:
        emit_unary(instruction, OP_SHIFT, target, target, constant & 63);
        break;
    case 022:
        emit_access(instruction, OP_LOAD, target, SP, REG_ZERO, gather(word, 12, "5-----43276"), 4);
        break;
    case 023:
        if (is_wide)
            emit_access(instruction, OP_LOAD, target, SP, REG_ZERO, gather(word, 12, "5-----43876"),
                        8);
        break;
    case 024:
        decode_move(word, instruction);
        break;
    case 025: /* without doubles, this is Zcmp's push or pop, or Zcmt's jump */
        if ((image->header.e_flags & EF_RISCV_FLOAT_ABI) != EF_RISCV_FLOAT_ABI_DOUBLE)
            instruction->size = 0;
        break;
    case 026:
        emit_access(instruction, OP_STORE, source, SP, REG_ZERO, gather(word, 12, "543276"), 4);
        break;
    case 027:
        if (is_wide)
            emit_access(instruction, OP_STORE, source, SP, REG_ZERO, gather(word, 12, "543876"), 8);
        break;
    default: /* other stores, and floating-point loads */
        break;
    }
}

static void decode(struct decoder *decoder, const uint8_t *bytes, size_t size,
                   G_GNUC_UNUSED bool is_thumb, struct instruction *instruction)
{
    instruction->size = (uint8_t)size;
    if (size == 2) {
        decode_compressed(little_halfword(bytes), decoder->image, instruction);
    } else if (size == 4) {
        decode_full(little_word(bytes), instruction);
    } else {
        uint32_t first = little_word(bytes), second = little_word(bytes + 4);
        jump(instruction, register_at(second, 7), REG_PC,
             sign_extended(first & ~0xfffU, 32) + sign_extended(second >> 20, 12));
    }
}

/* A far call's auipc and jalr count as one instruction. */
static unsigned length(G_GNUC_UNUSED const struct image *image, const uint8_t *bytes, size_t size,
                       G_GNUC_UNUSED bool is_thumb)
{
    if ((*bytes & 3) != 3)
        return 2;
    bool is_pair = size >= 8 && (*bytes & 0x7f) == AUIPC && (bytes[4] & 0x7f) == JALR &&
                   register_at(little_word(bytes), 7) == register_at(little_word(bytes + 4), 15);
    return is_pair ? 8 : 4;
}

const struct processor riscv_processor = {.decode = decode,
                                          .length = length,
                                          .kept_by_calls = 0x0ffc031c,
                                          .stack_pointer = SP,
                                          .frame_pointer = FP,
                                          .link = RA,
                                          .data_pointer = GP,
                                          .data_base = "__global_pointer$",
                                          .arguments = {A0, A0 + 1, A0 + 2, A0 + 3}};
