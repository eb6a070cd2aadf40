/* SPDX-License-Identifier: GPL-3.0-or-later */
/* On Thumb-2, a static leaf that a loop calls has no probe. The loop counts its calls in a
   register, and one probe adds them up. That probe also checks the stack, as the leaf is compiled
   first and its frame is known. */
#include "firmware.h"

#include "builder.h"

#include <memprof/compact.h>

namespace
{

/* Each call takes about as much flash as the leaf's own probe would. */
enum { MOST_SITES = 4 };
/* So many calls may be missing from the count of a board that is halted in the loop. */
enum { LONGEST_BATCH = 255 };

/* All by DECL_UID. */
std::map<unsigned, std::set<unsigned>> callers_of_looped;
std::set<unsigned> already_probed;
std::map<unsigned, HOST_WIDE_INT> leaf_frames;

bool can_count_in_loops(const cgraph_node *node)
{
    verdict decided = verdict_on(node->decl);
    return decided.probed && decided.bare_metal && decided.mode == MODE_PROFILE &&
           can_call_trampolines(node->decl) && !DECL_SECTION_NAME(node->decl);
}

const struct loop *loop_of(const cgraph_edge *call)
{
    basic_block block = call->call_stmt ? gimple_bb(call->call_stmt) : nullptr;
    return block && block->loop_father && loop_outer(block->loop_father) ? block->loop_father
                                                                         : nullptr;
}

/* It is only a guess, as the caller has yet to be optimised. */
bool is_alone_in_loop(const cgraph_edge *call)
{
    const struct loop *around = loop_of(call);
    for (const cgraph_edge *other : {call->caller->callees, call->caller->indirect_calls})
        for (; other && around; other = other->next_callee)
            if (other->callee != call->callee && other->inline_failed && loop_of(other) &&
                (loop_of(other) == around || flow_loop_nested_p(around, loop_of(other))))
                return false;
    return around != nullptr;
}

tree looped_callee(const gimple *statement)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    return callee && leaf_frames.count(DECL_UID(callee)) ? callee : NULL_TREE;
}

/* Whether the program may wait here, flush or leave. */
bool is_eventful(const gimple *statement)
{
    if (const gasm *text = dyn_cast<const gasm *>(statement))
        return gimple_asm_volatile_p(text);
    if (is_gimple_call(statement) && !looped_callee(statement))
        return !gimple_call_internal_p(statement) || !(gimple_call_flags(statement) & ECF_CONST);
    return gimple_has_volatile_ops(statement) && !gimple_clobber_p(statement);
}

/* The ways into a loop, and its only way out. That is null unless the loop can count in batches. */
struct loop_ways {
    std::vector<edge> entries;
    edge exit;
};

loop_ways ways_of(const struct loop *around, function *fun)
{
    loop_ways ways = {};
    for (basic_block block : reverse_postorder(fun)) {
        bool is_inside = flow_bb_inside_loop_p(around, block);
        for (gimple_stmt_iterator at = gsi_start_bb(block); is_inside && !gsi_end_p(at);
             gsi_next(&at))
            if (is_eventful(gsi_stmt(at)))
                return {};
        for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++) {
            edge way = EDGE_SUCC(block, i);
            if (flow_bb_inside_loop_p(around, way->dest) == is_inside)
                continue;
            if (way->flags & EDGE_COMPLEX || (is_inside && ways.exit))
                return {};
            if (is_inside)
                ways.exit = way;
            else
                ways.entries.push_back(way);
        }
    }
    return ways;
}

void add_calls(probe_code &code, const gcall *call, tree count)
{
    tree callee = looped_callee(call);
    tree above = is_tail_call(call) && can_be_jump(call) ? code.frame_top() : code.stack_pointer();
    tree type = build_function_type_list(void_type_node, ptr_type_node, unsigned_type_node,
                                         ptr_type_node, NULL_TREE);
    code.call(declare_runtime_function(MEMPROF_ABI_NAME(repeat_thumb2), type),
              {code.convert(ptr_type_node, build_fold_addr_expr(callee)), count,
               code.offset(above, -leaf_frames[DECL_UID(callee)])});
}

tree number(unsigned value)
{
    return build_int_cst(unsigned_type_node, value);
}

void count_in_batches(gcall *call, const loop_ways &ways)
{
    location_t place = gimple_location(call);
    tree left = create_tmp_reg(unsigned_type_node, "left");
    for (edge entry : ways.entries)
        gsi_insert_on_edge_immediate(entry, gimple_build_assign(left, number(LONGEST_BATCH)));

    branching_code after(ways.exit, place);
    add_calls(after, call,
              after.compute(MINUS_EXPR, unsigned_type_node, number(LONGEST_BATCH), left));
    after.finish();

    branching_code each(edge_after(call), place);
    each.add(gimple_build_assign(left, MINUS_EXPR, left, number(1)));
    each.leave_if(EQ_EXPR, left, number(0));
    each.begin_rare();
    add_calls(each, call, number(LONGEST_BATCH));
    each.add(gimple_build_assign(left, number(LONGEST_BATCH)));
    each.end_rare();
    each.finish();
}

} // namespace

void find_looped_leaves(void *, void *)
{
    if (!optimize || flag_pic)
        return;
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION(node)
    {
        if (!has_only_callers_that(can_count_in_loops, node))
            continue;
        std::set<unsigned> callers;
        unsigned sites = 0;
        bool is_looped = false;
        for (cgraph_edge *call = node->callers; call; call = call->next_caller, sites++) {
            callers.insert(DECL_UID(outermost(call->caller)->decl));
            is_looped |= is_alone_in_loop(call);
        }
        if (is_looped && sites <= MOST_SITES)
            callers_of_looped[DECL_UID(node->decl)] = callers;
    }
}

bool leave_counting_to_loops(const probed_function &probed)
{
    unsigned own = DECL_UID(probed.fun->decl);
    already_probed.insert(own);
    auto found = callers_of_looped.find(own);
    if (found == callers_of_looped.end() || !probed.sites.empty())
        return false;
    for (gimple *statement : statements_of(probed.fun))
        if (is_eventful(statement))
            return false;
    for (unsigned caller : found->second)
        if (already_probed.count(caller))
            return false;
    leaf_frames[own] = 0;
    return true;
}

unsigned measure_looped_leaf(function *fun)
{
    auto found = leaf_frames.find(DECL_UID(fun->decl));
    if (found != leaf_frames.end())
        found->second = bytes_above_stack_pointer(ARG_POINTER_REGNUM) +
                        FIRST_PARM_OFFSET(fun->decl) +
                        constant_lower_bound(poly_int64(crtl->args.pretend_args_size));
    return 0;
}

bool is_counted_by_loops(const gcall *call)
{
    return looped_callee(call) != NULL_TREE;
}

void count_looped_calls(const probed_function &probed)
{
    bool has_batches = false;
    for (const call_site &site : probed.sites) {
        if (!looped_callee(site.call))
            continue;
        const struct loop *around = gimple_bb(site.call)->loop_father;
        loop_ways ways = around && loop_outer(around) && !stmt_ends_bb_p(site.call)
                             ? ways_of(around, probed.fun)
                             : loop_ways{};
        if (ways.exit) {
            count_in_batches(site.call, ways);
            has_batches = true;
        } else {
            probe_code code(gimple_location(site.call));
            add_calls(code, site.call, number(1));
            insert_before(site.call, code);
        }
    }
    if (has_batches) {
        free_dominance_info(CDI_DOMINATORS);
        mark_virtual_operands_for_renaming(probed.fun);
        update_ssa(TODO_update_ssa);
    }
}
