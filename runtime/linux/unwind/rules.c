/* SPDX-License-Identifier: 0BSD */
#include "unwind/rules.h"

/* Those of DWARF's operations that compilers, linkers and assembly use to describe frames. */
enum operation {
    DEREF = 0x06,
    CONST1U = 0x08,
    CONST8S = 0x0f,
    CONSTU,
    CONSTS,
    DUP,
    DROP,
    AND = 0x1a,
    MINUS = 0x1c,
    MUL = 0x1e,
    OR = 0x21,
    PLUS,
    PLUS_UCONST,
    SHL,
    SHR,
    GE = 0x2a,
    LIT0 = 0x30,
    BREG0 = 0x70,
    IN_A_FAMILY = 32
};

enum { MOST_OPERANDS = 8 };

struct machine {
    const struct memprof_registers *registers;
    struct memprof_readable *readable;
    uintptr_t operands[MOST_OPERANDS];
    size_t count;
};

struct memprof_readable memprof_readable_page(uintptr_t place)
{
    uintptr_t page = place & -(uintptr_t)MEMPROF_SMALLEST_PAGE;
    bool is_there = page && memprof_access((const void *)page, 1) == MEMPROF_READABLE;
    return (struct memprof_readable){page, is_there ? MEMPROF_SMALLEST_PAGE : 0};
}

static bool push(struct machine *machine, uintptr_t value)
{
    if (machine->count == MOST_OPERANDS)
        return false;
    machine->operands[machine->count++] = value;
    return true;
}

static bool combine(unsigned operation, uintptr_t *left, uintptr_t right)
{
    switch (operation) {
    case AND:
        *left &= right;
        return true;
    case MINUS:
        *left -= right;
        return true;
    case MUL:
        *left *= right;
        return true;
    case OR:
        *left |= right;
        return true;
    case PLUS:
        *left += right;
        return true;
    case SHL:
        *left <<= right % (8 * sizeof right);
        return true;
    case SHR:
        *left >>= right % (8 * sizeof right);
        return true;
    case GE:
        *left = (intptr_t)*left >= (intptr_t)right;
        return true;
    default:
        return false;
    }
}

static bool operate(struct machine *machine, struct memprof_bytes *code)
{
    unsigned operation = memprof_take_byte(code);
    if (operation - LIT0 < IN_A_FAMILY)
        return push(machine, operation - LIT0);
    if (operation - BREG0 < IN_A_FAMILY)
        return memprof_is_known(machine->registers, operation - BREG0) &&
               push(machine, machine->registers->values[operation - BREG0] +
                                 memprof_take_leb128(code, true));
    if (operation >= CONST1U && operation <= CONST8S)
        return push(machine,
                    memprof_take_number(code, 1U << (operation - CONST1U) / 2, operation % 2));
    if (operation == CONSTU || operation == CONSTS)
        return push(machine, memprof_take_leb128(code, operation == CONSTS));
    if (machine->count == 0)
        return false;
    uintptr_t *top = &machine->operands[machine->count - 1];
    if (operation == DEREF)
        return memprof_read_word(machine->readable, *top, top);
    if (operation == DUP)
        return push(machine, *top);
    if (operation == PLUS_UCONST)
        return combine(PLUS, top, memprof_take_leb128(code, false));
    machine->count--;
    return operation == DROP || (machine->count > 0 && combine(operation, top - 1, *top));
}

static bool evaluate(struct machine machine, struct memprof_bytes code, uintptr_t *result)
{
    while (code.next < code.end)
        if (!operate(&machine, &code))
            return false;
    *result = machine.count ? machine.operands[machine.count - 1] : 0;
    return machine.count > 0 && !code.has_overrun;
}

/* The machine has the CFA as its one operand, unless this is the CFA's own rule. */
static bool follow(const struct memprof_row *row, struct memprof_rule rule, struct machine machine,
                   uintptr_t *value)
{
    switch (rule.kind) {
    case MEMPROF_IN_REGISTER:
        if (!memprof_is_known(machine.registers, (unsigned)rule.operand))
            return false;
        *value = machine.registers->values[rule.operand];
        return true;
    case MEMPROF_AT_OFFSET:
    case MEMPROF_IS_OFFSET:
        *value = machine.operands[0] + (uintptr_t)(intptr_t)rule.operand;
        break;
    case MEMPROF_AT_EXPRESSION:
    case MEMPROF_IS_EXPRESSION:
        if (!evaluate(machine, memprof_expression_of(row, rule), value))
            return false;
        break;
    default:
        return false;
    }
    return rule.kind == MEMPROF_IS_OFFSET || rule.kind == MEMPROF_IS_EXPRESSION ||
           memprof_read_word(machine.readable, *value, value);
}

void memprof_apply_row(const struct memprof_row *row, struct memprof_registers *registers,
                       struct memprof_readable *readable)
{
    const struct memprof_registers old = *registers;
    struct machine machine = {&old, readable, {0}, 0};
    bool has_base = memprof_is_known(&old, row->cfa.base);
    machine.operands[0] = has_base ? old.values[row->cfa.base] : 0;
    if ((!has_base && row->cfa.kind == MEMPROF_IS_OFFSET) ||
        !follow(row, row->cfa, machine, &machine.operands[0])) {
        registers->known = 0;
        return;
    }
    machine.count = 1;
    registers->values[MEMPROF_STACK_REGISTER] = machine.operands[0];
    for (unsigned number = 0; number < MEMPROF_REGISTER_COUNT; number++) {
        uint64_t bit = UINT64_C(1) << number;
        if (row->registers[number].kind == MEMPROF_UNCHANGED)
            continue;
        bool is_found = follow(row, row->registers[number], machine, &registers->values[number]);
        registers->known = is_found ? registers->known | bit : registers->known & ~bit;
    }
}

bool memprof_is_frame_expression(const struct memprof_row *row, struct memprof_rule rule,
                                 bool is_load, int32_t *offset)
{
    struct memprof_bytes code = memprof_expression_of(row, rule);
    if (memprof_take_byte(&code) != BREG0 + MEMPROF_FRAME_REGISTER)
        return false;
    *offset = (int32_t)memprof_take_leb128(&code, true);
    return (!is_load || memprof_take_byte(&code) == DEREF) && code.next == code.end;
}
