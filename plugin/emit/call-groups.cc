/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A probe can cost several times what a tiny leaf does. So on Thumb-2, a static one that some
   function calls over and over has none. Its callers count it, with one probe for each group of
   calls that always run together. <memprof/compact.h> has the table that lists a group. */
#include "firmware.h"

#include "builder.h"

#include <memprof/compact.h>

namespace
{

enum { FEWEST_CALLS = 4, MOST_STATEMENTS = 20 };
/* The runtime counts the rows of a group in a byte, and as many again may be taken away. */
enum { MOST_CALLS = UINT8_MAX / 2 };

/* All by DECL_UID. */
std::map<unsigned, std::set<unsigned>> callers_of_candidates;
std::set<unsigned> compiled, grouped;

/* Whether its calls are sure to be a plain bl. */
bool can_have_groups(const cgraph_node *node)
{
    verdict decided = verdict_on(node->decl);
    return decided.probed && decided.bare_metal && decided.mode == MODE_PROFILE &&
           !has_cores_probes(node->decl) && !DECL_SECTION_NAME(node->decl) &&
           !lookup_attribute("long_call", TYPE_ATTRIBUTES(TREE_TYPE(node->decl)));
}

bool is_arithmetic(const gimple *call)
{
    return gimple_call_internal_p(call) && gimple_call_flags(call) & ECF_CONST;
}

/* It returns at once, and keeps nothing on the stack but registers. */
bool is_tiny_leaf(function *fun)
{
    std::vector<gimple *> statements = statements_of(fun);
    for (gimple *statement : statements)
        if ((is_gimple_call(statement) && !is_arithmetic(statement)) ||
            gimple_code(statement) == GIMPLE_ASM || gimple_has_volatile_ops(statement))
            return false;
    for (unsigned i = 0; i < vec_safe_length(fun->local_decls); i++)
        if (TREE_ADDRESSABLE((*fun->local_decls)[i]) ||
            AGGREGATE_TYPE_P(TREE_TYPE((*fun->local_decls)[i])))
            return false;
    return statements.size() <= MOST_STATEMENTS && !mark_dfs_back_edges();
}

bool has_long_calls()
{
#ifdef TARGET_THUMB2
    return TARGET_LONG_CALLS;
#else
    return true;
#endif
}

/* Null if the instruction is no call of a grouped leaf. */
tree grouped_callee(rtx_insn *instruction)
{
    rtx call = CALL_P(instruction) ? get_call_rtx_from(instruction) : NULL_RTX;
    rtx target = call ? XEXP(XEXP(call, 0), 0) : NULL_RTX;
    tree callee = target && SYMBOL_REF_P(target) ? SYMBOL_REF_DECL(target) : NULL_TREE;
    return callee && grouped.count(DECL_UID(callee)) ? callee : NULL_TREE;
}

const char placeholder[] = "@ memprof";

/* Whether the program may stay here, or flush. */
bool ends_group(rtx_insn *instruction)
{
    if (CALL_P(instruction))
        return !grouped_callee(instruction);
    if (!NONDEBUG_INSN_P(instruction))
        return false;
    rtx operands = extract_asm_operands(PATTERN(instruction));
    if (operands && strcmp(ASM_OPERANDS_TEMPLATE(operands), placeholder) == 0)
        return false;
    return volatile_refs_p(PATTERN(instruction)) || GET_CODE(PATTERN(instruction)) == TRAP_IF;
}

/* The next block that runs exactly as often as FIRST, if nothing ends a group on the way. */
basic_block next_in_step(basic_block first)
{
    std::map<basic_block, unsigned> ways_in;
    std::vector<basic_block> ready = {first};
    unsigned open_ways = 0;
    while (!ready.empty()) {
        basic_block block = ready.back();
        ready.pop_back();
        if (block == EXIT_BLOCK_PTR_FOR_FN(cfun) || (block == first && !ways_in.empty()))
            return nullptr;
        if (block != first) {
            if ((open_ways -= EDGE_COUNT(block->preds)) == 0)
                return block;
            rtx_insn *each = nullptr;
            FOR_BB_INSNS(block, each)
            if (ends_group(each))
                return nullptr;
        }
        if (EDGE_COUNT(block->succs) == 0)
            return nullptr;
        for (unsigned i = 0; i < EDGE_COUNT(block->succs); i++, open_ways++) {
            basic_block next = EDGE_SUCC(block, i)->dest;
            if (++ways_in[next] == EDGE_COUNT(next->preds))
                ready.push_back(next);
        }
    }
    return nullptr;
}

/* The calls in LESS run once less for each run of the group. */
struct call_group {
    std::vector<rtx_insn *> calls, less;
};

std::vector<rtx_insn *> grouped_calls_in(basic_block block)
{
    std::vector<rtx_insn *> calls;
    rtx_insn *each = nullptr;
    FOR_BB_INSNS(block, each)
    if (grouped_callee(each))
        calls.push_back(each);
    return calls;
}

/* Where BLOCK leads to one of two others that both make calls, the likelier needs no probe. It runs
   as often as GROUP, less the runs of the other. */
void spare_one_arm(basic_block block, call_group *group,
                   std::map<rtx_insn *, std::vector<rtx_insn *>> *less)
{
    if (EDGE_COUNT(block->succs) != 2)
        return;
    edge likely = EDGE_SUCC(block, 0), other = EDGE_SUCC(block, 1);
    if (likely->probability < other->probability)
        std::swap(likely, other);
    if (!single_pred_p(likely->dest) || !single_pred_p(other->dest) ||
        !single_succ_p(likely->dest) || !single_succ_p(other->dest))
        return;
    std::vector<rtx_insn *> spared = grouped_calls_in(likely->dest);
    std::vector<rtx_insn *> probed = grouped_calls_in(other->dest);
    if (probed.empty() || group->calls.size() + spared.size() > MOST_CALLS)
        return;
    group->calls.insert(group->calls.end(), spared.begin(), spared.end());
    (*less)[probed[0]] = spared;
}

/* LESS has what later groups must take away, by their first calls. */
call_group group_from(rtx_insn *each, std::map<rtx_insn *, std::vector<rtx_insn *>> *less)
{
    call_group group = {{}, (*less)[each]};
    for (basic_block block = BLOCK_FOR_INSN(each);
         !ends_group(each) && group.calls.size() < MOST_CALLS;) {
        if (grouped_callee(each))
            group.calls.push_back(each);
        if (each != BB_END(block)) {
            each = NEXT_INSN(each);
            continue;
        }
        basic_block next = next_in_step(block);
        if (!next)
            break;
        spare_one_arm(block, &group, less);
        each = BB_HEAD(block = next);
    }
    return group;
}

rtx assembly(const std::string &text)
{
    rtx body = gen_rtx_ASM_INPUT_loc(VOIDmode, ggc_strdup(text.c_str()), BUILTINS_LOCATION);
    MEM_VOLATILE_P(body) = 1;
    return body;
}

/* The call's return address, with bit 0 set if the call IS_ADDED, and its callee. */
std::string row_of(rtx_insn *call, bool is_added, std::map<rtx_insn *, std::string> *labels)
{
    static unsigned count;
    std::string &label = (*labels)[call];
    if (label.empty()) {
        label = ".Lmemprof_call" + std::to_string(count++);
        emit_insn_after_setloc(assembly(label + ":"), call, INSN_LOCATION(call));
    }
    return label + (is_added ? " + 1, " : ", ") +
           targetm.strip_name_encoding(
               IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(grouped_callee(call)))) +
           ", ";
}

/* Before a call, ip, lr and the flags are free. */
void emit_group(const call_group &group, std::map<rtx_insn *, std::string> *labels)
{
    static unsigned groups;
    std::string table = ".Lmemprof_group" + std::to_string(groups++), rows;
    for (rtx_insn *call : group.calls)
        rows += row_of(call, true, labels);
    for (rtx_insn *call : group.less)
        rows += row_of(call, false, labels);
    std::string text = "movw ip, #:lower16:" + table + "\n\tmovt ip, #:upper16:" + table +
                       "\n\tbl " MEMPROF_ABI_NAME(group_thumb2) "\n\t.pushsection .rodata" + table +
                       ", \"a?\"\n\t.balign 4\n" + table + ": .long " + table + "_listed, " + rows +
                       "0\n\t.popsection\n\t.lcomm " + table + "_listed, 1";
    emit_insn_before_setloc(assembly(text), group.calls[0], INSN_LOCATION(group.calls[0]));
}

} // namespace

void find_group_candidates()
{
    if (!optimize || !can_call_trampolines() || flag_pic || has_long_calls())
        return;
    cgraph_node *node = nullptr;
    FOR_EACH_DEFINED_FUNCTION(node)
    {
        if (!has_only_callers_that(can_have_groups, node))
            continue;
        std::map<unsigned, unsigned> calls;
        unsigned most = 0;
        for (const cgraph_edge *edge = node->callers; edge; edge = edge->next_caller)
            most = std::max(most, ++calls[DECL_UID(outermost(edge->caller)->decl)]);
        if (most >= FEWEST_CALLS)
            for (const auto &caller : calls)
                callers_of_candidates[DECL_UID(node->decl)].insert(caller.first);
    }
}

bool leave_counting_to_callers(const probed_function &probed)
{
    unsigned own = DECL_UID(probed.fun->decl);
    compiled.insert(own);
    auto found = callers_of_candidates.find(own);
    if (found == callers_of_candidates.end() || !is_tiny_leaf(probed.fun))
        return false;
    for (unsigned caller : found->second)
        if (compiled.count(caller))
            return false;
    grouped.insert(own);
    return true;
}

void keep_grouped_calls(const probed_function &probed)
{
    for (const call_site &site : probed.sites) {
        if (!site.callee || !grouped.count(DECL_UID(site.callee)))
            continue;
        gimple_call_set_tail(site.call, false);
        /* No call next to this is made conditional. */
        probe_code code(gimple_location(site.call));
        code.assembly(placeholder, {}, {}, {});
        insert_before(site.call, code);
    }
}

unsigned count_call_groups(function *)
{
    if (grouped.empty())
        return 0;
    std::set<rtx_insn *> counted;
    std::vector<call_group> groups;
    std::map<rtx_insn *, std::vector<rtx_insn *>> less;
    for (basic_block block : reverse_postorder(cfun)) {
        rtx_insn *each = nullptr;
        FOR_BB_INSNS(block, each)
        if (grouped_callee(each) && !counted.count(each)) {
            groups.push_back(group_from(each, &less));
            counted.insert(groups.back().calls.begin(), groups.back().calls.end());
        }
    }
    std::map<rtx_insn *, std::string> labels;
    for (const call_group &group : groups)
        emit_group(group, &labels);
    return 0;
}
