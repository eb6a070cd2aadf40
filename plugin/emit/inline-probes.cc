/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Places the inline probes of <memprof/abi.h>. */
#include "passes.h"

#include "probe-writer.h"

namespace
{

std::unique_ptr<probe_writer> writer_for(probed_function &probed)
{
    tree descriptor = describe_function(probed);
    std::unique_ptr<probe_writer> writer =
        x86_64_probe_writer(descriptor, probed.mode == MODE_HEAP);
    return writer ? std::move(writer) : portable_probe_writer(descriptor, probed.mode == MODE_HEAP);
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

class inline_emitter
{
  public:
    explicit inline_emitter(probed_function &probed)
        : probed(probed), fun(probed.fun), counts(probed.mode != MODE_HEAP),
          counts_entries(counts && !is_counted_by_callers(fun->decl)),
          start(DECL_SOURCE_LOCATION(fun->decl)), writer(writer_for(probed))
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
            if (basic_block head = heads[static_cast<size_t>(each->index)])
                regions[static_cast<size_t>(each->index)] = region_from(head);
        auto region_of = [&](basic_block of) { return regions[static_cast<size_t>(of->index)]; };
        for (basic_block each : blocks)
            plan_region_exits(each, region_of);
        plan_statements(region_of);
        std::vector<region *> site_regions;
        for (const call_site &site : probed.sites)
            site_regions.push_back(region_of(gimple_bb(site.call)));
        /* An unoccupied frame would count towards a signal handler's, or hide a helper's caller. */
        if (!has_large_frame && user_options.helpers != LIBCALLS_OFF)
            for (gimple *call : choose_occupying_calls(probed, heads))
                if (region_of(gimple_bb(call))->kind != PUSH_COLD) {
                    region_of(gimple_bb(call))->kind = PUSH_LAZY;
                    occupying_calls.insert(call);
                }

        region *root_region = region_of(root);
        if (has_large_frame && !root_region) {
            branching_code code(split_block_after_labels(root), start);
            writer->reach(code, is_small());
            code.finish();
        }
        /* A push that comes first enters as it goes. */
        if (!(root_region && root == entry) && wants_counters_at_entry(site_regions))
            emit_entry(split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun))));
        for (auto &each : regions_by_head)
            emit_push(each.second);
        for (const planned_edge &exit : exits) {
            branching_code code(exit.where, UNKNOWN_LOCATION);
            writer->pop(code, exit.within->frame);
            code.finish();
        }
        /* Backwards, since a split moves all the statements after it. */
        for (size_t i = probed.sites.size(); i-- > 0;)
            emit_site(probed.sites[i], site_regions[i]);
        for (auto at = statements.rbegin(); at != statements.rend(); ++at)
            (this->*at->emit)(at->statement, at->within);
        for (const planned_landing &landing : landings)
            emit_restore(split_block_after_labels(landing.block), landing.within);
    }

  private:
    struct region {
        basic_block head;
        push_kind kind;
        probe_frame frame;
    };
    struct planned_edge {
        edge where;
        region *within;
    };
    struct planned_landing {
        basic_block block;
        region *within;
    };
    struct planned_statement {
        gimple *statement;
        region *within;
        void (inline_emitter::*emit)(gimple *, region *);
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
        bool is_cold = is_small() || (optimize && is_cold_block(head, root));
        return &(regions_by_head[head->index] = {head, is_cold ? PUSH_COLD : PUSH_WHOLE, {}});
    }

    template <typename lookup> void plan_statements(lookup region_of)
    {
        frame_survey survey = survey_frame(fun);
        std::set<gimple *> tail_sites; /* they pop after they count */
        for (const call_site &site : probed.sites)
            if (site.is_tail)
                tail_sites.insert(site.call);
        for (gimple *move : survey.stack_moves)
            statements.push_back(
                {move, region_of(gimple_bb(move)), &inline_emitter::emit_stack_move});
        for (gimple *call : survey.resumptions)
            if (region *within = region_of(gimple_bb(call)))
                statements.push_back({call, within, &inline_emitter::emit_restore_after});
        for (gimple *exit : survey.exits)
            if (region_of(gimple_bb(exit)) && !tail_sites.count(exit))
                statements.push_back({exit, region_of(gimple_bb(exit)), &inline_emitter::emit_pop});
        for (basic_block landing : survey.landings)
            if (region_of(landing) && landing != region_of(landing)->head)
                landings.push_back({landing, region_of(landing)});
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

    bool is_small() const
    {
        return optimize_function_for_size_p(fun);
    }

    /* Otherwise, the one probe that needs the counters finds them itself. */
    bool wants_counters_at_entry(const std::vector<region *> &site_regions) const
    {
        size_t needs = regions_by_head.size();
        for (size_t i = 0; i < site_regions.size(); i++)
            needs += !site_regions[i] && probed.sites[i].counted;
        return counts_entries || (counts && needs > 1);
    }

    bool may_be_called_back() const
    {
        return counts_entries &&
               (cgraph_node::get(fun->decl)->address_taken || DECL_VIRTUAL_P(fun->decl));
    }

    void emit_entry(basic_block block)
    {
        branching_code code(single_succ_edge(block), start);
        counters = writer->enter(code, counts_entries, is_small());
        if (may_be_called_back())
            writer->check_callback(code, {counters, NULL_TREE, NULL_TREE});
        code.finish();
    }

    void emit_push(region &within) const
    {
        branching_code code(split_block_after_labels(within.head), start);
        within.frame = writer->push(code, counters, counts_entries && !counters, within.kind);
        if (may_be_called_back() && !counters)
            writer->check_callback(code, within.frame);
        code.finish();
    }

    void emit_pop(gimple *exit, region *within)
    {
        probe_code code(gimple_location(exit));
        writer->pop(code, within->frame);
        insert_before(exit, code);
    }

    /* Frames that an exception or a jump passed over were never popped. */
    void emit_restore(edge where, const region *within) const
    {
        branching_code code(where, UNKNOWN_LOCATION);
        writer->resume(code, within->frame);
        if (fun->calls_alloca || fun->calls_setjmp)
            code.store(within->frame.slot, word_bytes(MEMPROF_SLOT_STACK_POINTER),
                       code.stack_pointer());
        code.finish();
    }

    void emit_restore_after(gimple *call, region *within)
    {
        if (edge after = normal_edge_after(call))
            emit_restore(after, within);
    }

    /* The runtime tells dead slots by their stack pointers, so ours must follow the real one. */
    void emit_stack_move(gimple *call, region *within)
    {
        edge after = normal_edge_after(call);
        if (!after)
            return;
        branching_code code(after, gimple_location(call));
        tree slot = within ? within->frame.slot : NULL_TREE;
        if (slot)
            code.store(slot, word_bytes(MEMPROF_SLOT_STACK_POINTER), code.stack_pointer());
        if (counts && gimple_alloca_call_p(call))
            writer->reach(code, is_small());
        code.finish();
    }

    /* Only a function that has had counters is known to the report. */
    static bool needs_counters(const call_site &site)
    {
        return site.counted || site.is_tail;
    }

    void emit_tail(probe_code &code, const call_site &site, probe_frame frame) const
    {
        if (frame.slot)
            writer->pop(code, frame);
        if (site.mark)
            writer->leave_mark(code, frame, site.mark, is_entered_from_outside(fun->decl));
    }

    void emit_site(const call_site &site, const region *within) const
    {
        location_t place = gimple_location(site.call);
        site_probe probe = {static_cast<HOST_WIDE_INT>(site.counter) * MEMPROF_COUNTER_SIZE,
                            site.external ? MEMPROF_SITE_EXTERNAL : 0, !site.is_tail, site.counted,
                            occupying_calls.count(site.call) > 0};
        probe_frame frame = within ? within->frame : probe_frame{counters, NULL_TREE, NULL_TREE};
        bool is_indirect = site.counted && !site.callee;
        if (is_indirect || returns_twice(site.call) || (needs_counters(site) && !frame.counters)) {
            branching_code code(
                is_indirect ? edge_before(site.call) : edge_before_first_return(site.call), place);
            if (!frame.counters)
                frame.counters = writer->enter(code, false, is_small());
            if (is_indirect)
                writer->indirect_call(code, frame, probe,
                                      code.convert(ptr_type_node, call_target(site.call)));
            else if (probe.marks || probe.counts)
                writer->direct_call(code, frame, probe);
            if (site.is_tail)
                emit_tail(code, site, frame);
            code.finish();
            return;
        }
        probe_code code(place);
        if (probe.marks || probe.counts)
            writer->direct_call(code, frame, probe);
        if (site.is_tail)
            emit_tail(code, site, frame);
        insert_before(site.call, code);
    }

    probed_function &probed;
    function *const fun;
    const bool counts, counts_entries;
    const location_t start;
    const std::unique_ptr<probe_writer> writer;
    tree counters = NULL_TREE; /* if the entry finds them */
    basic_block root = nullptr;
    std::map<int, region> regions_by_head;
    std::set<gimple *> occupying_calls;
    std::vector<planned_edge> exits;
    std::vector<planned_landing> landings;
    std::vector<planned_statement> statements;
};

} // namespace

void insert_inline_probes(probed_function &probed)
{
    if (probed.mode != MODE_HEAP || !probed.sites.empty())
        inline_emitter(probed).emit();
}
