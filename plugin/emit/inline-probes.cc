/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Places the inline probes of <memprof/abi.h>. */
#include "passes.h"

#include "probe-writer.h"

#include <memprof/special-calls.h>

namespace
{

probe_subject subject_of(probed_function &probed)
{
    tree descriptor = describe_function(probed);
    bool has_record = !has_only_tail_calls(probed);
    return {descriptor,
            has_record ? frame_record_variable(descriptor, probed.fun->calls_alloca) : NULL_TREE,
            probed.mode == MODE_HEAP, has_record && probed.sites.back().counter <= UINT8_MAX};
}

std::unique_ptr<probe_writer> writer_for(probe_subject subject)
{
    std::unique_ptr<probe_writer> writer = x86_64_probe_writer(subject);
    return writer ? std::move(writer) : portable_probe_writer(subject);
}

/* A call that returns twice starts its block, and an abnormal edge leads there for the second
   return. This returns an edge that only the first arrival takes. */
edge edge_before_first_return(gimple *call)
{
    basic_block block = gimple_bb(call);
    if (!returns_twice(call) || gsi_stmt(gsi_start_nondebug_after_labels_bb(block)) != call ||
        !bb_has_abnormal_pred(block))
        return edge_before(call);
    edge normal = nullptr;
    for (unsigned i = 0; i < EDGE_COUNT(block->preds); i++) {
        edge in = EDGE_PRED(block, i);
        if (in->flags & EDGE_COMPLEX)
            continue;
        if (normal)
            return edge_before(call);
        normal = in;
    }
    return normal ? normal : edge_before(call);
}

bool is_reporter(tree callee)
{
#define IS_NAMED(name) || strcmp(symbol_of(callee), #name) == 0
    return callee && DECL_IN_SYSTEM_HEADER(callee) && (false MEMPROF_EACH_REPORTER(IS_NAMED));
#undef IS_NAMED
}

class inline_emitter
{
  public:
    explicit inline_emitter(probed_function &probed)
        : probed(probed), fun(probed.fun), counts(probed.mode != MODE_HEAP),
          counts_entries(counts && !is_counted_by_callers(fun->decl)),
          start(DECL_SOURCE_LOCATION(fun->decl)), subject(subject_of(probed)),
          writer(writer_for(subject))
    {
    }

    void emit()
    {
        basic_block entry = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun)));
        bool has_large_frame = counts && may_have_large_frame(fun, has_only_tail_calls(probed));
        root = bracket_comes_first(single_succ(entry)) ? split_edge(edge_after(probed.own_bracket))
                                                       : entry;

        /* Splitting blocks spoils their numbers, so all is planned before anything is written. */
        std::vector<basic_block> heads = choose_regions(probed, root);
        std::vector<region *> regions(heads.size());
        std::vector<basic_block> blocks;
        basic_block block = nullptr;
        FOR_EACH_BB_FN(block, fun)
        blocks.push_back(block);
        for (basic_block each : blocks)
            if (basic_block head = heads[index_of(each)])
                regions[index_of(each)] = region_from(head);
        auto region_of = [&](basic_block of) { return regions[index_of(of)]; };
        for (basic_block each : blocks)
            plan_region_exits(each, region_of);
        plan_statements(region_of);
        std::vector<region *> site_regions;
        for (const call_site &site : probed.sites)
            site_regions.push_back(region_of(gimple_bb(site.call)));
        record_plan plan = plan_records(probed, heads, heads_that_publish(has_large_frame));
        study_effect_on_top(probed, heads);

        region *root_region = region_of(root);
        bool reaches = has_large_frame && !root_region;
        if (reaches) {
            branching_code code(split_block_after_labels(root), start);
            writer->reach(code, is_cold_function(fun));
            code.finish();
        }
        /* A push that comes first enters as it goes. A reach needs an entry before it. */
        if (!(root_region && root == entry) && (reaches || wants_counters_at_entry(site_regions)))
            emit_entry(split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun))));
        for (auto &each : regions_by_head) {
            each.second.holds_counters = plan.pushes[each.first].holds_counters;
            emit_push(each.second, plan.pushes[each.first]);
        }
        for (const region_exit &exit : exits) {
            branching_code code(exit.way, UNKNOWN_LOCATION);
            writer->pop(code, values_held(*exit.from));
            code.finish();
        }
        /* Backwards, since a split moves all the statements after it. */
        for (size_t i = probed.sites.size(); i-- > 0;)
            emit_site(probed.sites[i], site_regions[i], plan.sites[i]);
        for (auto at = statements.rbegin(); at != statements.rend(); ++at)
            if (at->popped)
                emit_pop(at->statement, *at->popped);
            else
                emit_stack_move(at->statement);
        for (basic_block landing : landings)
            emit_stack_pointer(split_block_after_labels(landing), false);
    }

  private:
    struct region {
        basic_block head;
        bool is_cold, holds_counters;
        probe_values values;
    };
    struct planned_statement {
        gimple *statement;
        const region *popped; /* null if the statement moves the stack */
    };
    struct region_exit {
        edge way;
        const region *from;
    };

    bool bracket_comes_first(basic_block first) const
    {
        if (!probed.own_bracket || gimple_bb(probed.own_bracket) != first || !single_pred_p(first))
            return false;
        for (gimple_stmt_iterator at = gsi_start_bb(first); gsi_stmt(at) != probed.own_bracket;
             gsi_next(&at))
            for (size_t i = 0; is_gimple_call(gsi_stmt(at)) && i < probed.sites.size(); i++)
                if (probed.sites[i].call == gsi_stmt(at))
                    return false;
        return true;
    }

    region *region_from(basic_block head)
    {
        auto found = regions_by_head.find(head->index);
        if (found != regions_by_head.end())
            return &found->second;
        bool is_cold = is_cold_function(fun) || (optimize && is_cold_block(head, root));
        return &(regions_by_head[head->index] = {head, is_cold, false, {}});
    }

    /* A frame that is not published would count towards a signal handler's, or hide a helper's
       caller. */
    std::set<int> heads_that_publish(bool has_large_frame) const
    {
        std::set<int> heads;
        for (const auto &each : regions_by_head)
            if (each.second.is_cold || has_large_frame || user_options.helpers == LIBCALLS_OFF)
                heads.insert(each.first);
        return heads;
    }

    template <typename lookup> void plan_statements(lookup region_of)
    {
        frame_survey survey = survey_frame(fun);
        std::set<gimple *> tail_sites; /* they pop after they count */
        for (const call_site &site : probed.sites)
            if (site.is_tail)
                tail_sites.insert(site.call);
        for (gimple *exit : survey.exits)
            if (region_of(gimple_bb(exit)) && !tail_sites.count(exit))
                statements.push_back({exit, region_of(gimple_bb(exit))});
        if (!fun->calls_alloca)
            return;
        for (const std::vector<gimple *> &moves : {survey.stack_moves, survey.resumptions})
            for (gimple *move : moves)
                statements.push_back({move, nullptr});
        landings = survey.landings;
    }

    template <typename lookup> void plan_region_exits(basic_block block, lookup region_of)
    {
        region *within = region_of(block);
        for (unsigned i = 0; within && i < EDGE_COUNT(block->succs); i++) {
            edge out = EDGE_SUCC(block, i);
            if (out->dest != EXIT_BLOCK_PTR_FOR_FN(fun) && region_of(out->dest) != within)
                exits.push_back({out, within});
        }
    }

    /* Otherwise, the one probe that needs the counters finds them itself. */
    bool wants_counters_at_entry(const std::vector<region *> &site_regions) const
    {
        size_t needs = regions_by_head.size();
        for (size_t i = 0; i < site_regions.size(); i++)
            needs += !site_regions[i] && probed.sites[i].counted;
        return counts_entries || (counts && (needs > 1 || fun->calls_alloca));
    }

    entry_work work_at_entry() const
    {
        return {counts_entries, counts_entries && (cgraph_node::get(fun->decl)->address_taken ||
                                                   DECL_VIRTUAL_P(fun->decl))};
    }

    void emit_entry(basic_block block)
    {
        branching_code code(single_succ_edge(block), start);
        counters = writer->enter(code, work_at_entry(), is_cold_function(fun)).counters;
        code.finish();
    }

    void emit_push(region &within, push_plan plan) const
    {
        branching_code code(split_block_after_labels(within.head), start);
        if (fun->calls_alloca)
            store_stack_pointer(code);
        within.values = writer->push(code, counters, counters ? entry_work{} : work_at_entry(),
                                     plan, within.is_cold);
        /* The entry's copy then needs no saved register, nor a way without calls a prologue. */
        if (within.values.counters == counters && plan.holds_counters)
            within.values.counters =
                code.load(build_fold_addr_expr(subject.record), word_bytes(MEMPROF_RECORD_COUNTERS),
                          ptr_type_node, true);
        code.finish();
    }

    void emit_pop(gimple *exit, const region &within) const
    {
        probe_code code(gimple_location(exit));
        writer->pop(code, values_held(within));
        insert_before(exit, code);
    }

    /* The runtime cannot tell it from the descriptor. */
    void store_stack_pointer(probe_code &code) const
    {
        code.store(build_fold_addr_expr(subject.record),
                   word_bytes(MEMPROF_RECORD_SITE) + MEMPROF_RECORD_BYTES_FROM_SITE,
                   code.stack_pointer());
    }

    void emit_stack_pointer(edge where, bool reaches) const
    {
        branching_code code(where, start);
        if (subject.record)
            store_stack_pointer(code);
        if (reaches)
            writer->reach(code, is_cold_function(fun));
        code.finish();
    }

    void emit_stack_move(gimple *call) const
    {
        if (edge after = normal_edge_after(call))
            emit_stack_pointer(after, counts && gimple_alloca_call_p(call));
    }

    void emit_tail(probe_code &code, const call_site &site, probe_values known, bool pops) const
    {
        if (site.mark)
            writer->leave_mark(code, known, pops, site.mark, is_entered_from_outside(fun->decl));
        else if (pops)
            writer->pop(code, known);
    }

    probe_values values_held(const region &within) const
    {
        if (fun->calls_setjmp || fun->has_nonlocal_label)
            return {};
        bool holds_offset = within.holds_counters || writer->is_thread_offset_dear();
        return {within.holds_counters ? within.values.counters : NULL_TREE,
                holds_offset ? within.values.thread_offset : NULL_TREE, NULL_TREE};
    }

    void emit_site(const call_site &site, const region *within, site_plan plan) const
    {
        location_t place = gimple_location(site.call);
        probe_values known = !within             ? probe_values{counters, NULL_TREE, NULL_TREE}
                             : plan.follows_push ? within->values
                                                 : values_held(*within);
        bool is_indirect = site.counted && !site.callee;
        /* Only a function that has had counters is known to the report. */
        bool enters = !within && !counters;
        if (is_indirect || returns_twice(site.call) || enters) {
            branching_code code(
                is_indirect ? edge_before(site.call) : edge_before_first_return(site.call), place);
            if (enters)
                known = writer->enter(code, {}, is_cold_function(fun));
            if (is_indirect)
                writer->indirect_call(code, known, site, plan);
            else
                writer->direct_call(code, known, site, plan);
            if (site.is_tail)
                emit_tail(code, site, known, within);
            code.finish();
            return;
        }
        probe_code code(place);
        writer->direct_call(code, known, site, plan);
        if (site.is_tail)
            emit_tail(code, site, known, within);
        else if (is_reporter(site.callee))
            code.call(runtime_function(RUNTIME_CLEAR_STACK), {});
        insert_before(site.call, code);
    }

    probed_function &probed;
    function *const fun;
    const bool counts, counts_entries;
    const location_t start;
    const probe_subject subject;
    const std::unique_ptr<probe_writer> writer;
    tree counters = NULL_TREE; /* if the entry finds them */
    basic_block root = nullptr;
    std::map<int, region> regions_by_head;
    std::vector<region_exit> exits;
    std::vector<basic_block> landings;
    std::vector<planned_statement> statements;
};

} // namespace

void insert_inline_probes(probed_function &probed)
{
    if (probed.mode != MODE_HEAP || !probed.sites.empty())
        inline_emitter(probed).emit();
    else
        study_effect_on_top(probed, {});
}
