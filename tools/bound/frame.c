/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns what a walk has found into a frame and a list of calls, with the compiler's figure as a
   check and as a fallback. */
#include "config.h"

#include "bound/walk.h"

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
        routine->pointer_calls = 0;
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
        int64_t least = facts ? facts->frame : found->fault == STACK_GROWS ? 0 : routine->frame;
        routine->frame = MAX(given->number, fault ? least : routine->frame);
        give_whole_frame_to_calls(routine);
    } else if (fault && !may_switch && !routine->obstacle) {
        routine->obstacle = obstacles[fault];
        routine->obstacle_address = found->fault_address;
    }
    settle_calls(routine, routine->frame, may_switch && !given);
}

static bool is_own_label(const struct walk *walk, struct value value)
{
    uint64_t address = (uint64_t)value.number;
    const struct part *part = value.kind == VALUE_CONSTANT ? part_at(walk, address) : NULL;
    return part && !image_function_at(walk->image, address) &&
           part->coverage[(address & ~walk->image->thumb_bit) - part->start] == REACHED;
}

void walk_finish(struct walk *walk)
{
    struct routine *routine = walk->routine;
    if (walk->doubtful_jump.offset > 0 &&
        (!walk->has_gaps || (routine->facts && routine->facts->called_types->len > 0)))
        walk_note_register_call(walk, walk->doubtful_jump, true);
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

    routine->may_miss_calls = routine->pointer_calls > 0 || walk->has_gaps;
    if (routine->may_miss_calls)
        g_array_append_vals(walk->evaluation.addresses, walk->evaluation.targets->data,
                            walk->evaluation.targets->len);
    routine->pops = walk->pops == UINT8_MAX ? 0 : walk->pops;
    routine->returns = walk->returns;
    walk->program->library_finds_vectors |=
        walk->evaluation.uses_vector_base && !routine->facts && !strstr(routine->symbol, "memprof");
    routine->task_stack_bytes = walk->evaluation.task_stack_bytes;
    if (!walk->has_inexact_return && (!routine->facts || routine->facts->flags & MEMPROF_FACT_ASM))
        routine->growth = walk->growth;
    settle_frame(walk);
    unsigned visit = program_new_visit(walk->program);
    bool only_passes_on =
        routine->is_stub && routine->calls->len == 1 && CALL(routine, 0)->offset == 0;
    for (guint i = 0; i < walk->evaluation.addresses->len && !only_passes_on; i++) {
        struct value address = g_array_index(walk->evaluation.addresses, struct value, i);
        if (is_own_label(walk, address))
            continue;
        struct routine *taken = walk_routine_of(walk->program, address);
        if (taken->visit != visit)
            g_ptr_array_add(routine->taken, taken);
        taken->visit = visit;
    }
}
