/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the functions that need not count their own entries. */
#include "firmware.h"

namespace
{

std::set<unsigned> counted_by_callers; /* by DECL_UID */

bool counts_in_counters(const cgraph_node *node)
{
    verdict decided = verdict_on(node->decl);
    return decided.probed && !decided.bare_metal && decided.mode != MODE_HEAP;
}

} // namespace

bool has_only_callers_that(bool (*counts)(const cgraph_node *), cgraph_node *node)
{
    /* A site names its callee, and with LTO static functions of one name share a unit. */
    if (!node->has_gimple_body_p() || inlined_into(node) || !counts(node) || !node->local_p() ||
        node->has_aliases_p() || fndecl_built_in_p(node->decl) ||
        (in_lto_p && verdict_on(node->decl).is_static) || decl_function_context(node->decl))
        return false;
    for (const cgraph_edge *edge = node->callers; edge; edge = edge->next_caller)
        if (!edge->caller->has_gimple_body_p() || !counts(outermost(edge->caller)))
            return false;
    return true;
}

void study_callers_once()
{
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    find_group_candidates();
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION(node)
    if (optimize && has_only_callers_that(counts_in_counters, node))
        counted_by_callers.insert(DECL_UID(node->decl));
}

bool is_counted_by_callers(tree decl)
{
    return counted_by_callers.count(DECL_UID(decl));
}

bool is_entered_from_outside(tree decl)
{
    return cgraph_node::get(decl)->address_taken || DECL_VIRTUAL_P(decl) ||
           DECL_STATIC_CONSTRUCTOR(decl) || DECL_STATIC_DESTRUCTOR(decl) || is_program_entry(decl);
}
