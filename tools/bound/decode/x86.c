/* SPDX-License-Identifier: GPL-3.0-or-later */
/* x86-64 and 32-bit x86. WORD is the size of a pointer. */
#include "config.h"

#include "bound/decode/decoder.h"

#include <string.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, GENERAL_REGISTERS = 16 };

static unsigned number_of(unsigned name)
{
    static const x86_reg parts[R8][5] = {
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
        {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL}};
    static const x86_reg firsts[] = {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B};
    if (name == X86_REG_INVALID)
        return REG_ZERO;
    for (unsigned i = 0; i < G_N_ELEMENTS(firsts); i++)
        if (name - firsts[i] < GENERAL_REGISTERS - R8)
            return R8 + name - firsts[i];
    for (unsigned number = 0; number < R8; number++)
        for (unsigned i = 0; i < G_N_ELEMENTS(*parts); i++)
            if (parts[number][i] == name)
                return number;
    return name == X86_REG_RIP ? REG_PC : REG_ANY;
}

static void emit_memory(struct instruction *instruction, enum operation_kind kind, unsigned value,
                        const cs_x86_op *operand)
{
    const x86_op_mem *memory = &operand->mem;
    bool is_segment = memory->segment == X86_REG_FS || memory->segment == X86_REG_GS;
    unsigned base = is_segment ? REG_ANY : number_of(memory->base);
    unsigned index = memory->index == X86_REG_INVALID ? REG_ZERO : REG_ANY;
    emit_access(instruction, kind, value, base, index,
                memory->disp + (base == REG_PC ? instruction->size : 0), operand->size);
}

/* The register that then holds the operand's value. */
static unsigned fetch(struct instruction *instruction, const cs_x86_op *operand, unsigned word)
{
    if (operand->type == X86_OP_REG)
        return operand->size == word ? number_of(operand->reg) : REG_ANY;
    if (operand->type == X86_OP_IMM)
        emit_unary(instruction, OP_ADD, REG_TARGET, REG_ZERO, operand->imm);
    else
        emit_memory(instruction, OP_LOAD, REG_TARGET, operand);
    return REG_TARGET;
}

static void pop(struct instruction *instruction, unsigned target, unsigned size)
{
    emit_access(instruction, OP_LOAD, REG_SCRATCH, RSP, REG_ZERO, 0, size);
    emit_unary(instruction, OP_ADD, RSP, RSP, size);
    emit_unary(instruction, OP_ADD, target, REG_SCRATCH, 0);
}

static void push(struct instruction *instruction, unsigned source, unsigned size)
{
    emit_access(instruction, OP_STORE, source, RSP, REG_ZERO, -(int64_t)size, size);
    emit_unary(instruction, OP_ADD, RSP, RSP, -(int64_t)size);
}

static void branch(struct instruction *instruction, enum flow flow, const cs_x86_op *operand,
                   unsigned word)
{
    if (operand->type == X86_OP_IMM)
        set_flow(instruction, flow, REG_PC, operand->imm - NOMINAL_ADDRESS);
    else
        set_flow(instruction, flow, fetch(instruction, operand, word), 0);
    instruction->has_fixed_target =
        operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
        (operand->mem.base == X86_REG_RIP || operand->mem.base == X86_REG_INVALID);
}

static void call(struct instruction *instruction, const cs_x86_op *operand, unsigned word)
{
    /* Linux's way into the kernel, which pushes three registers. */
    enum { SYSTEM_CALL_POINTER = 0x10, SYSTEM_CALL_BYTES = 16 };
    if (operand->type == X86_OP_IMM && operand->imm == NOMINAL_ADDRESS + instruction->size &&
        word == 4) { /* it only asks where it is */
        emit_unary(instruction, OP_ADD, REG_SCRATCH, REG_PC, instruction->size);
        emit_unary(instruction, OP_ADD, RSP, RSP, -4);
        emit_access(instruction, OP_STORE, REG_SCRATCH, RSP, REG_ZERO, 0, 4);
    } else if (operand->type == X86_OP_MEM && operand->mem.segment == X86_REG_GS && word == 4 &&
               operand->mem.base == X86_REG_INVALID && operand->mem.disp == SYSTEM_CALL_POINTER) {
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_access(instruction, OP_STORE, REG_ANY, RSP, REG_ZERO, -SYSTEM_CALL_BYTES, 4);
        emit_clobber(instruction, RAX);
    } else {
        branch(instruction, FLOW_CALL, operand, word);
    }
}

static bool decode_flow(csh handle, const cs_insn *read, struct instruction *instruction,
                        unsigned word)
{
    const cs_x86_op *first = read->detail->x86.operands;
    switch (read->id) {
    case X86_INS_NOP:
    case X86_INS_INT3:
        instruction->flow = FLOW_PADDING;
        return true;
    case X86_INS_LEA: /* 32-bit code is padded with those that change nothing */
        if (first[1].mem.base != first->reg || first[1].mem.disp ||
            (first[1].mem.index != X86_REG_INVALID && first[1].mem.index != X86_REG_EIZ))
            return false;
        instruction->flow = FLOW_PADDING;
        return true;
    case X86_INS_UD2:
        instruction->flow = FLOW_TRAP;
        return true;
    case X86_INS_HLT:
    case X86_INS_INT:
    case X86_INS_SYSCALL:
        instruction->flow = FLOW_SYSTEM_CALL;
        emit_clobber(instruction, RAX);
        emit_clobber(instruction, RCX);
        emit_clobber(instruction, R11);
        return true;
    case X86_INS_IRETD:
    case X86_INS_IRETQ:
        instruction->ends_interrupt = true;
        set_flow(instruction, FLOW_RETURN, REG_ANY, 0);
        return true;
    case X86_INS_RET:
        pop(instruction, REG_TARGET, word);
        instruction->pops = read->detail->x86.op_count ? (uint8_t)MIN(first->imm, UINT8_MAX) : 0;
        set_flow(instruction, FLOW_RETURN, REG_TARGET, 0);
        return true;
    case X86_INS_CALL:
        call(instruction, first, word);
        return true;
    case X86_INS_LCALL:
    case X86_INS_LJMP:
    case X86_INS_RETF:
    case X86_INS_RETFQ:
    case X86_INS_ENTER:
        instruction->size = 0;
        return true;
    case X86_INS_LOOP:
    case X86_INS_LOOPE:
    case X86_INS_LOOPNE:
    case X86_INS_XBEGIN:
        emit_clobber(instruction, read->id == X86_INS_XBEGIN ? RAX : RCX);
        break;
    default:
        if (!cs_insn_group(handle, read, CS_GRP_JUMP))
            return false;
    }
    branch(instruction, FLOW_JUMP, first, word);
    instruction->is_conditional = read->id != X86_INS_JMP;
    return true;
}

static bool decode_arithmetic(const cs_insn *read, struct instruction *instruction, unsigned word)
{
    const cs_x86_op *first = read->detail->x86.operands, *second = first + 1;
    unsigned target = first->type == X86_OP_REG ? number_of(first->reg) : REG_ANY;
    bool is_whole = target < GENERAL_REGISTERS && first->size == word;
    switch (read->id) {
    case X86_INS_PUSH:
        push(instruction, fetch(instruction, first, word), word);
        return true;
    case X86_INS_PUSHFD:
    case X86_INS_PUSHFQ:
    case X86_INS_PUSHAL:
        push(instruction, REG_ANY, read->id == X86_INS_PUSHAL ? 8 * word : word);
        return true;
    case X86_INS_POPAL:
        for (unsigned number = R8; number-- > 0;)
            emit_clobber(instruction, number == RSP ? REG_ANY : number);
        pop(instruction, REG_ANY, 8 * word);
        return true;
    case X86_INS_POPFD:
    case X86_INS_POP:
    case X86_INS_POPFQ:
        pop(instruction, read->id == X86_INS_POP ? target : REG_ANY,
            read->detail->x86.prefix[2] ? 2 : word);
        return true;
    case X86_INS_LEAVE:
        emit_unary(instruction, OP_ADD, RSP, RBP, 0);
        pop(instruction, RBP, word);
        return true;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
        if (first->type == X86_OP_MEM)
            emit_memory(instruction, OP_STORE, fetch(instruction, second, word), first);
        else if (is_whole)
            emit_unary(instruction, OP_ADD, target, fetch(instruction, second, word), 0);
        else if (first->size == 4 && second->type == X86_OP_IMM)
            emit_unary(instruction, OP_ADD, target, REG_ZERO, (uint32_t)second->imm);
        else
            return false;
        return true;
    case X86_INS_LEA:
        emit_memory(instruction, OP_ADD, is_whole ? target : REG_SCRATCH, second);
        return is_whole;
    case X86_INS_ADD:
    case X86_INS_SUB:
        if (is_whole && second->type == X86_OP_IMM)
            emit_unary(instruction, OP_ADD, target, target,
                       read->id == X86_INS_ADD ? second->imm : -second->imm);
        else if (is_whole)
            emit_binary(instruction, read->id == X86_INS_ADD ? OP_ADD : OP_SUBTRACT, target, target,
                        fetch(instruction, second, word));
        return is_whole;
    case X86_INS_AND:
        if (!is_whole || second->type != X86_OP_IMM)
            return false;
        emit_unary(instruction, OP_AND, target, target, second->imm);
        return true;
    default:
        return false;
    }
}

static void decode_other(csh handle, const cs_insn *read, struct instruction *instruction)
{
    const cs_x86 *detail = &read->detail->x86;
    bool compares = read->id == X86_INS_CMP || read->id == X86_INS_TEST || read->id == X86_INS_BT;
    for (unsigned i = 0; i < detail->op_count && read->id != X86_INS_LEA; i++)
        if (detail->operands[i].type == X86_OP_MEM)
            emit_memory(instruction, OP_LOAD, REG_SCRATCH, &detail->operands[i]);
    if (compares)
        return;
    /* Capstone's lists leave some registers out. */
    unsigned written = read->id == X86_INS_CMPXCHG ? 1U << RAX : 0;
    if (detail->op_count && detail->operands[0].type == X86_OP_REG &&
        number_of(detail->operands[0].reg) < GENERAL_REGISTERS)
        written |= 1U << number_of(detail->operands[0].reg);
    cs_regs reads, writes;
    uint8_t read_count = 0, write_count = 0;
    cs_regs_access(handle, read, reads, &read_count, writes, &write_count);
    for (unsigned i = 0; i < write_count; i++)
        if (number_of(writes[i]) < GENERAL_REGISTERS)
            written |= 1U << number_of(writes[i]);
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        if (written >> number & 1)
            emit_clobber(instruction, number);
}

/* Capstone 4 lacks much of AVX-512, which glibc's string functions use. No instruction with a VEX
   or EVEX prefix branches or is used on the stack pointer, and its length follows from its form. */
static void decode_vector(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    uint8_t padded[16] = {0};
    memcpy(padded, bytes, MIN(size, sizeof padded));
    unsigned prefix = *padded == 0xc5 ? 2 : *padded == 0xc4 ? 3 : 4;
    unsigned map = prefix == 2 ? 1 : padded[1] & 7U, opcode = padded[prefix];
    unsigned form = padded[prefix + 1], mode = form >> 6, base = form & 7, length = prefix + 2;
    if (mode != 3 && base == RSP)
        base = padded[length++] & 7U;
    length += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == RBP) ? 4 : 0;
    length += map == 3 || (map == 1 && ((opcode & ~3U) == 0x70 || opcode == 0xc2 ||
                                        (opcode >= 0xc4 && opcode <= 0xc6)));
    if (mode != 3 && (base == RSP || base == RBP))
        emit_access(instruction, OP_LOAD, REG_SCRATCH, base, REG_ANY, 0, 1);
    for (unsigned number = 0; number < GENERAL_REGISTERS; number++)
        if (number != RSP && number != RBP)
            emit_clobber(instruction, number);
    instruction->size = length <= size ? (uint8_t)length : 0;
}

/* Capstone 4 lacks rdssp and incssp too, which setjmp and the unwinder use. */
static void decode_shadow_stack(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    bool is_wide = size >= 5 && (bytes[1] & 0xfe) == 0x48;
    const uint8_t *opcode = bytes + 1 + is_wide;
    if (size < 4 || bytes[0] != 0xf3 || opcode[0] != 0x0f)
        return;
    bool reads = opcode[1] == 0x1e && opcode[2] >> 3 == 031;
    if (reads)
        emit_clobber(instruction, (is_wide && bytes[1] & 1 ? R8 : 0) + (opcode[2] & 7U));
    if (reads || (opcode[1] == 0xae && opcode[2] >> 3 == 035))
        instruction->size = 4 + is_wide;
}

static void decode(struct decoder *decoder, const uint8_t *bytes, size_t size,
                   G_GNUC_UNUSED bool is_thumb, struct instruction *instruction)
{
    enum { EVEX = 0x62, VEX3 = 0xc4, VEX2 = 0xc5 };
    unsigned word = decoder->image->word_size;
    const cs_insn *read = *bytes == EVEX
                              ? NULL
                              : disassemble(decoder, 0, CS_ARCH_X86,
                                            word == 8 ? CS_MODE_64 : CS_MODE_32, bytes, size);
    if (!read) {
        if (*bytes == EVEX || *bytes == VEX3 || *bytes == VEX2)
            decode_vector(bytes, size, instruction);
        else
            decode_shadow_stack(bytes, size, instruction);
        return;
    }
    csh handle = decoder->disassemblers[0].handle;
    instruction->size = (uint8_t)read->size;
    instruction->may_unmask = read->id == X86_INS_STI;
    if (!decode_flow(handle, read, instruction, word) &&
        !decode_arithmetic(read, instruction, word))
        decode_other(handle, read, instruction);
}

const struct processor x86_64_processor = {.decode = decode,
                                           .kept_by_calls =
                                               1U << RBX | 1U << RSP | 1U << RBP | 0xfU << R12,
                                           .stack_pointer = RSP,
                                           .frame_pointer = RBP,
                                           .link = REG_SCRATCH,
                                           .arguments = {RDI, RSI, RDX, RCX},
                                           .pushed_by_call = 8,
                                           .red_zone = 128};

const struct processor i386_processor = {.decode = decode,
                                         .kept_by_calls = 1U << RBX | 1U << RSP | 1U << RBP |
                                                          1U << RSI | 1U << RDI,
                                         .stack_pointer = RSP,
                                         .frame_pointer = RBP,
                                         .link = REG_SCRATCH,
                                         .arguments = {REG_ANY, REG_ANY, REG_ANY, REG_ANY},
                                         .pushed_by_call = 4,
                                         .data_pointer = RBX,
                                         .data_base = "_GLOBAL_OFFSET_TABLE_",
                                         .moves_data_base = true};
