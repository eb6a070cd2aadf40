/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells calls, tail calls, returns and jumps within a function apart. */
#include "config.h"

#include "bound/walk.h"

/* From a call that stays inside the function. */
static const struct value local_return = {VALUE_RETURN, 1};

static void gather(const struct walk *walk, struct registers *into, bool *has_any,
                   const struct registers *registers)
{
    if (*has_any)
        registers_join(into, registers, walk->processor->stack_pointer);
    else
        *into = *registers;
    *has_any = true;
}

/* The offset is NO_BOUND where the stack pointer is not known. */
static struct call call_from(struct walk *walk, const struct registers *registers, uint64_t site,
                             bool is_tail)
{
    struct value stack_pointer = stack_pointer_of(walk, registers);
    struct call call = {.offset = NO_BOUND, .site = site, .unknown_arguments = UINT8_MAX};
    if (stack_pointer.kind == VALUE_STACK)
        call.offset =
            MAX(0, stack_pointer.number - (is_tail ? walk->processor->pushed_by_call : 0));
    else
        evaluation_lose_stack(&walk->evaluation, stack_pointer, site);
    return call;
}

struct routine *walk_routine_of(struct program *program, struct value value)
{
    if (value.kind == VALUE_CONSTANT)
        return routine_at(program, (uint64_t)value.number);
    const struct loader_word *word = image_loader_word(program->image, (uint64_t)value.number);
    return word->import ? routine_imported(program, word->import)
                        : routine_resolved(program, word->value);
}

/* Of those on the stack, only the last function that was stored there is known. */
static struct value argument_of(const struct walk *walk, const struct registers *registers,
                                const struct call *call, unsigned index)
{
    const struct stack_slot *slot = &registers->slots[SLOT_CODE];
    if (walk->processor->arguments[index] != REG_ANY)
        return registers->values[walk->processor->arguments[index]];
    return slot->depth == call->offset - (int64_t)index * walk->image->word_size
               ? slot->value
               : (struct value){VALUE_UNKNOWN, 0};
}

static void note_handovers(struct walk *walk, const struct registers *registers, struct call *call)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(walk->processor->arguments); i++) {
        struct value argument = argument_of(walk, registers, call, i);
        if (argument.kind != VALUE_CONSTANT)
            continue;
        bool is_function = image_function_at(walk->image, (uint64_t)argument.number);
        if (is_function)
            g_array_append_val(
                walk->program->handovers,
                ((struct handover){walk_routine_of(walk->program, argument), call->callee, i}));
        if (is_function || (uint64_t)argument.number <= 1) /* null, or SIG_IGN */
            call->unknown_arguments &= (uint8_t) ~(1U << i);
    }
}

static struct routine *call_known(struct walk *walk, const struct registers *registers,
                                  struct call call, struct value target, unsigned link)
{
    call.callee = walk_routine_of(walk->program, target);
    note_handovers(walk, registers, &call);
    routine_add_call(walk->routine, call);
    walk_routine(walk->program, call.callee, link);
    return call.callee;
}

void walk_note_register_call(struct walk *walk, struct call call, bool is_unresolved)
{
    struct call *deepest = &walk->routine->pointer_call;
    gpointer key = GSIZE_TO_POINTER(call.site);
    if (g_hash_table_size(walk->sites) == 0 || call.offset > deepest->offset)
        *deepest = call;
    if (is_unresolved || !g_hash_table_contains(walk->sites, key))
        g_hash_table_insert(walk->sites, key, GINT_TO_POINTER(is_unresolved));
}

static void leave(struct walk *walk, const struct registers *registers, int64_t growth,
                  uint8_t pops)
{
    struct value stack_pointer = stack_pointer_of(walk, registers);
    walk->pops = MIN(walk->pops, pops);
    walk->returns = true;
    if (stack_pointer.kind != VALUE_STACK || registers->is_inexact || walk->is_sweeping)
        walk->has_inexact_return = true;
    else
        walk->growth = MAX(walk->growth, stack_pointer.number + growth);
}

void walk_jump(struct walk *walk, const struct registers *registers, struct value target,
               uint64_t site)
{
    uint64_t address = (uint64_t)target.number;
    const struct image_function *function =
        target.kind == VALUE_CONSTANT ? image_function_around(walk->image, address) : NULL;
    bool is_start = function && function->start == (address & ~walk->image->thumb_bit);
    if (target.kind == VALUE_CONSTANT &&
        (part_at(walk, address) || (function && (function->is_part || !is_start)) ||
         (!function && !walk->routine->function && image_section_at(walk->image, address)))) {
        walk_go_to(walk, address, registers);
        return;
    }
    struct routine *callee = call_known(walk, registers, call_from(walk, registers, site, true),
                                        target, walk->processor->link);
    /* Millicode that ends a function takes the frame down, however much is left. */
    walk->has_inexact_return |= stack_pointer_of(walk, registers).number != 0;
    if (callee->returns)
        leave(walk, registers, callee->growth - walk->processor->pushed_by_call, callee->pops);
}

/* A position-independent table of jumps may count from it. */
static bool is_data_base(const struct walk *walk, uint64_t address)
{
    const char *name = walk->processor->data_base;
    const struct image_symbol *base = name ? image_symbol_named(walk->image, name) : NULL;
    return base && base->address == address;
}

static bool is_own_table(const struct walk *walk, struct value target)
{
    uint64_t address = (uint64_t)target.number;
    if (target.kind == VALUE_INDEXED)
        return part_at(walk, address) || is_data_base(walk, address) ||
               (image_section_at(walk->image, address) &&
                !image_function_around(walk->image, address));
    const struct loader_word *filled = image_loader_word(walk->image, address);
    uint64_t first = filled ? filled->value : 0;
    return target.kind == VALUE_ENTRY &&
           (filled || image_read(walk->image, address, walk->image->word_size, &first)) &&
           part_at(walk, first) && first != walk->routine->address;
}

/* Where the sweep could not find the cases. It may read on into the function's next table. */
static void follow_table(struct walk *walk, const struct registers *registers, uint64_t table)
{
    unsigned size = walk->image->word_size;
    for (uint64_t entry; image_read(walk->image, table, size, &entry) && part_at(walk, entry) &&
                         entry != walk->routine->address;
         table += size)
        walk_go_to(walk, entry, registers);
}

/* It is a switch statement, a tail call, or the end of longjmp. */
static void jump_to_unknown(struct walk *walk, const struct registers *registers,
                            struct value target, uint64_t site)
{
    struct value stack_pointer = stack_pointer_of(walk, registers);
    if (stack_pointer.kind != VALUE_STACK && !walk->routine->facts && !is_own_table(walk, target)) {
        if (stack_pointer.kind == VALUE_DYNAMIC)
            walk->returns = true; /* the unwinder's, or after alloca, which is noted by now */
        return;
    }
    gather(walk, &walk->at_jumps, &walk->has_computed_jumps, registers);
    g_hash_table_add(walk->jumps, GSIZE_TO_POINTER(site));
    if (part_at(walk, site) && is_own_table(walk, target)) {
        if (walk->processor->has_unmarked_data && target.kind == VALUE_ENTRY)
            follow_table(walk, registers, (uint64_t)target.number);
        return;
    }
    struct call call = call_from(walk, registers, site, true);
    struct value link = registers->values[walk->processor->link];
    bool ends_call = target.kind == VALUE_REPLACED ||
                     (link.kind == VALUE_RETURN && link.number == local_return.number);
    if (call.offset > 0 && !registers->is_inexact && part_at(walk, site) && !ends_call &&
        target.kind != VALUE_OUTSIDE) {
        walk->doubtful_jump = call; /* no compiler leaves a function with its frame in place */
        return;
    }
    walk->routine->calls_outside |= target.kind == VALUE_OUTSIDE;
    walk_note_register_call(walk, call, true);
    walk->returns = walk->has_inexact_return = true;
    walk->pops = 0;
}

static bool is_known(struct value target)
{
    return target.kind == VALUE_CONSTANT || target.kind == VALUE_LOADER;
}

/* A weak function that is missing has the address 0, and is tested before it is called. */
static bool is_null(const struct walk *walk, struct value target, bool is_direct)
{
    return target.kind == VALUE_CONSTANT && (uint64_t)target.number <= walk->image->thumb_bit &&
           !(is_direct && image_function_at(walk->image, (uint64_t)target.number));
}

static bool is_direct(const struct instruction *instruction)
{
    return instruction->through == REG_PC || instruction->through == REG_ZERO ||
           instruction->has_fixed_target;
}

/* Returns whether the code goes on after it. */
static bool call(struct walk *walk, struct registers *registers,
                 const struct instruction *instruction, struct value target, uint64_t site)
{
    const struct processor *processor = walk->processor;
    struct value *stack_pointer = &registers->values[processor->stack_pointer];
    uint64_t address = (uint64_t)target.number;
    bool returns = true;
    if (target.kind == VALUE_CONSTANT && is_direct(instruction) && part_at(walk, address) &&
        !image_function_at(walk->image, address) && address != walk->routine->address) {
        /* A far jump in Thumb-1, or a subroutine in assembly. */
        struct registers inside = *registers;
        inside.values[instruction->link] = local_return;
        inside.values[processor->stack_pointer] =
            value_plus(walk->image, *stack_pointer, -processor->pushed_by_call);
        if (processor->pushed_by_call)
            inside.slots[SLOT_RETURN] =
                (struct stack_slot){inside.values[processor->stack_pointer].number, local_return};
        walk->has_inexact_return = true;
        walk_go_to(walk, address, &inside);
    } else if (!is_null(walk, target, is_direct(instruction))) {
        struct call made = call_from(walk, registers, site, false);
        if (!is_direct(instruction) || !is_known(target))
            walk_note_register_call(walk, made, !is_known(target));
        walk->routine->calls_outside |= target.kind == VALUE_OUTSIDE;
        if (is_known(target)) {
            struct routine *callee = call_known(walk, registers, made, target, instruction->link);
            returns = callee->returns || !is_direct(instruction);
            walk->has_last_calls |= !returns;
            *stack_pointer =
                value_plus(walk->image, *stack_pointer,
                           (is_direct(instruction) ? callee->pops : 0) - callee->growth);
        }
    }
    if (stack_pointer->kind == VALUE_STACK)
        walk->evaluation.deepest_pointer =
            MAX(walk->evaluation.deepest_pointer, stack_pointer->number);
    registers_after_call(registers, processor);
    if (!walk->is_sweeping)
        gather(walk, &walk->at_calls, &walk->has_calls, registers);
    return returns;
}

/* Before ARMv5, a call through a register is "mov lr, pc" and then a jump. */
static bool has_set_link(const struct walk *walk, const struct registers *registers,
                         const struct instruction *instruction)
{
    struct value link = registers->values[walk->processor->link];
    return walk->processor->links_by_hand && instruction->through != walk->processor->link &&
           link.kind == VALUE_CONSTANT && part_at(walk, (uint64_t)link.number) &&
           (uint64_t)link.number != walk->routine->address &&
           image_skip_data(walk->image, (uint64_t)link.number) == (uint64_t)link.number;
}

/* PowerPC's position-independent stubs find an import through a register of their caller's. */
static struct value see_through_stub(struct walk *walk, struct registers registers,
                                     struct value target)
{
    enum { LONGEST_STUB = 4 };
    uint64_t address = (uint64_t)target.number;
    if (walk->processor != &powerpc_processor || target.kind != VALUE_CONSTANT ||
        image_function_around(walk->image, address))
        return target;
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(struct value));
    struct evaluation evaluation = {walk->image, walk->processor, .addresses = addresses};
    for (unsigned i = 0; i < LONGEST_STUB; i++) {
        const struct instruction *instruction = decoder_read(walk->program->decoder, address);
        evaluate(&evaluation, &registers, instruction, address);
        struct value next = registers_read(&registers, instruction->through, address);
        if (instruction->flow == FLOW_JUMP && !instruction->is_conditional &&
            next.kind == VALUE_LOADER && evaluation.deepest_pointer == 0)
            return next;
        if (instruction->flow != FLOW_NEXT)
            break;
        address += instruction->size;
    }
    return target;
}

/* Thumb code before ARMv5 calls a register by calling a jump to it. */
static void see_through_jump(struct walk *walk, const struct registers *registers,
                             struct instruction *instruction, struct value *target)
{
    if (target->kind != VALUE_CONSTANT || !walk->processor->links_by_hand)
        return;
    const struct instruction *first =
        decoder_read(walk->program->decoder, (uint64_t)target->number);
    const struct image_function *function =
        image_function_at(walk->image, (uint64_t)target->number);
    if (first->flow != FLOW_JUMP || first->through >= REG_LINK || first->operation_count ||
        first->is_conditional || (function && !strstr(function->symbol->name, "call_via")))
        return;
    instruction->through = first->through;
    *target = registers->values[first->through];
}

/* Position-independent code for 32-bit x86 calls a function that only fetches its return address.
 */
static bool asks_where_it_is(struct walk *walk, struct registers *registers, struct value target,
                             uint64_t return_address)
{
    if (walk->processor != &i386_processor || target.kind != VALUE_CONSTANT)
        return false;
    uint64_t code = 0; /* mov (%esp), REGISTER; ret */
    struct value stack_pointer = stack_pointer_of(walk, registers);
    if (!image_read(walk->image, (uint64_t)target.number, 4, &code) ||
        (code & ~0x3800U) != 0xc324048b || stack_pointer.kind != VALUE_STACK)
        return false;
    registers->values[code >> 11 & 7] = (struct value){VALUE_CONSTANT, (int64_t)return_address};
    walk->evaluation.deepest = MAX(walk->evaluation.deepest, stack_pointer.number + 4);
    return true;
}

bool walk_is_in_plt(const struct walk *walk, uint64_t site)
{
    const struct image_section *section =
        walk->routine->is_stub ? image_section_at(walk->image, site) : NULL;
    return section && g_str_has_suffix(section->name, "plt");
}

bool walk_transfer(struct walk *walk, struct registers *registers,
                   const struct instruction *instruction, uint64_t address)
{
    uint64_t site = address & ~walk->image->thumb_bit;
    struct value target = value_plus(
        walk->image, registers_read(registers, instruction->through, site), instruction->offset);
    /* RISC-V's PLT entries set a link register only to tell the loader which of them ran. */
    if (instruction->flow == FLOW_CALL && !walk_is_in_plt(walk, site)) {
        if (asks_where_it_is(walk, registers, target, site + instruction->size))
            return true;
        struct instruction whole = *instruction;
        see_through_jump(walk, registers, &whole, &target);
        target = see_through_stub(walk, *registers, target);
        return call(walk, registers, &whole, target, site);
    }
    walk->routine->ends_interrupt |= instruction->ends_interrupt;
    bool goes_to_code = target.kind == VALUE_CONSTANT &&
                        image_function_around(walk->image, (uint64_t)target.number);
    if (target.kind == VALUE_RETURN ||
        (instruction->flow == FLOW_RETURN && !goes_to_code && target.kind != VALUE_REPLACED)) {
        leave(walk, registers, 0, instruction->pops);
    } else if (instruction->through != REG_PC && has_set_link(walk, registers, instruction) &&
               !is_own_table(walk, target)) {
        uint64_t link = (uint64_t)registers->values[walk->processor->link].number;
        call(walk, registers, instruction, target, site);
        walk_go_to(walk, link, registers);
    } else if (!is_known(target)) {
        jump_to_unknown(walk, registers, target, site);
    } else if (is_null(walk, target, is_direct(instruction))) {
        leave(walk, registers, -walk->processor->pushed_by_call, 0);
    } else {
        bool stays = target.kind == VALUE_CONSTANT && part_at(walk, (uint64_t)target.number) &&
                     (uint64_t)target.number != walk->routine->address;
        if (!is_direct(instruction) && stays) /* one case of a switch */
            gather(walk, &walk->at_jumps, &walk->has_computed_jumps, registers);
        else if (!is_direct(instruction) && stack_pointer_of(walk, registers).kind == VALUE_STACK)
            walk_note_register_call(walk, call_from(walk, registers, site, true), false);
        walk_jump(walk, registers, target, site);
    }
    return false;
}
