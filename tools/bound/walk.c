/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Follows a function's machine code along every branch, until nothing more is learnt.

   Tables of jumps and of exception handlers are not read. Instead, whatever code of the function
   was not reached is entered afterwards, with what held at its computed jumps, or else at its
   calls. */
#include "config.h"

#include "bound/program.h"

#include "bound/values.h"

/* A stack pointer that comes to one place lower this often is in a loop. */
enum { MOST_DESCENTS = 24, MOST_NESTED_WALKS = 100 };

/* A place that something jumps to. */
struct label {
    uint64_t address;
    struct registers registers;
    unsigned descents;
    bool is_pending;
};

enum coverage { UNSEEN, REACHED, SWEPT };

struct part {
    uint64_t start, end;
    uint8_t *coverage; /* for each byte */
};

struct walk {
    struct program *program;
    struct routine *routine;
    const struct image *image;
    const struct processor *processor;
    struct evaluation evaluation;
    GArray *parts;
    GHashTable *labels;
    GPtrArray *pending; /* labels, with the lowest address last */
    GHashTable *sites;  /* of transfers through registers; the value is 1 if one is unresolved */
    GHashTable *jumps;  /* the sites of those that may stay inside the function */
    struct registers at_jumps, at_calls;
    bool has_computed_jumps, has_calls, is_sweeping, has_gaps, returns, has_inexact_return;
    bool has_last_calls; /* that seem not to return, though a switch of context does */
    int64_t growth;
    struct call doubtful_jump; /* a jump inside the function, if that has code left to enter */
};

static struct part *part_at(const struct walk *walk, uint64_t address)
{
    address &= ~walk->image->thumb_bit;
    for (guint i = 0; i < walk->parts->len; i++) {
        struct part *part = &g_array_index(walk->parts, struct part, i);
        if (address >= part->start && address < part->end)
            return part;
    }
    return NULL;
}

static void add_part(struct walk *walk, const struct image_function *function)
{
    struct part part = {function->start, function->end, g_malloc0(function->end - function->start)};
    g_array_append_val(walk->parts, part);
}

static struct value stack_pointer_of(const struct walk *walk, const struct registers *registers)
{
    return registers->values[walk->processor->stack_pointer];
}

/* The compiler gives a place one depth, so a sweep need not bring its guess to one. */
static bool sweep_ends_at(const struct walk *walk, uint64_t address)
{
    const struct part *part = walk->is_sweeping ? part_at(walk, address) : NULL;
    return part && part->coverage[(address & ~walk->image->thumb_bit) - part->start] == REACHED;
}

static void go_to(struct walk *walk, uint64_t address, const struct registers *registers)
{
    if (sweep_ends_at(walk, address))
        return;
    struct label *label = g_hash_table_lookup(walk->labels, GSIZE_TO_POINTER(address));
    if (!label) {
        label = g_new(struct label, 1);
        *label = (struct label){address, *registers, 0, false};
        g_hash_table_insert(walk->labels, GSIZE_TO_POINTER(address), label);
    } else {
        struct value *stack_pointer = &label->registers.values[walk->processor->stack_pointer];
        int64_t depth = stack_pointer->number;
        if (!registers_join(&label->registers, registers, walk->processor->stack_pointer))
            return;
        if (stack_pointer->number > depth && ++label->descents > MOST_DESCENTS) {
            *stack_pointer = (struct value){VALUE_DYNAMIC, 0};
            walk->evaluation.fault = STACK_GROWS;
            walk->evaluation.fault_address = address;
        }
        for (unsigned i = 0; i < REG_SCRATCH; i++)
            if (label->registers.values[i].kind == VALUE_TASK_STACK && ++label->descents > 1000)
                label->registers.values[i].kind = VALUE_UNKNOWN;
    }
    if (label->is_pending)
        return;
    label->is_pending = true;
    guint low = 0, high = walk->pending->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (((struct label *)walk->pending->pdata[middle])->address > address)
            low = middle + 1;
        else
            high = middle;
    }
    g_ptr_array_insert(walk->pending, (gint)low, label);
}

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

static struct routine *routine_of_value(struct program *program, struct value value)
{
    if (value.kind == VALUE_CONSTANT)
        return routine_at(program, (uint64_t)value.number);
    const struct loader_word *word = image_loader_word(program->image, (uint64_t)value.number);
    return word->import ? routine_imported(program, word->import)
                        : routine_resolved(program, word->value);
}

static void note_handovers(struct walk *walk, const struct registers *registers, struct call *call)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(walk->processor->arguments); i++) {
        struct value argument = registers->values[walk->processor->arguments[i]];
        if (argument.kind != VALUE_CONSTANT)
            continue;
        bool is_function = image_function_at(walk->image, (uint64_t)argument.number);
        if (is_function)
            g_array_append_val(
                walk->program->handovers,
                ((struct handover){routine_of_value(walk->program, argument), call->callee, i}));
        if (is_function || (uint64_t)argument.number <= 1) /* null, or SIG_IGN */
            call->unknown_arguments &= (uint8_t) ~(1U << i);
    }
}

static struct routine *call_known(struct walk *walk, const struct registers *registers,
                                  struct call call, struct value target, unsigned link)
{
    call.callee = routine_of_value(walk->program, target);
    note_handovers(walk, registers, &call);
    routine_add_call(walk->routine, call);
    walk_routine(walk->program, call.callee, link);
    return call.callee;
}

static void note_register_call(struct walk *walk, struct call call, bool is_unresolved)
{
    struct call *deepest = &walk->routine->pointer_call;
    gpointer key = GSIZE_TO_POINTER(call.site);
    if (g_hash_table_size(walk->sites) == 0 || call.offset > deepest->offset)
        *deepest = call;
    if (is_unresolved || !g_hash_table_contains(walk->sites, key))
        g_hash_table_insert(walk->sites, key, GINT_TO_POINTER(is_unresolved));
}

static void leave(struct walk *walk, const struct registers *registers, int64_t growth)
{
    struct value stack_pointer = stack_pointer_of(walk, registers);
    walk->returns = true;
    if (stack_pointer.kind != VALUE_STACK || registers->is_inexact || walk->is_sweeping)
        walk->has_inexact_return = true;
    else
        walk->growth = MAX(walk->growth, stack_pointer.number + growth);
}

static void jump_to_known(struct walk *walk, const struct registers *registers, struct value target,
                          uint64_t site)
{
    uint64_t address = (uint64_t)target.number;
    const struct image_function *function =
        target.kind == VALUE_CONSTANT ? image_function_around(walk->image, address) : NULL;
    bool is_start = function && function->start == (address & ~walk->image->thumb_bit);
    if (target.kind == VALUE_CONSTANT &&
        (part_at(walk, address) || (function && (function->is_part || !is_start)) ||
         (!function && !walk->routine->function && image_section_at(walk->image, address)))) {
        go_to(walk, address, registers);
        return;
    }
    struct routine *callee = call_known(walk, registers, call_from(walk, registers, site, true),
                                        target, walk->processor->link);
    /* Millicode that ends a function takes the frame down, however much is left. */
    walk->has_inexact_return |= stack_pointer_of(walk, registers).number != 0;
    if (callee->returns)
        leave(walk, registers, callee->growth - walk->processor->pushed_by_call);
}

static bool is_own_table(const struct walk *walk, struct value target)
{
    uint64_t address = (uint64_t)target.number;
    if (target.kind == VALUE_INDEXED)
        return part_at(walk, address) || (image_section_at(walk->image, address) &&
                                          !image_function_around(walk->image, address));
    const struct loader_word *filled = image_loader_word(walk->image, address);
    uint64_t first = filled ? filled->value : 0;
    return target.kind == VALUE_ENTRY &&
           (filled || image_read(walk->image, address, walk->image->word_size, &first)) &&
           part_at(walk, first) && first != walk->routine->address;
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
    if (part_at(walk, site) && is_own_table(walk, target))
        return;
    struct call call = call_from(walk, registers, site, true);
    if (call.offset > 0 && !registers->is_inexact && part_at(walk, site) &&
        target.kind != VALUE_OUTSIDE) {
        walk->doubtful_jump = call; /* no compiler leaves a function with its frame in place */
        return;
    }
    walk->routine->calls_outside |= target.kind == VALUE_OUTSIDE;
    note_register_call(walk, call, true);
    walk->returns = walk->has_inexact_return = true;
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
        inside.values[instruction->link] = (struct value){VALUE_RETURN, 0};
        inside.values[processor->stack_pointer] =
            value_plus(walk->image, *stack_pointer, -processor->pushed_by_call);
        inside.slots[SLOT_RETURN].depth += processor->pushed_by_call;
        walk->has_inexact_return = true;
        go_to(walk, address, &inside);
    } else if (!is_null(walk, target, is_direct(instruction))) {
        struct call made = call_from(walk, registers, site, false);
        if (!is_direct(instruction) || !is_known(target))
            note_register_call(walk, made, !is_known(target));
        walk->routine->calls_outside |= target.kind == VALUE_OUTSIDE;
        if (is_known(target)) {
            struct routine *callee = call_known(walk, registers, made, target, instruction->link);
            returns = callee->returns || !is_direct(instruction);
            walk->has_last_calls |= !returns;
            *stack_pointer = value_plus(walk->image, *stack_pointer, -callee->growth);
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

/* Returns whether the code goes on after the instruction. */
static bool transfer(struct walk *walk, struct registers *registers,
                     const struct instruction *instruction, uint64_t address)
{
    uint64_t site = address & ~walk->image->thumb_bit;
    struct value target = value_plus(
        walk->image, registers_read(registers, instruction->through, site), instruction->offset);
    if (instruction->flow == FLOW_CALL)
        return call(walk, registers, instruction, target, site);
    walk->routine->ends_interrupt |= instruction->ends_interrupt;
    bool goes_to_code = target.kind == VALUE_CONSTANT &&
                        image_function_around(walk->image, (uint64_t)target.number);
    if (target.kind == VALUE_RETURN ||
        (instruction->flow == FLOW_RETURN && !goes_to_code && target.kind != VALUE_REPLACED)) {
        leave(walk, registers, 0);
    } else if (instruction->through != REG_PC && has_set_link(walk, registers, instruction) &&
               !is_own_table(walk, target)) {
        uint64_t link = (uint64_t)registers->values[walk->processor->link].number;
        call(walk, registers, instruction, target, site);
        go_to(walk, link, registers);
    } else if (!is_known(target)) {
        jump_to_unknown(walk, registers, target, site);
    } else if (is_null(walk, target, is_direct(instruction))) {
        leave(walk, registers, -walk->processor->pushed_by_call);
    } else {
        if (!is_direct(instruction) && stack_pointer_of(walk, registers).kind == VALUE_STACK)
            note_register_call(walk, call_from(walk, registers, site, true), false);
        jump_to_known(walk, registers, target, site);
    }
    return false;
}

/* Returns whether the code goes on after the instruction. */
static bool step(struct walk *walk, struct registers *registers,
                 const struct instruction *instruction, uint64_t address, bool is_conditional)
{
    struct registers skipped;
    if (is_conditional)
        skipped = *registers;
    evaluate(&walk->evaluation, registers, instruction, address & ~walk->image->thumb_bit);
    /* A branch that counts changes its register whichever way it goes. */
    if (is_conditional && instruction->through == REG_PC)
        skipped = *registers;
    bool goes_on =
        instruction->flow < FLOW_TRAP ||
        (instruction->flow != FLOW_TRAP && transfer(walk, registers, instruction, address));
    if (is_conditional && goes_on)
        registers_join(registers, &skipped, walk->processor->stack_pointer);
    else if (is_conditional)
        *registers = skipped;
    return goes_on || is_conditional;
}

/* Runs from a label to the next. A call that is followed by other code's start never returns. */
static void run(struct walk *walk, uint64_t address, struct registers registers)
{
    const struct image *image = walk->image;
    const struct image_function *home = image_function_around(image, address);
    unsigned predicates = 0;
    for (bool may_end = false;;) {
        uint64_t place = address & ~image->thumb_bit;
        const struct instruction *instruction = decoder_read(walk->program->decoder, address);
        if (instruction->size == 0) {
            walk->routine->obstacle = OBSTACLE_INSTRUCTION;
            walk->routine->obstacle_address = place;
            walk->returns = true;
            return;
        }
        struct part *part = part_at(walk, place);
        for (uint64_t at = place; part && at < MIN(place + instruction->size, part->end); at++)
            part->coverage[at - part->start] = walk->is_sweeping ? SWEPT : REACHED;
        walk->program->uses_fpu |= instruction->uses_fpu;
        bool is_conditional = instruction->is_conditional || predicates > 0;
        predicates = predicates ? predicates - 1 : instruction->predicates;
        if (!step(walk, &registers, instruction, address, is_conditional))
            return;
        if (instruction->flow != FLOW_PADDING)
            may_end = !is_conditional &&
                      (instruction->flow == FLOW_CALL || instruction->flow == FLOW_SYSTEM_CALL);
        address += instruction->size;
        place += instruction->size;
        if (image_skip_data(image, place) != place)
            return;
        if (!home || place >= home->end) {
            if ((home && may_end) || !image_section_at(image, place))
                return;
            home = image_function_around(image, place);
            if (home && home->start == place) {
                if (!may_end)
                    jump_to_known(walk, &registers,
                                  (struct value){VALUE_CONSTANT, (int64_t)address}, place);
                return;
            }
        }
        if (sweep_ends_at(walk, address) ||
            g_hash_table_contains(walk->labels, GSIZE_TO_POINTER(address))) {
            go_to(walk, address, &registers);
            return;
        }
    }
}

static void run_pending(struct walk *walk)
{
    while (walk->pending->len > 0) {
        struct label *label = g_ptr_array_steal_index(walk->pending, walk->pending->len - 1);
        label->is_pending = false;
        run(walk, label->address, label->registers);
    }
}

static void sweep(struct walk *walk, const struct part *part)
{
    for (uint64_t place = part->start; place < part->end;) {
        uint64_t after_data = part->coverage[place - part->start] == UNSEEN
                                  ? image_skip_data(walk->image, place)
                                  : place + 1;
        if (after_data != place) {
            place = after_data;
            continue;
        }
        uint64_t address = image_code_address(walk->image, place, walk->routine->address);
        const struct instruction *instruction = decoder_read(walk->program->decoder, address);
        if (instruction->size > 0 && instruction->flow == FLOW_PADDING) {
            place += instruction->size;
            continue;
        }
        /* With both tables and handlers, it may be either. */
        struct registers registers = walk->has_computed_jumps ? walk->at_jumps : walk->at_calls;
        if (walk->has_computed_jumps && walk->has_calls &&
            stack_pointer_of(walk, &walk->at_calls).number >
                stack_pointer_of(walk, &registers).number &&
            (walk->program->has_exceptions || walk->has_last_calls))
            registers_join(&registers, &walk->at_calls, walk->processor->stack_pointer);
        walk->has_gaps = true;
        go_to(walk, address, &registers);
        run_pending(walk);
        place++;
    }
}

static int by_callee(const void *left_pointer, const void *right_pointer)
{
    const struct call *left = left_pointer, *right = right_pointer;
    if (left->callee != right->callee)
        return left->callee->number < right->callee->number ? -1 : 1;
    return (left->offset < right->offset) - (left->offset > right->offset);
}

/* Keeps the deepest call to each callee. FRAME stands in where the depth is not known. */
static void settle_calls(struct routine *routine, int64_t frame, bool drops_unknown)
{
    guint kept = 0;
    for (guint i = 0; i < routine->calls->len; i++) {
        struct call call = *CALL(routine, i);
        if (call.offset == NO_BOUND && drops_unknown)
            continue;
        call.offset = call.offset == NO_BOUND || call.offset > frame ? frame : call.offset;
        *CALL(routine, kept++) = call;
    }
    g_array_set_size(routine->calls, kept);
    g_array_sort(routine->calls, by_callee);
    kept = 0;
    for (guint i = 0; i < routine->calls->len; i++) {
        if (kept == 0 || CALL(routine, i)->callee != CALL(routine, kept - 1)->callee)
            *CALL(routine, kept++) = *CALL(routine, i);
        CALL(routine, kept - 1)->unknown_arguments |= CALL(routine, i)->unknown_arguments;
    }
    g_array_set_size(routine->calls, kept);
    if (routine->pointer_call.offset == NO_BOUND && drops_unknown)
        routine->register_calls = routine->pointer_calls = 0;
    if (routine->pointer_call.offset == NO_BOUND || routine->pointer_call.offset > frame)
        routine->pointer_call.offset = frame;
}

static void give_whole_frame_to_calls(struct routine *routine)
{
    for (guint i = 0; i < routine->calls->len; i++)
        CALL(routine, i)->offset = NO_BOUND;
    routine->pointer_call.offset = NO_BOUND;
}

static void settle_frame(struct walk *walk)
{
    static const enum obstacle obstacles[] = {[STACK_VARIES] = OBSTACLE_ALLOCA,
                                              [STACK_SWITCHES] = OBSTACLE_SWITCH,
                                              [STACK_GROWS] = OBSTACLE_GROWTH};
    struct routine *routine = walk->routine;
    const struct function_facts *facts = routine->facts;
    const struct evaluation *found = &walk->evaluation;
    enum stack_fault fault =
        facts && facts->flags & MEMPROF_FACT_VARIABLE_SIZE ? STACK_VARIES : found->fault;
    routine->frame = MAX(found->deepest, found->deepest_pointer);
    /* Below the stack pointer, only the accesses at fixed offsets were seen. */
    if (facts)
        routine->frame = MAX(routine->frame, facts->frame + facts->red_zone);
    else if (found->points_into_stack && !walk->has_calls)
        routine->frame = MAX(routine->frame, found->deepest_pointer + walk->processor->red_zone);

    const struct rule *given = routine_rule(walk->program, routine, RULE_FRAME, NULL);
    bool may_switch =
        fault == STACK_SWITCHES && routine_rule(walk->program, routine, RULE_SWITCH, NULL);
    if (fault && !may_switch && facts &&
        !(facts->flags & (MEMPROF_FACT_ASM | MEMPROF_FACT_ALLOCA))) {
        routine->frame = facts->frame + facts->red_zone;
        give_whole_frame_to_calls(routine);
    } else if (given) {
        routine->frame = MAX(given->number, fault == STACK_GROWS ? 0 : routine->frame);
        give_whole_frame_to_calls(routine);
    } else if (fault && !may_switch && !routine->obstacle) {
        routine->obstacle = obstacles[fault];
        routine->obstacle_address = found->fault_address;
    }
    settle_calls(routine, routine->frame, may_switch && !given);
}

static void finish(struct walk *walk)
{
    struct routine *routine = walk->routine;
    if (walk->doubtful_jump.offset > 0 && !walk->has_gaps)
        note_register_call(walk, walk->doubtful_jump, true);
    GHashTableIter sites;
    gpointer site, is_unresolved;
    /* A table may bring other values to a register than those that were seen there. */
    bool doubts_constants = walk->has_computed_jumps && walk->has_gaps && !routine->facts;
    for (g_hash_table_iter_init(&sites, walk->sites);
         g_hash_table_iter_next(&sites, &site, &is_unresolved);) {
        routine->pointer_calls += is_unresolved || doubts_constants;
        if (is_unresolved)
            g_hash_table_add(walk->jumps, site);
    }
    routine->transfers = g_hash_table_size(walk->jumps);
    for (guint i = 0; i < routine->calls->len && walk->has_computed_jumps && walk->has_gaps; i++)
        CALL(routine, i)->unknown_arguments = UINT8_MAX;
    /* A pointer that has several values may hold a mark, such as -1, on a way that calls nothing.
     */
    for (guint i = routine->calls->len; i-- > 0;)
        if (CALL(routine, i)->callee->address &&
            !image_function_at(walk->image, CALL(routine, i)->callee->address) &&
            g_hash_table_lookup(walk->sites, GSIZE_TO_POINTER(CALL(routine, i)->site)))
            g_array_remove_index_fast(routine->calls, i);
    routine->register_calls = g_hash_table_size(walk->sites);
    routine->returns = walk->returns;
    routine->task_stack_bytes = walk->evaluation.task_stack_bytes;
    if (!walk->has_inexact_return && (!routine->facts || routine->facts->flags & MEMPROF_FACT_ASM))
        routine->growth = walk->growth;
    settle_frame(walk);
    unsigned visit = program_new_visit(walk->program);
    for (guint i = 0; i < walk->evaluation.addresses->len && !routine->is_stub; i++) {
        struct routine *taken = routine_of_value(
            walk->program, g_array_index(walk->evaluation.addresses, struct value, i));
        if (taken->visit != visit)
            g_ptr_array_add(routine->taken, taken);
        taken->visit = visit;
    }
}

/* Callees come first, to learn whether they return. One that must wait is taken to. */
void walk_routine(struct program *program, struct routine *routine, unsigned link)
{
    const struct processor *processor = decoder_processor(program->decoder);
    bool is_millicode = link != processor->link;
    if (routine->progress == WALKED && is_millicode && routine->address && !routine->is_millicode) {
        g_array_set_size(routine->calls, 0);
        routine->progress = UNWALKED;
        routine->pointer_calls = 0;
    }
    if (routine->progress != UNWALKED ||
        program->walk_depth > (is_millicode ? 2 : 1) * MOST_NESTED_WALKS)
        return;
    routine->progress = WALKING;
    routine->is_millicode = is_millicode;
    program->walk_depth++;
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(struct value));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    g_autoptr(GHashTable) labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) jumps = g_hash_table_new(NULL, NULL);
    struct walk walk = {program,
                        routine,
                        program->image,
                        processor,
                        {program->image, processor, .deepest_pointer = processor->pushed_by_call,
                         .addresses = addresses},
                        parts,
                        labels,
                        pending,
                        sites,
                        .jumps = jumps};
    if (routine->function)
        add_part(&walk, routine->function);
    for (GSList *part = g_hash_table_lookup(program->parts, GSIZE_TO_POINTER(routine->address));
         part; part = part->next)
        add_part(&walk, part->data);

    struct registers registers = registers_at_entry(processor, link);
    go_to(&walk, routine->address, &registers);
    run_pending(&walk);
    walk.is_sweeping = true;
    for (guint i = 0; i < parts->len; i++) {
        if (walk.has_computed_jumps || walk.has_calls)
            sweep(&walk, &g_array_index(parts, struct part, i));
    }
    finish(&walk);
    for (guint i = 0; i < parts->len; i++)
        g_free(g_array_index(parts, struct part, i).coverage);
    program->walk_depth--;
    routine->progress = WALKED;
}

void walk_new_routines(struct program *program)
{
    for (guint i = 0; i < program->routines->len; i++)
        walk_routine(program, ROUTINE(program->routines, i),
                     decoder_processor(program->decoder)->link);
}
