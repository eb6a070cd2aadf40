/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Emits the calls of <memprof/trace.h>. This comes before either emitter of probes, so their
   code ends up outside the timed stretch. */
#include "passes.h"

#include "builder.h"

#include <memprof/trace.h>

namespace
{

/* In GIMPLE statements. Two clock reads take longer than such a function's own code. */
const size_t largest_untimed_size = 100;

/* By DECL_UID, of those compiled so far. No loop of tail calls goes through them. */
std::set<unsigned> without_tail_calls;

bool is_tiny(function *fun)
{
    std::vector<gimple *> statements = statements_of(fun);
    if (statements.size() > largest_untimed_size || is_program_entry(fun->decl) ||
        attribute_choice(fun->decl) == CHOICE_INCLUDE || mark_dfs_back_edges() ||
        !survey_frame(fun).resumptions.empty())
        return false;
    return std::none_of(statements.begin(), statements.end(), [fun](gimple *statement) {
        /* Whoever catches must end the calls that were cut short. */
        tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
        return callee == fun->decl ||
               (callee && strcmp(symbol_of(callee), "__cxa_begin_catch") == 0);
    });
}

/* A tail call ends its caller's time early, so it stays one only where the stack could
   otherwise grow without bound. */
bool may_wait_for(function *fun, gcall *call)
{
    if (gimple_call_must_tail_p(call) || gimple_call_from_thunk_p(call))
        return false;
    tree callee = gimple_call_fndecl(call);
    return is_program_entry(fun->decl) ||
           (callee && (without_tail_calls.count(DECL_UID(callee)) || is_in_library(callee)));
}

tree declare_trace_function(const char *name, tree result, tree parameter)
{
    tree decl =
        declare_runtime_function(name, build_function_type_list(result, parameter, NULL_TREE));
    if (!user_options.bare_metal)
        add_attribute(decl, "noplt", NULL_TREE);
    return decl;
}

tree new_number_address()
{
    static unsigned numbers;
    char label[32];
    ASM_GENERATE_INTERNAL_LABEL(label, "Lmemprof_trace", numbers++);
    tree number = declare_variable(label, uint32_type_node);
    TREE_STATIC(number) = TREE_USED(number) = 1;
    varpool_node::add(number);
    return build_fold_addr_expr(number);
}

tree emit_trace_enter(function *fun)
{
    static tree callee = declare_trace_function(MEMPROF_ABI_NAME(trace_enter),
                                                pointer_sized_int_node, ptr_type_node);
    probe_code code(DECL_SOURCE_LOCATION(fun->decl));
    tree depth = code.call(
        callee, {verdict_on(fun->decl).bare_metal ? null_pointer_node : new_number_address()});
    gsi_insert_seq_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun)), code.take());
    return depth;
}

void call_trace_leave(probe_code &code, tree depth)
{
    static tree callee = declare_trace_function(MEMPROF_ABI_NAME(trace_leave), void_type_node,
                                                pointer_sized_int_node);
    code.call(callee, {depth});
}

void emit_trace_resume(edge where, tree depth)
{
    if (!where)
        return;
    branching_code code(where, UNKNOWN_LOCATION);
    tree type = TREE_TYPE(depth);
    call_trace_leave(code, code.compute(PLUS_EXPR, type, depth, build_one_cst(type)));
    code.finish();
}

} // namespace

bool prepare_timing(function *fun, probe_mode mode)
{
    if (mode != MODE_TRACE && mode != MODE_TRACE_ALL)
        return false;
    bool is_timed = mode == MODE_TRACE_ALL || !is_tiny(fun);
    bool has_tail_calls = false;
    for (gimple *statement : statements_of(fun)) {
        if (!is_tail_call(statement))
            continue;
        gcall *call = as_a<gcall *>(statement);
        if (is_timed && may_wait_for(fun, call))
            gimple_call_set_tail(call, false);
        else
            has_tail_calls = true;
    }
    if (!has_tail_calls)
        without_tail_calls.insert(DECL_UID(fun->decl));
    return is_timed;
}

void insert_timing(function *fun)
{
    frame_survey survey = survey_frame(fun);
    tree depth = emit_trace_enter(fun);
    for (gimple *exit : survey.exits) {
        probe_code code(gimple_location(exit));
        call_trace_leave(code, depth);
        insert_before(exit, code);
    }
    for (gimple *statement : survey.resumptions)
        emit_trace_resume(normal_edge_after(statement), depth);
    for (basic_block landing : survey.landings)
        emit_trace_resume(split_block_after_labels(landing), depth);
}

void insert_timing_approach(function *fun)
{
    static tree callee =
        declare_trace_function(MEMPROF_ABI_NAME(trace_approach), void_type_node, NULL_TREE);
    branching_code code(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun)),
                        DECL_SOURCE_LOCATION(fun->decl));
    code.call(callee, {});
    code.finish();
}
