/* SPDX-License-Identifier: GPL-3.0-or-later */
/* 32-bit PowerPC. Capstone 4 does not say which registers its instructions write, and the opcode
   does. */
#include "config.h"

#include "bound/decode/decoder.h"

enum { SP = 1, FP = 31 };

struct fields {
    unsigned first, second, third; /* registers, from the left */
    unsigned base;                 /* the second, where register 0 stands for zero */
};

static bool is_among(unsigned number, const unsigned short *list)
{
    for (; *list; list++)
        if (*list == number)
            return true;
    return false;
}
#define IS_AMONG(number, ...) is_among(number, (const unsigned short[]){__VA_ARGS__, 0})

static void branch(uint32_t word, unsigned through, int64_t offset, struct instruction *instruction)
{
    enum { ALWAYS = 0x14, KEEPS_COUNT = 4, UNCONDITIONAL = 18 };
    unsigned condition = word >> 26 == UNCONDITIONAL ? ALWAYS : bits_of(word, 21, 5);
    bool links = word & 1;
    if (links && through == REG_PC && offset == 4) { /* it only asks where it is */
        emit_unary(instruction, OP_ADD, REG_LINK, REG_PC, 4);
        return;
    }
    instruction->is_conditional = (condition & ALWAYS) != ALWAYS;
    if (!(condition & KEEPS_COUNT))
        emit_clobber(instruction, REG_COUNT);
    set_flow(instruction,
             links                 ? FLOW_CALL
             : through == REG_LINK ? FLOW_RETURN
                                   : FLOW_JUMP,
             through, offset);
}

/* The loads and stores are in the same order with an offset and with an index. */
static void transfer(unsigned kind, struct fields fields, unsigned index, int64_t offset,
                     struct instruction *instruction)
{
    bool stores = IS_AMONG(kind / 2, 2, 3, 6, 10, 11), is_float = kind >= 16;
    emit_access(instruction, OP_ADD, REG_SCRATCH, fields.base, index, offset, 0);
    if (stores || !is_float)
        emit_access(instruction, stores ? OP_STORE : OP_LOAD, is_float ? REG_ANY : fields.first,
                    REG_SCRATCH, REG_ZERO, 0, kind / 2 == 0 || kind / 2 == 2 ? 4 : 1);
    if (kind % 2)
        emit_unary(instruction, OP_ADD, fields.second, REG_SCRATCH, 0);
}

static void clobber_from(unsigned first, struct instruction *instruction)
{
    for (unsigned number = first; number < 32; number++)
        emit_clobber(instruction, number);
}

static void decode_extended(uint32_t word, struct fields fields, struct instruction *instruction)
{
    enum { NEG = 104, SUBF = 40, ADD = 266, MFSPR = 339, OR = 444, MTSPR = 467 };
    enum { WRTEE = 131, MTMSR = 146, WRTEEI = 163 };
    unsigned code = bits_of(word, 1, 10), kind = code >> 5;
    unsigned special = fields.third         ? REG_ANY
                       : fields.second == 8 ? REG_LINK
                       : fields.second == 9 ? REG_COUNT
                                            : REG_ANY;
    instruction->may_unmask = code == MTMSR || code == WRTEE || (code == WRTEEI && word & 0x8000);
    if (code % 32 == 23 && kind < 24 && kind / 2 != 7)
        transfer(kind, fields, fields.third, 0, instruction);
    else if (code == ADD)
        emit_binary(instruction, OP_ADD, fields.first, fields.second, fields.third);
    else if (code == SUBF || code == NEG)
        emit_binary(instruction, OP_SUBTRACT, fields.first, code == NEG ? REG_ZERO : fields.third,
                    fields.second);
    else if (code == OR && fields.first == fields.third)
        emit_unary(instruction, OP_ADD, fields.second, fields.first, 0);
    else if (code == MFSPR || code == MTSPR)
        emit_unary(instruction, OP_ADD, code == MFSPR ? fields.first : special,
                   code == MFSPR ? special : fields.first, 0);
    else if (word == 0x7fe00008)
        instruction->flow = FLOW_TRAP;
    /* Logic, shifts and counts write the second register. */
    else if (IS_AMONG(code, 24, 26, 28, 60, 122, 124, 284, 316, 378, 412, 444, 476, 508, 536, 792,
                      824, 922, 954))
        emit_clobber(instruction, fields.second);
    /* Comparisons, other stores, and work on caches and vectors write none. */
    else if (code != 0 && code % 32 != 6 && code % 32 != 7 &&
             !IS_AMONG(code, 4, 32, 54, 86, 131, 144, 146, 150, 163, 210, 246, 278, 306, 470, 566,
                       598, 662, 725, 854, 918, 982, 983, 1014))
        emit_clobber(instruction, fields.first);
}

static void decode_control(uint32_t word, struct instruction *instruction)
{
    enum { BCLR = 16, RFI = 50, RFCI = 51, BCCTR = 528 };
    unsigned code = bits_of(word, 1, 10);
    if (code == BCLR || code == BCCTR)
        branch(word, code == BCLR ? REG_LINK : REG_COUNT, 0, instruction);
    if (code == RFI || code == RFCI) {
        instruction->ends_interrupt = true;
        set_flow(instruction, FLOW_RETURN, REG_ANY, 0);
    }
}

static void decode(G_GNUC_UNUSED struct decoder *decoder, const uint8_t *bytes,
                   G_GNUC_UNUSED size_t size, G_GNUC_UNUSED bool is_thumb,
                   struct instruction *instruction)
{
    enum { NOP = 0x60000000, FIRST_SAVED = 14 };
    uint32_t word = GUINT32_SWAP_LE_BE(little_word(bytes));
    struct fields fields = {bits_of(word, 21, 5), bits_of(word, 16, 5), bits_of(word, 11, 5),
                            bits_of(word, 16, 5) ? bits_of(word, 16, 5) : REG_ZERO};
    unsigned opcode = word >> 26, origin = word & 2 ? REG_ZERO : REG_PC;
    int64_t constant = sign_extended(word, 16);
    instruction->size = 4;
    if (word == NOP || word == 0)
        instruction->flow = FLOW_PADDING;
    else if (opcode == 14 || opcode == 15) /* addi, addis */
        emit_unary(instruction, opcode == 14 && !fields.second ? OP_NUMBER : OP_ADD, fields.first,
                   fields.base, opcode == 14 ? constant : constant * 65536);
    else if (opcode == 16 || opcode == 18)
        branch(word, origin, sign_extended(word & ~3U, opcode == 16 ? 16 : 26), instruction);
    else if (opcode == 17) {
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, 3);
    } else if (opcode == 19)
        decode_control(word, instruction);
    else if (opcode == 24) /* ori */
        emit_unary(instruction, OP_OR, fields.second, fields.first, word & 0xffff);
    else if (opcode == 21 && fields.third == 0 && bits_of(word, 6, 5) == 0) /* clrrwi */
        emit_unary(instruction, OP_AND, fields.second, fields.first,
                   -(INT64_C(1) << (31 - bits_of(word, 1, 5))));
    else if (opcode == 31)
        decode_extended(word, fields, instruction);
    else if (opcode == 46) /* lmw */
        clobber_from(MAX(fields.first, FIRST_SAVED), instruction);
    else if (opcode >= 32 && opcode <= 55 && opcode != 47)
        transfer(opcode - 32, fields, REG_ZERO, constant, instruction);
    else if (opcode >= 20 && opcode <= 29)
        emit_clobber(instruction, fields.second);
    else if (IS_AMONG(opcode, 7, 8, 12, 13) || (opcode == 4 && fields.first != SP))
        emit_clobber(instruction, fields.first);
    else if (!IS_AMONG(opcode, 3, 4, 10, 11, 47, 59, 60, 63))
        instruction->size = 0;
}

const struct processor powerpc_processor = {.decode = decode,
                                            .length = fixed_length,
                                            .kept_by_calls = 0xffffe006,
                                            .stack_pointer = SP,
                                            .frame_pointer = FP,
                                            .link = REG_LINK,
                                            .data_pointer = 13,
                                            .data_base = "_SDA_BASE_",
                                            .arguments = {3, 4, 5, 6}};
