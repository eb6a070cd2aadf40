/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs instructions on what is known of the registers. A depth is only ever rounded up. */
#include "config.h"

#include "bound/values.h"

/* No stack is as large, and sums of such depths cannot overflow. */
#define GREATEST_DEPTH (INT64_C(1) << 40)

enum { NULL_PAGE = 4096 };
/* A Cortex-M's VTOR, which says where its vector table is. */
#define VECTOR_BASE_REGISTER 0xe000ed08

static const struct value unknown = {VALUE_UNKNOWN, 0};

static struct value constant_of(const struct image *image, uint64_t number)
{
    return (struct value){VALUE_CONSTANT,
                          (int64_t)(image->word_size == 4 ? (uint32_t)number : number)};
}

static int64_t as_signed(const struct image *image, int64_t number)
{
    return image->word_size == 4 ? (int32_t)number : number;
}

static bool is_on_stack(struct value value)
{
    return value.kind == VALUE_STACK || value.kind == VALUE_DYNAMIC;
}

struct value value_plus(const struct image *image, struct value value, int64_t constant)
{
    constant = as_signed(image, constant);
    switch (value.kind) {
    case VALUE_CONSTANT:
    case VALUE_INDEXED:
        value.number = constant_of(image, (uint64_t)value.number + (uint64_t)constant).number;
        return value;
    case VALUE_STACK:
    case VALUE_TASK_STACK:
        if (constant < -GREATEST_DEPTH || constant > GREATEST_DEPTH ||
            ABS(value.number) > GREATEST_DEPTH)
            return (struct value){VALUE_DYNAMIC, 0};
        value.number -= constant;
        return value;
    case VALUE_ENTRY:
    case VALUE_LOADER:
    case VALUE_REPLACED:
        return constant ? unknown : value;
    default:
        return value;
    }
}

static struct value add(const struct image *image, struct value left, struct value right)
{
    if (right.kind == VALUE_CONSTANT && left.kind != VALUE_UNKNOWN && left.kind != VALUE_ENTRY)
        return value_plus(image, left, right.number);
    if (right.kind == VALUE_CONSTANT)
        return right.number ? (struct value){VALUE_INDEXED, right.number} : left;
    if (left.kind == VALUE_CONSTANT)
        return add(image, right, left);
    if (is_on_stack(left) || is_on_stack(right))
        return (struct value){VALUE_DYNAMIC, 0};
    bool stays = left.kind == VALUE_RETURN || left.kind == VALUE_INDEXED ||
                 left.kind == VALUE_OTHER_STACK || left.kind == VALUE_OUTSIDE;
    return stays ? left : unknown;
}

static struct value mask(const struct image *image, struct registers *registers, struct value value,
                         int64_t bits)
{
    if (value.kind == VALUE_CONSTANT)
        return constant_of(image, (uint64_t)value.number & (uint64_t)bits);
    bits = as_signed(image, bits);
    if (bits >= 0 || bits < -GREATEST_DEPTH)
        return unknown;
    if (value.kind != VALUE_STACK && value.kind != VALUE_TASK_STACK)
        return value.kind == VALUE_DYNAMIC || value.kind == VALUE_OTHER_STACK ? value : unknown;
    /* The caller's stack pointer is a multiple of a word, at least. */
    int64_t odd_bytes = (int64_t)image->word_size - 1;
    registers->is_inexact = true;
    value.number += value.number & odd_bytes ? ~bits : ~bits & ~odd_bytes;
    return value;
}

static struct value load(const struct image *image, const struct registers *registers,
                         struct value place, const struct operation *operation)
{
    if (place.kind == VALUE_INDEXED)
        return (struct value){VALUE_ENTRY, place.number};
    if (operation->size != image->word_size)
        return place.kind == VALUE_OUTSIDE ? place : unknown;
    for (unsigned i = 0; i < SLOTS && place.kind == VALUE_STACK; i++) {
        const struct stack_slot *slot = &registers->slots[i];
        /* A variable on the stack may change unseen, so code there counts only for a return. */
        if (slot->value.kind != VALUE_UNKNOWN && slot->depth == place.number &&
            (slot->value.kind != VALUE_CONSTANT || operation->target == REG_TARGET))
            return slot->value;
    }
    if (place.kind != VALUE_CONSTANT)
        return place.kind == VALUE_OUTSIDE ? place : unknown;
    uint64_t address = (uint64_t)place.number, word = 0;
    const struct image_section *section = image_section_at(image, address);
    const struct loader_word *filled = image_loader_word(image, address);
    /* The lowest addresses are read only on ways that a test for null rules out. */
    if ((address < NULL_PAGE && operation->kind != OP_LITERAL) || (filled && filled->is_unknown))
        return unknown;
    if (filled && (!section || section->is_constant))
        return filled->import || filled->is_resolver ? (struct value){VALUE_LOADER, place.number}
                                                     : constant_of(image, filled->value);
    if (!section)
        return image_has_memory(image, address) ? unknown : (struct value){VALUE_OUTSIDE, 0};
    return (section->is_constant || operation->kind == OP_LITERAL) &&
                   image_read(image, address, operation->size, &word)
               ? constant_of(image, word)
               : unknown;
}

void evaluation_lose_stack(struct evaluation *evaluation, struct value stack_pointer,
                           uint64_t address)
{
    enum stack_fault fault = stack_pointer.kind == VALUE_DYNAMIC ? STACK_VARIES : STACK_SWITCHES;
    if (evaluation->fault == STACK_IS_KNOWN ||
        (evaluation->fault == STACK_SWITCHES && fault == STACK_VARIES)) {
        evaluation->fault = fault;
        evaluation->fault_address = address;
    }
}

static bool is_call_register(const struct evaluation *evaluation, unsigned number)
{
    return number < 32 && evaluation->processor->call_registers >> number & 1;
}

static void note_address(struct evaluation *evaluation, struct value value, unsigned holder)
{
    if (value.kind == VALUE_LOADER ||
        (value.kind == VALUE_CONSTANT &&
         image_may_start_function(evaluation->image, (uint64_t)value.number)))
        g_array_append_val(is_call_register(evaluation, holder) ? evaluation->targets
                                                                : evaluation->addresses,
                           value);
}

static void note_variable(struct evaluation *evaluation, struct value value)
{
    const struct image_symbol *object =
        evaluation->variables && value.kind == VALUE_CONSTANT
            ? image_object_around(evaluation->image, (uint64_t)value.number)
            : NULL;
    if (object)
        g_hash_table_add(evaluation->variables, GSIZE_TO_POINTER(object->address));
}

/* The register may hold the base of the data, which the function has kept on its stack. */
static void note_offset_from_data_base(struct evaluation *evaluation,
                                       const struct operation *operation)
{
    struct value place =
        constant_of(evaluation->image, evaluation->data_base + (uint64_t)operation->constant);
    note_variable(evaluation, place);
    if (operation->kind == OP_ADD && image_function_at(evaluation->image, (uint64_t)place.number))
        note_address(evaluation, place, REG_TARGET);
}

/* The first of two instructions that form an address. Its result is none. */
static bool is_upper_half(const struct operation *operation)
{
    return operation->kind == OP_AND || (operation->kind == OP_ADD && operation->left >= REG_ZERO &&
                                         operation->constant % 4096 == 0);
}

static void store(struct evaluation *evaluation, struct registers *registers, struct value place,
                  struct value value, uint64_t address)
{
    struct value stack_pointer = registers->values[evaluation->processor->stack_pointer];
    if (stack_pointer.kind == VALUE_DYNAMIC || place.kind == VALUE_OTHER_STACK)
        evaluation_lose_stack(evaluation, stack_pointer, address);
    if (place.kind == VALUE_TASK_STACK)
        evaluation->task_stack_bytes = MAX(evaluation->task_stack_bytes, place.number);
    if (place.kind != VALUE_STACK)
        return;
    evaluation->deepest = MAX(evaluation->deepest, place.number);
    struct stack_slot *returns = &registers->slots[SLOT_RETURN],
                      *code = &registers->slots[SLOT_CODE];
    if (code->depth == place.number)
        code->value = unknown;
    if (value.kind == VALUE_RETURN && returns->value.kind != VALUE_RETURN)
        *returns = (struct stack_slot){place.number, value};
    else if (returns->value.kind != VALUE_UNKNOWN && returns->depth == place.number &&
             value.kind != VALUE_RETURN && !registers->is_inexact)
        returns->value = (struct value){VALUE_REPLACED, 0};
    else if (value.kind == VALUE_CONSTANT &&
             image_function_at(evaluation->image, (uint64_t)value.number))
        *code = (struct stack_slot){place.number, value};
}

/* A switch alone is harmless, as in longjmp. To come back from one hides what happened there. */
static struct value new_stack_pointer(struct evaluation *evaluation, struct value old,
                                      struct value value, uint64_t address)
{
    if (old.kind != VALUE_STACK && old.kind != VALUE_CONSTANT && value.kind != old.kind &&
        (old.kind == VALUE_DYNAMIC || value.kind == VALUE_STACK))
        evaluation_lose_stack(evaluation, old, address);
    if (value.kind == VALUE_STACK)
        evaluation->deepest_pointer = MAX(evaluation->deepest_pointer, value.number);
    return is_on_stack(value) || value.kind == VALUE_CONSTANT
               ? value
               : (struct value){VALUE_OTHER_STACK, 0};
}

/* Thumb code has short addresses where flash starts at 0, and plain numbers must not pass for them.
   It forms one from a literal, from two halves, or from the program counter. */
static bool may_form_address(const struct evaluation *evaluation, const struct operation *operation)
{
    if (operation->kind == OP_NUMBER || operation->target == REG_SCRATCH ||
        operation->target == REG_TARGET)
        return false;
    return !evaluation->image->thumb_bit || operation->kind == OP_LITERAL ||
           operation->kind == OP_LOAD || operation->left == REG_SCRATCH ||
           operation->right == REG_SCRATCH;
}

static void assign(struct evaluation *evaluation, struct registers *registers,
                   const struct operation *operation, struct value value, uint64_t address)
{
    const struct processor *processor = evaluation->processor;
    struct value *target = &registers->values[operation->target];
    bool is_copy = operation->kind == OP_ADD && operation->right == REG_ZERO &&
                   operation->constant == 0 && operation->left < REG_SCRATCH;
    if (operation->target == processor->stack_pointer)
        value = new_stack_pointer(evaluation, *target, value, address);
    else if (is_on_stack(value) && !(is_copy && operation->target == processor->frame_pointer))
        evaluation->points_into_stack = true;
    else if ((!is_copy || is_call_register(evaluation, operation->left)) &&
             may_form_address(evaluation, operation) &&
             (!is_upper_half(operation) ||
              image_function_at(evaluation->image, (uint64_t)value.number)))
        note_address(evaluation, value, operation->target);
    if (!is_copy && !is_upper_half(operation) && operation->kind != OP_NUMBER)
        note_variable(evaluation, value);
    *target = value;
}

static void operate(struct evaluation *evaluation, struct registers *registers,
                    const struct operation *operation, uint64_t address)
{
    const struct image *image = evaluation->image;
    struct value left = registers_read(registers, operation->left, address);
    struct value right = registers_read(registers, operation->right, address), result = unknown;
    uint64_t bits = (uint64_t)left.number, constant = (uint64_t)operation->constant;
    switch (operation->kind) {
    case OP_SUBTRACT:
        if (right.kind == VALUE_CONSTANT)
            result = value_plus(image, left, (int64_t) - (uint64_t)right.number);
        else if (left.kind != VALUE_CONSTANT && !is_on_stack(right))
            result = add(image, left, unknown);
        break;
    case OP_AND:
        result = mask(image, registers, left, operation->constant);
        break;
    case OP_OR:
        if (left.kind == VALUE_CONSTANT)
            result = constant_of(image, bits | constant);
        else if (constant <= 1 && !is_on_stack(left)) /* the Thumb bit */
            result = left;
        break;
    case OP_SHIFT:
        if (left.kind == VALUE_CONSTANT && constant < 64)
            result = constant_of(image, bits << constant);
        break;
    default:
        /* An index beside an address that the instruction holds counts from that address. */
        result = add(image, value_plus(image, left, operation->constant), right);
    }
    if (evaluation->data_base && left.kind == VALUE_UNKNOWN && operation->left < REG_SCRATCH)
        note_offset_from_data_base(evaluation, operation);
    if (operation->kind == OP_LOAD || operation->kind == OP_LITERAL ||
        operation->kind == OP_STORE) {
        evaluation->uses_vector_base |=
            result.kind == VALUE_CONSTANT && result.number == VECTOR_BASE_REGISTER;
        evaluation->points_into_stack |= result.kind == VALUE_DYNAMIC;
        note_variable(evaluation, value_plus(image, left, operation->constant));
    }
    if (operation->kind == OP_STORE) {
        /* REG_TARGET holds a constant in the instruction. */
        if (operation->target == REG_TARGET || is_call_register(evaluation, operation->target))
            note_address(evaluation, registers->values[operation->target], REG_TARGET);
        store(evaluation, registers, result,
              operation->size == image->word_size
                  ? registers_read(registers, operation->target, address)
                  : unknown,
              address);
        return;
    }
    if (operation->kind == OP_LOAD || operation->kind == OP_LITERAL) {
        if (result.kind == VALUE_STACK && evaluation->processor->red_zone) /* it may write too */
            evaluation->deepest = MAX(evaluation->deepest, result.number);
        if (operation->kind == OP_LITERAL && evaluation->literals && result.kind == VALUE_CONSTANT)
            g_hash_table_add(evaluation->literals, GSIZE_TO_POINTER(result.number));
        result = load(image, registers, result, operation);
    }
    assign(evaluation, registers, operation, result, address);
}

/* Start-up code gives the stack pointer a fixed address, on some processors in two halves. What
   follows is counted as if it went on below the deepest place so far. */
static void settle_new_stack(struct evaluation *evaluation, struct registers *registers,
                             const struct instruction *last)
{
    struct value *stack_pointer = &registers->values[evaluation->processor->stack_pointer];
    const struct operation *operation = last->operations;
    if (stack_pointer->kind != VALUE_CONSTANT ||
        (last->size == 4 && last->operation_count == 1 && is_upper_half(operation)))
        return;
    *stack_pointer = (struct value){VALUE_STACK, evaluation->deepest_pointer};
    registers->is_inexact = true;
}

void evaluate(struct evaluation *evaluation, struct registers *registers,
              const struct instruction *instruction, uint64_t address)
{
    static const struct instruction nothing;
    unsigned stack_pointer = evaluation->processor->stack_pointer;
    if (instruction->operation_count != 1 || instruction->operations->left != stack_pointer ||
        instruction->operations->target != stack_pointer)
        settle_new_stack(evaluation, registers, &nothing);
    for (unsigned i = 0; i < instruction->operation_count; i++)
        operate(evaluation, registers, &instruction->operations[i], address);
    settle_new_stack(evaluation, registers, instruction);
}

struct registers registers_at_entry(const struct processor *processor, unsigned link)
{
    struct registers registers = {0};
    struct value return_address = {VALUE_RETURN, 0};
    registers.values[processor->stack_pointer] =
        (struct value){VALUE_STACK, processor->pushed_by_call};
    if (processor->pushed_by_call)
        registers.slots[SLOT_RETURN] =
            (struct stack_slot){processor->pushed_by_call, return_address};
    else
        registers.values[link] = return_address;
    return registers;
}

struct value registers_read(const struct registers *registers, unsigned number, uint64_t address)
{
    switch (number) {
    case REG_ZERO:
        return (struct value){VALUE_CONSTANT, 0};
    case REG_PC:
        return (struct value){VALUE_CONSTANT, (int64_t)address};
    case REG_ANY:
        return unknown;
    case REG_TASK_STACK:
        return (struct value){VALUE_TASK_STACK, 0};
    default:
        return registers->values[number];
    }
}

void registers_after_call(struct registers *registers, const struct processor *processor)
{
    for (unsigned number = 0; number < REG_TRACKED; number++)
        if (!(processor->kept_by_calls >> number & 1))
            registers->values[number] = unknown;
    registers->slots[SLOT_CODE].value = unknown;
}

static struct value join(struct value one, struct value other, bool is_stack_pointer)
{
    if (one.kind == other.kind && one.number == other.number)
        return one;
    if (one.kind == other.kind &&
        (one.kind == VALUE_TASK_STACK || (one.kind == VALUE_STACK && is_stack_pointer)))
        return one.number > other.number ? one : other;
    if (one.kind == VALUE_OUTSIDE || other.kind == VALUE_OUTSIDE)
        return (struct value){VALUE_OUTSIDE, 0};
    if (is_stack_pointer && one.kind != VALUE_DYNAMIC && other.kind != VALUE_DYNAMIC)
        return (struct value){VALUE_OTHER_STACK, 0};
    return is_stack_pointer || (is_on_stack(one) && is_on_stack(other))
               ? (struct value){VALUE_DYNAMIC, 0}
               : unknown;
}

bool registers_join(struct registers *into, const struct registers *other, unsigned stack_pointer)
{
    bool is_inexact = into->is_inexact || other->is_inexact ||
                      into->values[stack_pointer].number != other->values[stack_pointer].number;
    bool changed = is_inexact != into->is_inexact;
    into->is_inexact = is_inexact;
    for (unsigned number = 0; number < REG_SCRATCH; number++) {
        struct value *own = &into->values[number];
        struct value joined = join(*own, other->values[number], number == stack_pointer);
        changed |= joined.kind != own->kind || joined.number != own->number;
        *own = joined;
    }
    for (unsigned i = 0; i < SLOTS; i++) {
        struct stack_slot *own = &into->slots[i];
        const struct stack_slot *slot = &other->slots[i];
        if (own->value.kind == VALUE_UNKNOWN ||
            (own->depth == slot->depth && own->value.kind == slot->value.kind &&
             own->value.number == slot->value.number))
            continue;
        own->value = unknown;
        changed = true;
    }
    return changed;
}
