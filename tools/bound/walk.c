/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Follows a function's machine code along every branch, until nothing more is learnt.

   Tables of jumps and of exception handlers are not read. Instead, whatever code of the function
   was not reached is entered afterwards, with what held at its computed jumps, or else at its
   calls. */
#include "config.h"

#include "bound/walk.h"

/* A stack pointer that comes to one place lower this often is in a loop. */
enum { MOST_DESCENTS = 24 };
/* A loop that saves registers on a task's stack is followed this far. */
enum { LARGEST_CONTEXT = 256 };
enum { MOST_NESTED_WALKS = 100 };

/* A place that something jumps to. */
struct label {
    uint64_t address;
    struct registers registers;
    unsigned descents;
    bool is_pending;
};

static void add_part(struct walk *walk, const struct image_function *function)
{
    struct part part = {function->start, function->end, g_malloc0(function->end - function->start)};
    g_array_append_val(walk->parts, part);
}

/* The compiler gives a place one depth, so a sweep need not bring its guess to one. */
static bool sweep_ends_at(const struct walk *walk, uint64_t address)
{
    const struct part *part = walk->is_sweeping ? part_at(walk, address) : NULL;
    return part && part->coverage[(address & ~walk->image->thumb_bit) - part->start] == REACHED;
}

void walk_go_to(struct walk *walk, uint64_t address, const struct registers *registers)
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
            if (label->registers.values[i].kind == VALUE_TASK_STACK &&
                label->registers.values[i].number > LARGEST_CONTEXT)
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

/* Returns whether the code goes on after the instruction. */
static bool step(struct walk *walk, struct registers *registers,
                 const struct instruction *instruction, uint64_t address, bool is_conditional)
{
    struct registers skipped;
    if (is_conditional)
        skipped = *registers;
    evaluate(&walk->evaluation, registers, instruction, address & ~walk->image->thumb_bit);
    /* A branch that counts changes its register whichever way it goes. */
    if (is_conditional && instruction->through == REG_PC && !instruction->operates_only_if_taken)
        skipped = *registers;
    bool goes_on =
        instruction->flow < FLOW_TRAP ||
        (instruction->flow != FLOW_TRAP && walk_transfer(walk, registers, instruction, address));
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
    /* Only assembly runs on into the next function, and not after a system call such as exit. */
    const struct function_facts *facts = walk->routine->facts;
    bool has_left = facts && !(facts->flags & MEMPROF_FACT_ASM) && home == walk->routine->function;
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
        walk->routine->may_unmask |= instruction->may_unmask;
        bool is_conditional = instruction->is_conditional || predicates > 0;
        predicates = predicates ? predicates - 1 : instruction->predicates;
        if (!step(walk, &registers, instruction, address, is_conditional))
            return;
        has_left |= instruction->flow == FLOW_SYSTEM_CALL && !is_conditional;
        if (instruction->flow != FLOW_PADDING)
            may_end = has_left || (!is_conditional && instruction->flow == FLOW_CALL);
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
                    walk_jump(walk, &registers, (struct value){VALUE_CONSTANT, (int64_t)address},
                              place);
                return;
            }
        }
        if (sweep_ends_at(walk, address) ||
            g_hash_table_contains(walk->labels, GSIZE_TO_POINTER(address))) {
            walk_go_to(walk, address, &registers);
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

static bool has_symbol(const struct image *image, uint64_t address)
{
    for (guint i = 0; i < image->symbols->len; i++)
        if (g_array_index(image->symbols, struct image_symbol, i).address == address)
            return true;
    return false;
}

/* Padding is zeros. An instruction may begin with one too, so code after it needs a label. */
static bool skip_unmarked_data(struct walk *walk, const struct part *part, uint64_t *place)
{
    uint64_t start = *place, after_zero = 0, byte = 0;
    while (walk->processor->has_unmarked_data && *place < part->end &&
           part->coverage[*place - part->start] == UNSEEN) {
        if (g_hash_table_contains(walk->program->literals, GSIZE_TO_POINTER(*place)))
            *place += walk->image->word_size;
        else if (image_read(walk->image, *place, 1, &byte) && byte == 0)
            after_zero = ++*place;
        else
            break;
    }
    if (*place > start && *place == after_zero && byte != 0 && !walk->routine->obstacle &&
        !has_symbol(walk->image, *place)) {
        walk->routine->obstacle = OBSTACLE_INSTRUCTION;
        walk->routine->obstacle_address = start;
    }
    return *place > start;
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
        if (skip_unmarked_data(walk, part, &place))
            continue;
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
        walk_go_to(walk, address, &registers);
        run_pending(walk);
        place++;
    }
}

static void set_known_registers(struct walk *walk, struct registers *registers)
{
    const struct processor *processor = walk->processor;
    const struct image_symbol *base =
        processor->data_base ? image_symbol_named(walk->image, processor->data_base) : NULL;
    if (base && (!processor->moves_data_base || walk_is_in_plt(walk, walk->routine->address)))
        registers->values[processor->data_pointer] =
            (struct value){VALUE_CONSTANT, (int64_t)base->address};
    else if (base)
        walk->evaluation.data_base = base->address;
    if (processor->knows_own_address)
        registers->values[g_bit_nth_lsf(processor->call_registers, -1)] =
            (struct value){VALUE_CONSTANT, (int64_t)walk->routine->address};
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
        routine->obstacle = OBSTACLE_NONE;
    }
    if (routine->progress != UNWALKED ||
        program->walk_depth > (is_millicode ? 2 : 1) * MOST_NESTED_WALKS)
        return;
    routine->progress = WALKING;
    routine->is_millicode = is_millicode;
    program->walk_depth++;
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(struct value));
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(struct value));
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
                         .variables = routine->facts ? NULL : program->library_variables,
                         .literals = processor->has_unmarked_data ? program->literals : NULL,
                         addresses, targets},
                        parts,
                        labels,
                        pending,
                        sites,
                        .jumps = jumps,
                        .pops = UINT8_MAX};
    if (routine->function)
        add_part(&walk, routine->function);
    for (GSList *part = g_hash_table_lookup(program->parts, GSIZE_TO_POINTER(routine->address));
         part; part = part->next)
        add_part(&walk, part->data);

    struct registers registers = registers_at_entry(processor, link);
    set_known_registers(&walk, &registers);
    walk_go_to(&walk, routine->address, &registers);
    run_pending(&walk);
    walk.is_sweeping = true;
    bool owns_parts = image_function_at(program->image, routine->address);
    for (guint i = 0; i < parts->len && (walk.has_computed_jumps || (walk.has_calls && owns_parts));
         i++)
        sweep(&walk, &g_array_index(parts, struct part, i));
    walk_finish(&walk);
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
