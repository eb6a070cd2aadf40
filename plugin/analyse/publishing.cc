/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the calls that must publish the frame record, or store their site in it. A callee can
   return with any top: it may leave a tail call's mark there, or switch stacks and come back. */
#include "passes.h"

#include "builder.h"

namespace
{

/* Of the functions compiled so far, by DECL_UID. With optimisation, GCC compiles callees first. */
std::set<unsigned> keeping_top;

/* What the thread's top may be, as a set. */
enum { TOP_STALE = 1, TOP_PLAIN = 2, TOP_EXTERNAL = 4 };
const unsigned any_site = UINT_MAX;

struct record_state {
    unsigned tops; /* 0 until the block is reached */
    unsigned site;
    bool follows_push;

    /* Returns whether that changed anything. */
    bool merge(const record_state &other)
    {
        record_state old = *this;
        *this = !tops ? other
                      : record_state{tops | other.tops, site == other.site ? site : any_site,
                                     follows_push && other.follows_push};
        return tops != old.tops || site != old.site || follows_push != old.follows_push;
    }
};

bool is_operator_new_or_delete(tree callee)
{
    return DECL_ASSEMBLER_NAME_SET_P(callee) && is_allocator(callee) &&
           has_prefix(symbol_of(callee), "_Z") && ISLOWER(symbol_of(callee)[2]);
}

bool may_change_top(const gimple *statement)
{
    if (const gasm *assembly = dyn_cast<const gasm *>(statement))
        return gimple_asm_volatile_p(assembly) && *gimple_asm_string(assembly) &&
               gimple_asm_nclobbers(assembly) > 0;
    if (!is_gimple_call(statement) || gimple_call_internal_p(statement))
        return false;
    tree callee = gimple_call_fndecl(statement);
    return !callee || returns_twice(statement) ||
           !(gimple_call_flags(statement) & ECF_LEAF || keeping_top.count(DECL_UID(callee)) ||
             is_inexpensive_builtin(callee) || is_operator_new_or_delete(callee));
}

/* The tops with which the callee can tell whether it is being called back. */
unsigned tops_for(const call_site &site)
{
    if (!site.callee)
        return TOP_PLAIN;
    if (!site.external)
        return is_entered_from_outside(site.callee) ? TOP_PLAIN : TOP_PLAIN | TOP_EXTERNAL;
    bool calls_nothing = fndecl_built_in_p(site.callee, BUILT_IN_NORMAL) &&
                         (!may_allocate(site.callee) || is_allocator(site.callee));
    return calls_nothing ? TOP_PLAIN | TOP_EXTERNAL : TOP_EXTERNAL;
}

/* Such as one of libatomic's: its time needs the caller in the path, though it has no site. */
bool is_unnoticed_call(const gimple *statement)
{
    return gimple_call_builtin_p(statement) && !is_tail_call(statement) &&
           !is_inexpensive_builtin(gimple_call_fndecl(statement));
}

class record_planner
{
  public:
    record_planner(const probed_function &probed, const std::vector<basic_block> &regions)
        : probed(probed), regions(regions), steps(regions.size()), states(regions.size()),
          listed(regions.size()), plans(probed.sites.size())
    {
        size_t next = 0;
        for (gimple *statement : statements_of(probed.fun)) {
            bool is_site = next < probed.sites.size() && probed.sites[next].call == statement;
            if (is_site || is_gimple_call(statement) || may_change_top(statement))
                steps[index_of(gimple_bb(statement))].push_back(
                    {statement, is_site ? &probed.sites[next++] : nullptr,
                     may_change_top(statement)});
        }
    }

    push_plan plan_region(basic_block head, bool must_publish)
    {
        blocks = blocks_of(head);
        push_plan at_once = {0, true, false}, lazily = {likeliest_first_site(), false, false};
        push_plan plan = must_publish || follow(at_once) < follow(lazily) ? at_once : lazily;
        follow(plan);
        plan.holds_counters = is_register_worth_it();
        return plan;
    }

    const std::vector<site_plan> &site_plans() const
    {
        return plans;
    }

  private:
    struct step {
        const gimple *statement;
        const call_site *site;
        bool changes_top;
    };

    bool is_inner(const_basic_block block, const_basic_block head) const
    {
        return block != head && regions[index_of(block)] == head;
    }

    /* Breadth first, from HEAD. */
    std::vector<basic_block> blocks_of(basic_block head)
    {
        std::vector<basic_block> found = {head};
        for (size_t done = 0; done < found.size(); done++)
            for (unsigned i = 0; i < EDGE_COUNT(found[done]->succs); i++) {
                basic_block next = EDGE_SUCC(found[done], i)->dest;
                if (is_inner(next, head) && !listed[index_of(next)]) {
                    listed[index_of(next)] = true;
                    found.push_back(next);
                }
            }
        return found;
    }

    unsigned likeliest_first_site() const
    {
        for (basic_block block : blocks)
            for (const step &each : steps[index_of(block)])
                if (each.site && !each.site->is_tail && runs_of(block) >= 0.3)
                    return each.site->counter;
        return 0;
    }

    double runs_of(basic_block block) const
    {
        basic_block head = blocks.front();
        return block->count.initialized_p() && head->count.nonzero_p()
                   ? block->count.to_sreal_scale(head->count).to_double()
                   : 1;
    }

    /* Saving and restoring one takes two instructions. */
    bool is_register_worth_it() const
    {
        const double size_cost = 0.1;
        double loads = 0;
        for (basic_block block : blocks)
            for (const step &each : steps[index_of(block)])
                if (each.site && each.site->counted &&
                    !plans[static_cast<size_t>(each.site - probed.sites.data())].follows_push)
                    loads += runs_of(block) + size_cost;
        return loads > 2;
    }

    /* Returns the instructions that the block's sites need for it. */
    double pass_through(basic_block block, record_state &state)
    {
        const double publishing = 3, too_many = 1e30;
        double cost = 0;
        state.follows_push &= bb_loop_depth(block) == 0;
        for (const step &each : steps[index_of(block)]) {
            if (each.site) {
                site_plan &plan = plans[static_cast<size_t>(each.site - probed.sites.data())];
                plan = plan_site(*each.site, state);
                cost += plan.stores_site + publishing * plan.publishes;
            } else if (state.follows_push && state.tops == TOP_STALE &&
                       is_unnoticed_call(each.statement)) {
                cost += too_many;
            }
            if (each.changes_top)
                state.tops = TOP_STALE;
            if (returns_twice(each.statement))
                state.site = any_site;
            state.follows_push &= !each.site && !each.changes_top;
        }
        return cost;
    }

    static site_plan plan_site(const call_site &site, record_state &state)
    {
        if (site.is_tail)
            return {false, false, false, state.follows_push};
        unsigned wanted = tops_for(site);
        site_plan plan = {state.site != site.counter, (state.tops & ~wanted) != 0,
                          wanted == TOP_EXTERNAL, state.follows_push};
        state.site = site.counter;
        if (plan.publishes)
            state.tops = plan.is_external ? TOP_EXTERNAL : TOP_PLAIN;
        return plan;
    }

    /* Plans the region's sites, and returns what they and the push cost in time and size. */
    double follow(push_plan push)
    {
        const double size_cost = 0.3, publishing = 2;
        basic_block head = blocks.front();
        for (basic_block block : blocks)
            states[index_of(block)] = {};
        states[index_of(head)] = {push.publishes ? unsigned{TOP_PLAIN} : unsigned{TOP_STALE},
                                  push.site, true};
        for (std::vector<basic_block> pending = {head}; !pending.empty();) {
            basic_block block = pending.back();
            pending.pop_back();
            record_state state = states[index_of(block)];
            pass_through(block, state);
            for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++) {
                edge out = EDGE_SUCC(block, i);
                if (is_inner(out->dest, head) &&
                    states[index_of(out->dest)].merge(out->flags & EDGE_COMPLEX
                                                          ? record_state{TOP_STALE, any_site, false}
                                                          : state))
                    pending.push_back(out->dest);
            }
        }
        double cost = push.publishes * publishing * (1 + size_cost);
        for (basic_block block : blocks) {
            record_state state = states[index_of(block)];
            cost += pass_through(block, state) * (runs_of(block) + size_cost);
        }
        return cost;
    }

    const probed_function &probed;
    const std::vector<basic_block> &regions;
    /* By block. */
    std::vector<std::vector<step>> steps;
    std::vector<record_state> states;
    std::vector<bool> listed;

    std::vector<site_plan> plans;
    std::vector<basic_block> blocks; /* of the region in hand */
};

} // namespace

record_plan plan_records(const probed_function &probed, const std::vector<basic_block> &regions,
                         const std::set<int> &publishing_heads)
{
    record_plan plan;
    record_planner planner(probed, regions);
    for (size_t index = 0; index < regions.size(); index++) {
        basic_block head = regions[index];
        if (head && index_of(head) == index)
            plan.pushes[head->index] =
                planner.plan_region(head, publishing_heads.count(head->index));
    }
    plan.sites = planner.site_plans();
    return plan;
}

/* A pop puts right whatever happened in its region. */
void study_effect_on_top(const probed_function &probed, const std::vector<basic_block> &regions)
{
    for (const call_site &site : probed.sites)
        if (site.mark)
            return;
    for (gimple *statement : statements_of(probed.fun)) {
        size_t block = index_of(gimple_bb(statement));
        bool is_covered = block < regions.size() && regions[block] && !is_tail_call(statement);
        if (!is_covered && may_change_top(statement))
            return;
    }
    if (decl_binds_to_current_def_p(probed.fun->decl))
        keeping_top.insert(DECL_UID(probed.fun->decl));
}
