/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Emits the bare-metal probes of <memprof/compact.h>. */
#include "firmware.h"

#include "builder.h"

#include <memprof/compact.h>

bool is_cortex_m()
{
#ifdef TARGET_THUMB2
    return !arm_arch_notm;
#else
    return false;
#endif
}

bool may_have_mpu()
{
#ifdef TARGET_THUMB2
    std::string cpu = arm_cpu_string ? arm_cpu_string : "";
    cpu = cpu.substr(0, cpu.find('.'));
    return is_cortex_m() && cpu != "cortex-m0" && cpu != "cortex-m1";
#else
    return false;
#endif
}

/* With the trampolines, a function keeps its arguments where they are. */
bool can_call_trampolines()
{
#ifdef TARGET_THUMB2
    return is_cortex_m() && TARGET_THUMB2 && !has_cores_probes(current_function_decl) &&
           !fixed_regs[2] && !fixed_regs[3] && !fixed_regs[4] && !fixed_regs[5];
#else
    return false;
#endif
}

namespace
{

bool has_cores()
{
    return has_cores_probes(current_function_decl);
}

#define PROBE_NAME(name) (has_cores() ? MEMPROF_ABI_NAME(name##_cores) : MEMPROF_ABI_NAME(name))

/* Every parameter is a word. */
tree call_by_name(probe_code &code, const char *name, tree result,
                  std::initializer_list<tree> arguments)
{
    std::vector<tree> types(arguments.size(), ptr_type_node);
    tree type = build_function_type_array(result, static_cast<int>(types.size()), types.data());
    return code.call(declare_runtime_function(name, type), arguments);
}

tree word_constant(int value)
{
    return build_int_cst(ptr_type_node, value);
}

/* An array of unknown size, so that no target takes it for small data. */
tree address_of_top()
{
    static tree variable =
        declare_runtime_variable(MEMPROF_ABI_NAME(top), build_array_type(ptr_type_node, NULL_TREE));
    return build_fold_addr_expr(variable);
}

/* Returns an address that reports give DECL's name, and that no overlay shares. */
tree emit_stand_in(probe_code &code, tree decl)
{
    std::string name = std::string(symbol_of(decl)) + ".overlay";
    const char *symbol = name.c_str();
    fprintf(asm_out_file,
            "\t.pushsection .rodata.%s, \"a\"\n\t.balign 4\n\t.type %s, STT_FUNC\n"
            "%s:\t.space 8\n\t.size %s, 8\n\t.popsection\n",
            symbol, symbol, symbol, symbol);
    tree stand_in = declare_runtime_variable(symbol, build_array_type(ptr_type_node, NULL_TREE));
    return code.offset(code.convert(ptr_type_node, build_fold_addr_expr(stand_in)), 4);
}

/* One call of a Thumb-2 trampoline, from inline assembly. */
class trampoline_call
{
  public:
    explicit trampoline_call(probe_code &code) : code(code) {}

    void pass(const char *register_name, tree value, bool is_kept)
    {
        tree variable = register_variable(register_name);
        code.add(gimple_build_assign(variable, value));
        vec_safe_push(inputs, build_operand({"r", variable}));
        if (!is_kept)
            vec_safe_push(outputs, build_operand({"=r", variable}));
    }

    /* The result is in r4, and SECOND in r5. */
    tree emit(const char *name, bool has_result, tree *second = nullptr)
    {
        vec<tree, va_gc> *clobbers = nullptr;
        tree result = has_result ? register_variable("r4") : NULL_TREE;
        if (result)
            vec_safe_push(outputs, build_operand({"=r", result}));
        tree other = second ? register_variable("r5") : NULL_TREE;
        if (other)
            vec_safe_push(outputs, build_operand({"=r", other}));
        for (const char *clobber : {"ip", "lr", "cc", "memory"})
            vec_safe_push(clobbers, build_tree_list(NULL_TREE, build_text(clobber)));
        std::string text = std::string("bl\t") + name;
        gasm *statement = gimple_build_asm_vec(text.c_str(), inputs, outputs, clobbers, nullptr);
        gimple_asm_set_volatile(statement, true);
        code.add(statement);
        if (other)
            *second = code.compute(VAR_DECL, ptr_type_node, other);
        return result ? code.compute(VAR_DECL, ptr_type_node, result) : NULL_TREE;
    }

  private:
    static tree register_variable(const char *name)
    {
        tree variable = create_tmp_var(ptr_type_node, name);
        DECL_REGISTER(variable) = DECL_HARD_REGISTER(variable) = 1;
        set_user_assembler_name(variable, name);
        return variable;
    }

    probe_code &code;
    vec<tree, va_gc> *inputs = nullptr;
    vec<tree, va_gc> *outputs = nullptr;
};

struct entry_probe {
    const char *name, *for_cores, *trampoline;
    bool opens_frame;
};
const entry_probe full_probe = {MEMPROF_ABI_NAME(open), MEMPROF_ABI_NAME(open_cores),
                                MEMPROF_ABI_NAME(open_thumb2), true};
const entry_probe leaf_probe = {MEMPROF_ABI_NAME(leaf), MEMPROF_ABI_NAME(leaf_cores),
                                MEMPROF_ABI_NAME(leaf_thumb2), false};
const entry_probe heap_probe = {MEMPROF_ABI_NAME(open_heap), MEMPROF_ABI_NAME(open_heap_cores),
                                MEMPROF_ABI_NAME(open_heap_thumb2), true};

/* FRAME_TOP may be null. TOP gets the address of the top, if the probe returns that. */
tree call_entry_probe(probe_code &code, const entry_probe &probe, tree caller, tree frame_top,
                      tree *top = nullptr)
{
    if (!can_call_trampolines())
        return call_by_name(code, has_cores() ? probe.for_cores : probe.name,
                            probe.opens_frame ? ptr_type_node : void_type_node,
                            {caller, frame_top ? frame_top : null_pointer_node});
    trampoline_call call(code);
    if (frame_top) {
        caller = code.compute(BIT_AND_EXPR, ptr_type_node, caller, word_constant(~1));
        call.pass("r2", frame_top, true);
    }
    call.pass("r3", caller, false);
    return call.emit(probe.trampoline, probe.opens_frame, probe.opens_frame ? top : nullptr);
}

/* Code that the MPU keeps from the top has a null frame, or a TOP on its own stack. It may also
   have lost its privilege since it opened the frame. */
void close_frame(probe_code &code, tree frame, tree top = NULL_TREE)
{
    tree may_close = may_have_mpu() && !top ? frame : NULL_TREE;
    if (has_cores()) {
        call_by_name(code, MEMPROF_ABI_NAME(close_cores), void_type_node, {frame});
        return;
    }
    if (may_have_mpu() && may_end_unprivileged(cfun)) {
        tree is_recording = call_by_name(code, "memprof_has_begun", sizetype, {});
        may_close = code.compute(MULT_EXPR, sizetype, is_recording, code.convert(sizetype, frame));
    }
    if (may_close)
        code.assembly("cmp\t%0, #0\n\tbeq\t1f\n\tstr\t%1, [%2]\n1:", {},
                      {{"l", may_close}, {"l", frame}, {"l", top ? top : address_of_top()}},
                      {"cc", "memory"});
    else
        code.store(top ? top : address_of_top(), 0, frame);
}

/* The host finds a path's inlined frames in the debugging information of its calls. This moves
   CALL out of the inlined functions that belong in no path. */
void hide_unprobed_scopes(gcall *call)
{
    tree scope = inlined_scope_around(gimple_block(call));
    tree hidden = bracket_kind_of(call) == BRACKET_BEGIN_BODY ? scope : NULL_TREE;
    for (; scope; scope = inlined_scope_around(BLOCK_SUPERCONTEXT(scope))) {
        tree inlined = block_ultimate_origin(scope);
        if (inlined && TREE_CODE(inlined) == FUNCTION_DECL &&
            (!verdict_on(inlined).probed ||
             lookup_attribute("artificial", DECL_ATTRIBUTES(inlined))))
            hidden = scope;
    }
    if (hidden) {
        gimple_set_location(call, BLOCK_SOURCE_LOCATION(hidden));
        gimple_set_block(call, BLOCK_SUPERCONTEXT(hidden));
    }
}

/* Such as memcpy: nothing that it does can ask who called it. */
bool stays_in_library(tree callee)
{
    return is_in_library(callee) && !may_allocate(callee);
}

/* A library that allocates hides the return address in its caller. A frame for the call keeps
   it; that is worth its bytes where the call surely allocates, or has inlined frames to lose. */
bool deserves_own_frame(const call_site &site)
{
    tree callee = site.callee;
    if (!callee || site.is_tail || is_compiled_here(callee) || returns_twice(site.call))
        return false;
    if (has_prefix(symbol_of(callee), "_Znw") || has_prefix(symbol_of(callee), "_Zna"))
        return true;
    return is_in_library(callee) && may_allocate(callee) && !is_allocator(callee) &&
           !gimple_call_noreturn_p(site.call) &&
           (strstr(symbol_of(callee), "dup") || inlined_scope_around(gimple_block(site.call)));
}

bool is_marked(tree decl, const char *name)
{
    return lookup_attribute(name, DECL_ATTRIBUTES(decl)) ||
           lookup_attribute(name, TYPE_ATTRIBUTES(TREE_TYPE(decl)));
}

tree target_of(probe_code &code, const gcall *call)
{
    return code.convert(ptr_type_node, call_target(call));
}

/* On ARM, a tail call that needs the stack or a weak symbol stays a call. */
bool can_be_jump(const call_site &site)
{
    unsigned words = site.callee ? 0 : 1;
    for (unsigned i = 0; i < gimple_call_num_args(site.call); i++) {
        HOST_WIDE_INT bytes = int_size_in_bytes(TREE_TYPE(gimple_call_arg(site.call, i)));
        words += bytes >= 0 && bytes <= 4 ? 1 : 4;
    }
    return words <= 4 && !(site.callee && DECL_WEAK(site.callee)) &&
           !AGGREGATE_TYPE_P(gimple_call_return_type(site.call));
}

/* Finds the edges after which control cannot come to one of the ENDS. False if it may loop before
   that is settled. */
bool find_other_ways(const std::set<basic_block> &ends, function *fun, std::vector<edge> *ways)
{
    std::set<basic_block> before = ends;
    for (std::vector<basic_block> work(ends.begin(), ends.end()); !work.empty();) {
        basic_block block = work.back();
        work.pop_back();
        for (unsigned i = 0; i < EDGE_COUNT(block->preds); i++)
            if (before.insert(EDGE_PRED(block, i)->src).second)
                work.push_back(EDGE_PRED(block, i)->src);
    }
    mark_dfs_back_edges();
    for (basic_block block : reverse_postorder(fun)) {
        for (unsigned i = 0; i < EDGE_COUNT(block->succs) && before.count(block); i++) {
            edge way = EDGE_SUCC(block, i);
            if (way->flags & (EDGE_DFS_BACK | EDGE_COMPLEX))
                return false;
            if (!ends.count(block) && !before.count(way->dest))
                ways->push_back(way);
        }
    }
    return !ends.empty();
}

/* A fifth argument would take 8 bytes of an ARM function's frame. */
void shorten_bracket(gcall *begin)
{
    probe_code code(gimple_location(begin));
    auto argument = [&](unsigned index, tree type = ptr_type_node) {
        return code.convert(type, unshare_expr(gimple_call_arg(begin, index)));
    };
    tree lent = code.compute(POINTER_PLUS_EXPR, ptr_type_node, argument(0), argument(2, sizetype));
    call_by_name(code, MEMPROF_ABI_NAME(allocator_open), void_type_node,
                 {lent, argument(1), argument(3), argument(4)});
    insert_before(begin, code);
    remove_statement(begin);
}

std::vector<gcall *> bracket_beginnings(function *fun)
{
    std::vector<gcall *> found;
    for (gimple *statement : statements_of(fun))
        if (bracket_kind_of(statement) == BRACKET_BEGIN_BODY ||
            bracket_kind_of(statement) == BRACKET_BEGIN_CALL)
            found.push_back(as_a<gcall *>(statement));
    return found;
}

tree return_address(probe_code &code)
{
    return code.call(builtin_decl_explicit(BUILT_IN_RETURN_ADDRESS),
                     {build_zero_cst(unsigned_type_node)});
}

void pass_allocator_caller(gcall *bracket, bool has_frame)
{
    branching_code code(normal_edge_after(bracket), DECL_SOURCE_LOCATION(current_function_decl));
    tree record = code.convert(ptr_type_node, unshare_expr(gimple_call_arg(bracket, 0)));
    call_by_name(code, MEMPROF_ABI_NAME(allocator_caller), void_type_node,
                 {record, return_address(code), word_constant(has_frame)});
    code.finish();
}

class compact_emitter
{
  public:
    explicit compact_emitter(probed_function &probed)
        : probed(probed), decl(probed.fun->decl), counts(probed.mode != MODE_HEAP),
          is_main(is_program_entry(decl) && !verdict_on(decl).is_static),
          is_handler(!is_cortex_m() && (is_marked(decl, "interrupt") || is_marked(decl, "isr")))
    {
    }

    void emit()
    {
        plan();
        std::vector<edge> other_ways;
        if (only_forwards(&other_ways)) {
            emit_forwarder(other_ways);
            return;
        }
        emit_entry();
        for (gimple *exit : survey.exits)
            if (!counted_tails.count(exit))
                emit_exit(exit);
        if (probed.own_bracket)
            pass_allocator_caller(probed.own_bracket, frame != NULL_TREE);
        if (!frame)
            return;
        for (const call_site &site : probed.sites) {
            hide_unprobed_scopes(site.call);
            if (counts_tail_call(site))
                emit_tail(site);
            else if (deserves_own_frame(site))
                emit_call_frame(site.call);
        }
        for (gimple *statement : survey.resumptions)
            emit_resume(normal_edge_after(statement));
        for (basic_block landing : survey.landings)
            emit_resume(split_block_after_labels(landing));
    }

  private:
    bool is_in_overlay() const
    {
        return is_overlay(DECL_SECTION_NAME(decl)) && !has_cores();
    }

    bool counts_tail_call(const call_site &site) const
    {
        return site.is_tail && site.counted && !is_in_library(site.callee);
    }

    void plan()
    {
        /* These have work to do after their last call. */
        if (is_main || is_handler || is_in_overlay())
            for (gimple *statement : statements_of(probed.fun))
                if (is_tail_call(statement))
                    gimple_call_set_tail(as_a<gcall *>(statement), false);
        for (call_site &site : probed.sites) {
            site.is_tail = is_tail_call(site.call);
            if (counts_tail_call(site))
                counted_tails.insert(site.call);
            needs_frame |= site.is_tail ? counts_tail_call(site) : !stays_in_library(site.callee);
        }
        /* The runtime learns here that there has been code which it could not record. */
        needs_frame |= !counts && is_cortex_m() && may_change_privilege(probed.fun);
        needs_frame |= is_in_overlay();
        survey = survey_frame(probed.fun);
        /* Frames that were left without privilege, or by a jump, may still be open. */
        for (gimple *statement : statements_of(probed.fun))
            if (may_regain_privilege(statement) || may_return_twice(statement))
                survey.resumptions.push_back(statement);
        /* The probe that repairs the frames also checks the stack. */
        if (counts && !survey.stack_moves.empty()) {
            needs_frame = true;
            survey.resumptions.insert(survey.resumptions.end(), survey.stack_moves.begin(),
                                      survey.stack_moves.end());
        }
    }

    /* Only the outermost function of a stack needs to say where its frame begins. On Thumb-2
       that costs an instruction, so it is left to what looks like a handler or a task. */
    bool may_be_outermost() const
    {
        const cgraph_node *node = cgraph_node::get(decl);
        tree parameter = DECL_ARGUMENTS(decl);
        return is_main || !can_call_trampolines() ||
               ((!node->callers || node->address_taken) &&
                VOID_TYPE_P(TREE_TYPE(TREE_TYPE(decl))) &&
                (!parameter ||
                 (!DECL_CHAIN(parameter) && POINTER_TYPE_P(TREE_TYPE(parameter)) &&
                  (node->address_taken || VOID_TYPE_P(TREE_TYPE(TREE_TYPE(parameter)))))));
    }

    bool has_probe() const
    {
        return counts || needs_frame;
    }

    void emit_entry()
    {
        branching_code code(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(probed.fun)),
                            DECL_SOURCE_LOCATION(decl));
        if (is_main || is_early_constructor(decl))
            call_by_name(code, MEMPROF_ABI_NAME(begin), void_type_node, {});
        if (has_probe()) {
            if (is_handler)
                call_by_name(code, "memprof_interrupt_enter", void_type_node, {});
            /* No code lies at a handler's stand-in for a return address. */
            tree caller = is_handler ? word_constant(-2) : return_address(code);
            tree frame_top =
                (counts || has_cores()) && may_be_outermost() ? code.frame_top() : NULL_TREE;
            const entry_probe &counting = needs_frame ? full_probe : leaf_probe;
            frame = is_in_overlay()
                        ? call_by_name(code, MEMPROF_ABI_NAME(open_overlay), ptr_type_node,
                                       {caller, frame_top ? frame_top : null_pointer_node,
                                        emit_stand_in(code, decl),
                                        word_constant(counts ? 0 : MEMPROF_FRAME_ONLY)})
                        : call_entry_probe(code, counts ? counting : heap_probe, caller, frame_top,
                                           &top);
            /* A bracket has a better use for that register. */
            if (!bracket_beginnings(probed.fun).empty())
                top = NULL_TREE;
        }
        code.finish();
    }

    void emit_exit(gimple *exit) const
    {
        probe_code code(gimple_location(exit));
        if (frame)
            close_frame(code, frame, top);
        if (is_handler && has_probe())
            call_by_name(code, "memprof_interrupt_exit", void_type_node, {});
        if (is_main)
            call_by_name(code, MEMPROF_ABI_NAME(end), void_type_node, {});
        insert_before(exit, code);
    }

    /* Whether each call of the function goes straight on to one of its counted tail calls, or takes
       one other way, on which it is a leaf. A probe for each of several would take more flash. */
    bool only_forwards(std::vector<edge> *other_ways) const
    {
        if (probed.mode != MODE_PROFILE || !can_call_trampolines() || probed.own_bracket ||
            !survey.resumptions.empty() || !survey.landings.empty() || may_be_outermost())
            return false;
        std::set<basic_block> ends;
        for (const call_site &site : probed.sites) {
            if (counts_tail_call(site) && can_be_jump(site))
                ends.insert(gimple_bb(site.call));
            else if (site.is_tail || !stays_in_library(site.callee))
                return false;
        }
        return find_other_ways(ends, probed.fun, other_ways) && other_ways->size() <= 1;
    }

    void emit_forwarder(const std::vector<edge> &other_ways) const
    {
        for (edge way : other_ways) {
            branching_code code(way, DECL_SOURCE_LOCATION(decl));
            call_entry_probe(code, leaf_probe, return_address(code), NULL_TREE);
            code.finish();
        }
        for (const call_site &site : probed.sites) {
            if (!site.is_tail)
                continue;
            hide_unprobed_scopes(site.call);
            probe_code code(gimple_location(site.call));
            tree target = target_of(code, site.call), caller = return_address(code);
            trampoline_call call(code);
            call.pass("r3", caller, false);
            call.pass("r4", target, true);
            call.emit(MEMPROF_ABI_NAME(forward_thumb2), false);
            insert_before(site.call, code);
        }
    }

    void emit_tail(const call_site &site) const
    {
        probe_code code(gimple_location(site.call));
        tree target = target_of(code, site.call);
        if (can_call_trampolines()) {
            trampoline_call call(code);
            call.pass("r3", target, false);
            call.pass("r4", frame, false);
            call.emit(MEMPROF_ABI_NAME(tail_thumb2), false);
        } else {
            call_by_name(code, PROBE_NAME(tail), void_type_node, {frame, target});
        }
        insert_before(site.call, code);
    }

    static void emit_call_frame(gcall *call)
    {
        edge after = normal_edge_after(call);
        if (!after)
            return;
        branching_code closing(after, gimple_location(call));
        probe_code opening(gimple_location(call));
        tree top = NULL_TREE;
        tree frame = call_entry_probe(opening, heap_probe, null_pointer_node, NULL_TREE, &top);
        close_frame(closing, frame, top);
        insert_before(call, opening);
        closing.finish();
    }

    void emit_resume(edge where) const
    {
        if (!where)
            return;
        branching_code code(where, UNKNOWN_LOCATION);
        call_by_name(code, PROBE_NAME(resume), void_type_node,
                     {frame, word_constant(counts ? MEMPROF_NO_COUNT : MEMPROF_FRAME_ONLY)});
        code.finish();
    }

    probed_function &probed;
    tree decl;
    const bool counts, is_main, is_handler;
    bool needs_frame = false;
    tree frame = NULL_TREE, top = NULL_TREE;
    frame_survey survey;
    std::set<gimple *> counted_tails; /* their probe closes the frame */
};

} // namespace

void insert_compact_probes(probed_function &probed)
{
    if (leave_counting_to_callers(probed))
        return;
    keep_grouped_calls(probed);
    compact_emitter(probed).emit();
    for (gcall *begin : bracket_beginnings(probed.fun))
        shorten_bracket(begin);
}

bool finish_unprobed_allocator(function *fun)
{
    for (gcall *begin : bracket_beginnings(fun))
        if (is_own_bracket(begin)) {
            free_dominance_info(CDI_DOMINATORS);
            pass_allocator_caller(begin, false);
            return true;
        }
    return false;
}
