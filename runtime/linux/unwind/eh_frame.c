/* SPDX-License-Identifier: 0BSD */
/* DWARF's call frame information, in the form that the Linux Standard Base gives it. */
#include "unwind/tables.h"

/* How a pointer is encoded. */
enum {
    FORMAT = 0x07,
    FORMAT_LEB128 = 1,
    FORMAT_8_BYTES = 4,
    IS_SIGNED = 0x08,
    BASE = 0x70,
    FROM_HERE = 0x10,
    SIGNED_WORD_FROM_INDEX = 0x3b
};

enum instruction {
    NOP,
    SET_LOC,
    ADVANCE_LOC1,
    ADVANCE_LOC2,
    ADVANCE_LOC4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_OFFSET,
    VAL_OFFSET_SF,
    VAL_EXPRESSION,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE,
    /* These have an operand in their low bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0
};

enum { MOST_REMEMBERED = 4, NO_REGISTER = MEMPROF_REGISTER_COUNT };

struct program {
    struct memprof_row *row, initial, remembered[MOST_REMEMBERED];
    unsigned depth, encoding;
    uintptr_t code_unit, data_unit, return_column, location;
    bool has_augmentation;
};

static uintptr_t take_pointer(struct memprof_bytes *bytes, unsigned encoding)
{
    uintptr_t base = (encoding & BASE) == FROM_HERE ? bytes->next : 0;
    unsigned format = encoding & FORMAT;
    bytes->has_overrun |= format > FORMAT_8_BYTES;
    if (format == FORMAT_LEB128 || format > FORMAT_8_BYTES)
        return base + memprof_take_leb128(bytes, encoding & IS_SIGNED);
    return base + memprof_take_number(bytes, format ? 1U << (format - 1) : sizeof(void *),
                                      encoding & IS_SIGNED);
}

/* The last description that starts at or before ADDRESS, or 0. All linkers write the same index. */
static uintptr_t search_index(const struct dl_phdr_info *module, uintptr_t address)
{
    struct entry {
        int32_t function, description;
    };
    struct memprof_bytes bytes = memprof_table_bytes(module, PT_GNU_EH_FRAME);
    uintptr_t index = bytes.next;
    unsigned version = memprof_take_byte(&bytes), frames_encoding = memprof_take_byte(&bytes),
             count_encoding = memprof_take_byte(&bytes), entry_encoding = memprof_take_byte(&bytes);
    take_pointer(&bytes, frames_encoding);
    size_t low = 0, high = take_pointer(&bytes, count_encoding);
    if (bytes.has_overrun || version != 1 || entry_encoding != SIGNED_WORD_FROM_INDEX ||
        bytes.next % sizeof(int32_t) != 0 || high > (bytes.end - bytes.next) / sizeof(struct entry))
        return 0;
    const struct entry *entries = (const struct entry *)bytes.next;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries[middle].function <= (intptr_t)(address - index))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + (uintptr_t)(intptr_t)entries[low - 1].description : 0;
}

static struct memprof_bytes record_at(const struct dl_phdr_info *module, uintptr_t address)
{
    struct memprof_bytes bytes = memprof_segment_bytes(module, address, PF_R);
    return memprof_take_bytes(&bytes, memprof_take_number(&bytes, sizeof(uint32_t), false));
}

static struct memprof_bytes take_block(struct memprof_bytes *bytes)
{
    return memprof_take_bytes(bytes, memprof_take_leb128(bytes, false));
}

static uint8_t place_of(const struct program *program, uintptr_t column)
{
    if (column < MEMPROF_REGISTER_COUNT)
        return (uint8_t)column;
    return column == program->return_column ? MEMPROF_REGISTER_COUNT - 1 : NO_REGISTER;
}

/* Reads a common information entry up to its instructions. */
static bool read_common_part(struct program *program, struct memprof_bytes *bytes)
{
    uintptr_t identifier = memprof_take_number(bytes, sizeof(uint32_t), false);
    unsigned version = memprof_take_byte(bytes);
    struct memprof_bytes letters = *bytes;
    while (memprof_take_byte(bytes))
        continue;
    /* Version 4 states the sizes of an address and of a segment selector. */
    memprof_take_bytes(bytes, version == 4 ? 2 : 0);
    program->code_unit = memprof_take_leb128(bytes, false);
    program->data_unit = memprof_take_leb128(bytes, true);
    program->return_column =
        version == 1 ? memprof_take_byte(bytes) : memprof_take_leb128(bytes, false);
    program->row->return_register = place_of(program, program->return_column);
    unsigned letter = memprof_take_byte(&letters);
    program->has_augmentation = letter == 'z';
    if (identifier != 0 || !program->has_augmentation)
        return identifier == 0 && letter == 0;
    struct memprof_bytes data = take_block(bytes);
    while ((letter = memprof_take_byte(&letters))) {
        if (letter == 'R')
            program->encoding = memprof_take_byte(&data);
        else if (letter == 'P')
            take_pointer(&data, memprof_take_byte(&data));
        else if (letter == 'L')
            memprof_take_byte(&data);
        program->row->is_signal_frame |= letter == 'S';
    }
    return !data.has_overrun;
}

static int32_t take_offset(const struct program *program, struct memprof_bytes *bytes,
                           bool is_signed)
{
    return (int32_t)(memprof_take_leb128(bytes, is_signed) * program->data_unit);
}

static int32_t take_expression(const struct program *program, struct memprof_bytes *bytes)
{
    int32_t distance = (int32_t)(bytes->next - program->row->description);
    bytes->has_overrun |= program->row->description + (uintptr_t)(intptr_t)distance != bytes->next;
    take_block(bytes);
    return distance;
}

static void set_register(struct program *program, struct memprof_bytes *bytes,
                         enum instruction instruction, uintptr_t column)
{
    uint8_t place = place_of(program, column);
    struct memprof_rule rule = {0};
    switch (instruction) {
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
        rule.kind = MEMPROF_AT_OFFSET;
        rule.operand = take_offset(program, bytes, instruction == OFFSET_EXTENDED_SF);
        break;
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
        rule.kind = MEMPROF_IS_OFFSET;
        rule.operand = take_offset(program, bytes, instruction == VAL_OFFSET_SF);
        break;
    case EXPRESSION:
    case VAL_EXPRESSION:
        rule.kind = instruction == EXPRESSION ? MEMPROF_AT_EXPRESSION : MEMPROF_IS_EXPRESSION;
        rule.operand = take_expression(program, bytes);
        break;
    case REGISTER:
        rule.kind = MEMPROF_IN_REGISTER;
        rule.operand = place_of(program, memprof_take_leb128(bytes, false));
        break;
    case RESTORE_EXTENDED:
        rule = place == NO_REGISTER ? rule : program->initial.registers[place];
        break;
    default:
        rule.kind = instruction == UNDEFINED ? MEMPROF_UNDEFINED : MEMPROF_UNCHANGED;
    }
    if (place != NO_REGISTER)
        program->row->registers[place] = rule;
}

static void set_cfa(struct program *program, struct memprof_bytes *bytes,
                    enum instruction instruction)
{
    struct memprof_rule *cfa = &program->row->cfa;
    if (instruction == DEF_CFA_EXPRESSION) {
        *cfa = (struct memprof_rule){take_expression(program, bytes), MEMPROF_IS_EXPRESSION, 0};
        return;
    }
    cfa->kind = MEMPROF_IS_OFFSET;
    if (instruction != DEF_CFA_OFFSET && instruction != DEF_CFA_OFFSET_SF)
        cfa->base = place_of(program, memprof_take_leb128(bytes, false));
    if (instruction == DEF_CFA_SF || instruction == DEF_CFA_OFFSET_SF)
        cfa->operand = take_offset(program, bytes, true);
    else if (instruction != DEF_CFA_REGISTER)
        cfa->operand = (int32_t)memprof_take_leb128(bytes, false);
}

static bool obey(struct program *program, struct memprof_bytes *bytes)
{
    unsigned byte = memprof_take_byte(bytes), operand = byte % ADVANCE_LOC;
    enum instruction instruction = byte < ADVANCE_LOC ? byte : byte - operand;
    switch (instruction) {
    case SET_LOC:
        program->location = take_pointer(bytes, program->encoding);
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        operand = (unsigned)memprof_take_number(bytes, 1U << (instruction - ADVANCE_LOC1), false);
        /* fall through */
    case ADVANCE_LOC:
        program->location += operand * program->code_unit;
        return true;
    case OFFSET:
    case RESTORE:
        set_register(program, bytes, instruction == OFFSET ? OFFSET_EXTENDED : RESTORE_EXTENDED,
                     operand);
        return true;
    case OFFSET_EXTENDED:
    case RESTORE_EXTENDED:
    case UNDEFINED:
    case SAME_VALUE:
    case REGISTER:
    case EXPRESSION:
    case OFFSET_EXTENDED_SF:
    case VAL_OFFSET:
    case VAL_OFFSET_SF:
    case VAL_EXPRESSION:
        set_register(program, bytes, instruction, memprof_take_leb128(bytes, false));
        return true;
    case DEF_CFA:
    case DEF_CFA_REGISTER:
    case DEF_CFA_OFFSET:
    case DEF_CFA_EXPRESSION:
    case DEF_CFA_SF:
    case DEF_CFA_OFFSET_SF:
        set_cfa(program, bytes, instruction);
        return true;
    case REMEMBER_STATE:
        if (program->depth == MOST_REMEMBERED)
            return false;
        program->remembered[program->depth++] = *program->row;
        return true;
    case RESTORE_STATE:
        if (program->depth == 0)
            return false;
        *program->row = program->remembered[--program->depth];
        return true;
    case GNU_ARGS_SIZE:
        memprof_take_leb128(bytes, false);
        return true;
    default:
        return instruction == NOP || instruction == NEGATE_RA_STATE;
    }
}

static bool run_up_to(struct program *program, struct memprof_bytes bytes, uintptr_t address)
{
    while (bytes.next < bytes.end && program->location <= address)
        if (!obey(program, &bytes))
            return false;
    return !bytes.has_overrun;
}

bool memprof_read_eh_frame(const struct dl_phdr_info *module, uintptr_t address,
                           struct memprof_row *row)
{
    *row = (struct memprof_row){.description = search_index(module, address)};
    struct program program;
    program.row = row;
    program.initial = *row;
    program.depth = program.encoding = 0;
    struct memprof_bytes own = record_at(module, row->description);
    uintptr_t here = own.next;
    struct memprof_bytes common =
        record_at(module, here - memprof_take_number(&own, sizeof(uint32_t), false));
    if (!row->description || !read_common_part(&program, &common))
        return false;
    row->function = program.location = take_pointer(&own, program.encoding);
    if (address - row->function >= take_pointer(&own, program.encoding & FORMAT) ||
        row->return_register == NO_REGISTER || !run_up_to(&program, common, address))
        return false;
    if (program.has_augmentation)
        take_block(&own);
    program.initial = *row;
    return run_up_to(&program, own, address) && row->cfa.kind != MEMPROF_UNCHANGED;
}
