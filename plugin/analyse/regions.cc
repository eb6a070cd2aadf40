/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Shrink-wraps frame records: a path through a function that makes no call pushes none.
   A region is a subtree of the dominator tree, so it has one way in. */
#include "passes.h"

namespace
{

/* What the code of one more push and its pops is worth, in pushes run per call. */
const double region_size_cost = 0.3;
const double cold_region_size_cost = 0.08;

/* Kosaraju's second sweep. GCC's loop tree would miss cycles with several entries. */
std::vector<bool> blocks_in_cycles(const std::vector<basic_block> &order, size_t limit)
{
    std::vector<bool> cyclic(limit);
    std::vector<basic_block> component(limit);
    component[ENTRY_BLOCK] = ENTRY_BLOCK_PTR_FOR_FN(cfun);
    for (basic_block leader : order) {
        if (component[index_of(leader)])
            continue;
        component[index_of(leader)] = leader;
        for (std::vector<basic_block> pending = {leader}; !pending.empty();) {
            basic_block block = pending.back();
            pending.pop_back();
            for (unsigned i = 0; i < EDGE_COUNT(block->preds); i++) {
                basic_block source = EDGE_PRED(block, i)->src;
                if (!component[index_of(source)]) {
                    component[index_of(source)] = leader;
                    pending.push_back(source);
                }
                if (component[index_of(source)] == leader)
                    cyclic[index_of(source)] = true;
            }
        }
    }
    return cyclic;
}

double region_cost(basic_block head, basic_block root)
{
    if (is_cold_function(cfun) || !head->count.initialized_p() || !root->count.nonzero_p())
        return 1;
    return head->count.to_sreal_scale(root->count).to_double() +
           (is_cold_block(head, root) ? cold_region_size_cost : region_size_cost);
}

/* Which blocks would rather start a region than leave it to the blocks that they dominate. */
std::vector<bool> choose_heads(const probed_function &probed, const std::vector<basic_block> &order,
                               basic_block root, size_t limit)
{
    std::vector<bool> cyclic = blocks_in_cycles(order, limit);
    std::vector<bool> is_head(limit);
    std::vector<bool> needs_record(limit);
    std::vector<double> cost_below(limit);
    for (const call_site &site : probed.sites)
        if (!site.is_tail)
            needs_record[index_of(gimple_bb(site.call))] = true;

    for (auto at = order.rbegin(); at != order.rend(); ++at) {
        size_t block = index_of(*at);
        size_t parent = index_of(get_immediate_dominator(CDI_DOMINATORS, *at));
        double cost = cost_below[block];
        if (cyclic[block]) {
            needs_record[parent] = needs_record[parent] || needs_record[block];
        } else if (needs_record[block] || (cost > 0 && region_cost(*at, root) <= cost)) {
            is_head[block] = true;
            cost = region_cost(*at, root);
        }
        cost_below[parent] += cost;
    }
    return is_head;
}

/* A pop cannot go on an exception's edge, nor on a jump that GCC cannot redirect. */
bool can_pop_on_all_exits(const std::vector<basic_block> &order,
                          const std::vector<basic_block> &regions)
{
    for (basic_block block : order) {
        gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
        for (unsigned i = 0; regions[index_of(block)] && i < EDGE_COUNT(block->succs); i++) {
            edge out = EDGE_SUCC(block, i);
            if (regions[index_of(out->dest)] != regions[index_of(block)] &&
                ((out->flags & EDGE_COMPLEX) || (last && gimple_code(last) == GIMPLE_ASM)))
                return false;
        }
    }
    return true;
}

/* The program may count on such a register up to its next call, and a push or pop may change it. */
bool has_register_variables(function *fun)
{
    unsigned index = 0;
    tree local = NULL_TREE;
    FOR_EACH_LOCAL_DECL(fun, index, local)
    if (VAR_P(local) && DECL_HARD_REGISTER(local))
        return true;
    return false;
}

bool can_push_late(function *fun)
{
    return optimize && !fun->calls_setjmp && !fun->has_nonlocal_label && !fun->calls_alloca &&
           !has_register_variables(fun);
}

} // namespace

std::vector<basic_block> reverse_postorder(function *fun)
{
    std::vector<int> indexes(static_cast<size_t>(n_basic_blocks_for_fn(fun)));
    indexes.resize(
        static_cast<size_t>(pre_and_rev_post_order_compute(nullptr, indexes.data(), false)));
    std::vector<basic_block> order;
    order.reserve(indexes.size());
    for (int index : indexes)
        order.push_back(BASIC_BLOCK_FOR_FN(fun, static_cast<unsigned>(index)));
    return order;
}

/* -Os does not count: probes that call the runtime take twice the time, and save little room. */
bool is_cold_function(const function *fun)
{
    return cgraph_node::get(fun->decl)->frequency == NODE_FREQUENCY_UNLIKELY_EXECUTED;
}

bool is_cold_block(basic_block block, basic_block root)
{
    const int rarity = 100;
    return probably_never_executed_bb_p(cfun, block) ||
           block->count.apply_scale(rarity, 1) < root->count;
}

std::vector<basic_block> choose_regions(const probed_function &probed, basic_block root)
{
    function *fun = probed.fun;
    size_t limit = static_cast<size_t>(last_basic_block_for_fn(fun));
    std::vector<basic_block> regions(limit);
    if (has_only_tail_calls(probed))
        return regions;

    calculate_dominance_info(CDI_DOMINATORS);
    std::vector<basic_block> order = reverse_postorder(fun);
    order.erase(order.begin(), std::find(order.begin(), order.end(), root));
    auto spread = [&](const std::vector<bool> &is_head) {
        for (basic_block block : order) {
            basic_block outer = regions[index_of(get_immediate_dominator(CDI_DOMINATORS, block))];
            regions[index_of(block)] = outer || !is_head[index_of(block)] ? outer : block;
        }
    };
    bool can_shrink = can_push_late(fun);
    if (can_shrink)
        spread(choose_heads(probed, order, root, limit));
    if (!can_shrink || !can_pop_on_all_exits(order, regions)) {
        std::vector<bool> only_root(limit);
        only_root[index_of(root)] = true;
        spread(only_root);
    }
    free_dominance_info(CDI_DOMINATORS);
    return regions;
}
