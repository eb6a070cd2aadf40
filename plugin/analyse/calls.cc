/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The late pass: finds the calls that survived optimisation and hands them to an emitter. */
#include "passes.h"

#include "builder.h"

namespace
{

/* What is known of the functions compiled so far, by DECL_UID. With optimisation, GCC compiles
   callees first. */
std::set<unsigned> never_allocating;
std::set<unsigned> excluded_dead_ends; /* they make calls, but no loop of tail calls has them */

bool is_normal_builtin(tree decl)
{
    return fndecl_built_in_p(decl, BUILT_IN_NORMAL);
}

bool is_short_copy(const gcall *call)
{
    tree size = gimple_call_num_args(call) == 3 ? gimple_call_arg(call, 2) : NULL_TREE;
    return optimize && size && tree_fits_uhwi_p(size) &&
           can_move_by_pieces(tree_to_uhwi(size), BITS_PER_UNIT);
}

/* Whether a builtin is sure to become inline code, or is the compiler's own business. */
bool is_no_call(gcall *call, tree callee)
{
    if (is_inexpensive_builtin(callee))
        return true;
    if (!is_normal_builtin(callee))
        return false;
    built_in_function code = DECL_FUNCTION_CODE(callee);
    switch (code) {
    case BUILT_IN_MEMCMP_EQ:
    case BUILT_IN_STRCMP_EQ:
    case BUILT_IN_STRNCMP_EQ:
        return false;
    case BUILT_IN_MEMCPY:
    case BUILT_IN_MEMSET:
        return is_short_copy(call);
    case BUILT_IN_UNWIND_RESUME:
    case BUILT_IN_CXA_END_CLEANUP:
    case BUILT_IN_PROFILE_FUNC_ENTER:
    case BUILT_IN_PROFILE_FUNC_EXIT:
        return true;
    default:
        break;
    }
    const char *symbol = symbol_of(callee);
    return (code > BEGIN_SANITIZER_BUILTINS && code < END_SANITIZER_BUILTINS) ||
           has_prefix(symbol, "__builtin_") || has_prefix(symbol, "__atomic_") ||
           has_prefix(symbol, "__sync_") ||
           (optimize && (has_prefix(symbol, "copysign") ||
                         (gimple_call_lhs(call) && !gimple_has_side_effects(call) &&
                          replacement_internal_fn(call) != IFN_LAST)));
}

/* What the symbol stands for, unless only the loader knows. */
tree resolve_alias(tree decl)
{
    cgraph_node *node = cgraph_node::get(decl);
    while (node && node->alias && node->analyzed &&
           !lookup_attribute("ifunc", DECL_ATTRIBUTES(node->decl)))
        node = node->get_alias_target();
    return node ? node->decl : decl;
}

/* A tail call would take the caller off the path of the block that it asks for. Libraries do not
   tail-call back, so no loop of tail calls is broken. */
bool must_keep_frame(gcall *call, tree callee)
{
    if (!callee || gimple_call_must_tail_p(call) || gimple_call_from_thunk_p(call))
        return false;
    bool in_library =
        !is_compiled_here(callee) && (DECL_IN_SYSTEM_HEADER(callee) || is_normal_builtin(callee) ||
                                      has_prefix(symbol_of(callee), "memprof_"));
    return is_allocator(callee) || (in_library && may_allocate(callee)) ||
           excluded_dead_ends.count(DECL_UID(callee));
}

/* What an excluded function allocates belongs to its caller, which should stay on the path. */
void study_excluded(function *fun)
{
    bool allocates = false;
    for (gimple *statement : statements_of(fun)) {
        gcall *call = dyn_cast<gcall *>(statement);
        if (!call || gimple_call_internal_p(call))
            continue;
        tree callee = gimple_call_fndecl(call);
        if (callee && (is_no_call(call, callee) || !may_allocate(callee)))
            continue;
        if (gimple_call_tail_p(call) && !must_keep_frame(call, callee))
            return;
        allocates = true;
    }
    if (allocates)
        excluded_dead_ends.insert(DECL_UID(fun->decl));
}

void consider_call(probed_function &probed, gcall *call)
{
    if (gimple_call_internal_p(call))
        return;
    tree callee = gimple_call_fndecl(call);
    bracket_kind bracket = bracket_kind_of(call);
    if (bracket == BRACKET_END || (callee && is_no_call(call, callee)))
        return;
    if (is_own_bracket(call)) {
        probed.own_bracket = call;
        return;
    }
    if (callee)
        callee = resolve_alias(callee);
    if (gimple_call_tail_p(call) && must_keep_frame(call, callee))
        gimple_call_set_tail(call, false);
    if (probed.mode == MODE_HEAP && !may_allocate(callee))
        return;

    verdict on_callee = callee ? verdict_on(callee) : verdict{};
    call_site site = {};
    site.call = call;
    site.callee = callee;
    site.is_tail = is_tail_call(call);
    site.external = callee && !(on_callee.probed && is_compiled_here(callee));
    site.counted = probed.mode != MODE_HEAP && bracket == BRACKET_NONE &&
                   (on_callee.probed || !on_callee.known);
    probed.sites.push_back(site);
}

unsigned after_changes(function *fun)
{
    free_dominance_info(CDI_DOMINATORS);
    mark_virtual_operands_for_renaming(fun);
    return TODO_update_ssa_only_virtuals;
}

} // namespace

std::vector<gimple *> statements_of(function *fun)
{
    std::vector<gimple *> statements;
    for (basic_block block = ENTRY_BLOCK_PTR_FOR_FN(fun)->next_bb;
         block != EXIT_BLOCK_PTR_FOR_FN(fun); block = block->next_bb)
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
             gsi_next_nondebug(&at))
            statements.push_back(gsi_stmt(at));
    return statements;
}

bool is_own_bracket(gimple *statement)
{
    return bracket_kind_of(statement) == BRACKET_BEGIN_BODY &&
           !inlined_scope_around(gimple_block(statement));
}

bool is_tail_call(const gimple *statement)
{
    const gcall *call = dyn_cast<const gcall *>(statement);
    return call && !gimple_call_internal_p(call) &&
           (gimple_call_tail_p(call) || gimple_call_must_tail_p(call));
}

bool is_compiled_here(tree decl)
{
    const cgraph_node *node = cgraph_node::get(decl);
    return node && (node->in_other_partition || (node->definition && !DECL_EXTERNAL(decl)) ||
                    TREE_ASM_WRITTEN(decl));
}

bool is_in_library(tree callee)
{
    return callee && !is_compiled_here(callee) &&
           (DECL_IN_SYSTEM_HEADER(callee) || fndecl_built_in_p(callee));
}

bool is_program_entry(tree decl)
{
    return DECL_NAME(decl) && MAIN_NAME_P(DECL_NAME(decl)) && DECL_FILE_SCOPE_P(decl);
}

bool may_allocate(tree callee)
{
    if (!callee)
        return true;
    if (never_allocating.count(DECL_UID(callee)))
        return false;
    if (!is_normal_builtin(callee) || is_compiled_here(callee))
        return true;
    const char *symbol = symbol_of(callee);
    bool copies_to_heap = strstr(symbol, "dup");
    return copies_to_heap ||
           !(has_prefix(symbol, "mem") || has_prefix(symbol, "str") ||
             (flags_from_decl_or_type(callee) & (ECF_CONST | ECF_PURE))) ||
           has_prefix(symbol, "strf");
}

bool has_only_tail_calls(const probed_function &probed)
{
    return std::all_of(probed.sites.begin(), probed.sites.end(),
                       [](const call_site &site) { return site.is_tail; });
}

unsigned probe_function(function *fun)
{
    study_callers_once();
    verdict decided = verdict_on(fun->decl);
    if (decided.known && !decided.probed)
        study_excluded(fun);
    if (decided.known && !decided.probed && !decided.bare_metal)
        list_excluded(fun->decl);
    if (seen_error())
        return 0;
    if (!decided.probed)
        return decided.bare_metal && finish_unprobed_allocator(fun) ? after_changes(fun) : 0;
    bool is_timed = prepare_timing(fun, decided.mode);
    probed_function probed = {fun, decided.mode, {}, nullptr};
    std::vector<gasm *> assembly;
    for (gimple *statement : statements_of(fun))
        if (gcall *call = dyn_cast<gcall *>(statement))
            consider_call(probed, call);
        else if (gasm *text = dyn_cast<gasm *>(statement))
            assembly.push_back(text);

    if (probed.mode == MODE_HEAP && probed.sites.empty() && !probed.own_bracket &&
        decl_binds_to_current_def_p(fun->decl))
        never_allocating.insert(DECL_UID(fun->decl));

    free_dominance_info(CDI_DOMINATORS);
    if (is_timed)
        insert_timing(fun);
    if (decided.bare_metal) {
        list_function(probed);
        insert_compact_probes(probed);
    } else {
        insert_inline_probes(probed);
        free_dominance_info(CDI_DOMINATORS);
        divert_system_calls(assembly);
    }
    /* Only now, since the compact probes change the places of calls. */
    note_builtin_calls(probed);
    if (is_timed && decided.bare_metal)
        insert_timing_approach(fun);
    return after_changes(fun);
}
