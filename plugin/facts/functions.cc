/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Describes each function as it is finally compiled, and hooks in all that gathers facts. */
#include "facts/facts.h"

namespace facts
{
namespace
{

/* Of the function that is being compiled. */
struct {
    std::set<std::string> called_types;
    unsigned pointer_calls, flags;
} current;

bool has_handler_attribute(tree decl)
{
    for (const char *name : {"interrupt", "isr", "interrupt_handler"})
        if (lookup_attribute(name, DECL_ATTRIBUTES(decl)) ||
            lookup_attribute(name, TYPE_ATTRIBUTES(TREE_TYPE(decl))))
            return true;
    return false;
}

bool is_from_cxx_library(tree class_type)
{
    const_tree scope = get_ultimate_context(class_type);
    tree outermost = NULL_TREE;
    for (tree inner = class_type; inner && inner != scope; inner = get_containing_scope(inner))
        outermost = inner;
    return outermost && TREE_CODE(outermost) == NAMESPACE_DECL && DECL_NAME(outermost) &&
           id_equal(DECL_NAME(outermost), "std");
}

/* This comes before the probes, which are assembly too. */
unsigned study_statements(function *fun)
{
    current = {};
    for (gimple *statement : statements_of(fun)) {
        if (gasm *assembly = dyn_cast<gasm *>(statement))
            current.flags |= *gimple_asm_string(assembly) ? MEMPROF_FACT_ASM : 0;
        gcall *call = dyn_cast<gcall *>(statement);
        std::string type = call ? called_type(call) : "";
        if (gimple_call_builtin_p(statement, BUILT_IN_APPLY))
            type = MEMPROF_TYPE_UNKNOWN;
        if (type.empty())
            continue;
        current.called_types.insert(type);
        current.pointer_calls++;
    }
    return 0;
}

/* The library's own objects arrive unannounced, as exceptions do. */
unsigned note_library_classes(function *fun)
{
    for (gimple *statement : statements_of(fun)) {
        gcall *call = dyn_cast<gcall *>(statement);
        tree target = call ? gimple_call_fn(call) : NULL_TREE;
        if (target && virtual_method_call_p(target) &&
            is_from_cxx_library(obj_type_ref_class(target)))
            state({"shares", "", tag(obj_type_ref_class(target))});
    }
    return note_foldable_calls(fun);
}

bool calls_through_register(rtx_insn *insn)
{
    rtx call = CALL_P(insn) ? get_call_rtx_from(insn) : NULL_RTX;
    return call && !CONSTANT_P(XEXP(XEXP(call, 0), 0));
}

unsigned find_long_calls(function *)
{
    unsigned count = 0;
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
        count += calls_through_register(insn);
    if (count > current.pointer_calls)
        current.flags |= MEMPROF_FACT_LONG_CALLS;
    return 0;
}

HOST_WIDE_INT red_zone_bytes([[gnu::unused]] function *fun)
{
#ifdef TARGET_RED_ZONE
    return fun->machine->frame.red_zone_size;
#else
    return 0;
#endif
}

unsigned describe(function *fun)
{
    unsigned transfers = 0;
    for (rtx_insn *whole = get_insns(); whole; whole = NEXT_INSN(whole)) {
        /* A transfer and its delay slot make a sequence. */
        rtx_sequence *sequence = INSN_P(whole) ? dyn_cast<rtx_sequence *>(PATTERN(whole)) : nullptr;
        rtx_insn *insn = sequence ? sequence->insn(0) : whole;
        transfers +=
            calls_through_register(insn) ||
            (JUMP_P(insn) && (computed_jump_p(insn) || tablejump_p(insn, nullptr, nullptr)));
    }
    unsigned flags = current.flags;
    flags |= fun->calls_alloca ? MEMPROF_FACT_ALLOCA : 0;
    flags |= binding_of(fun->decl);
    flags |= has_handler_attribute(fun->decl) ? MEMPROF_FACT_HANDLER : 0;
    HOST_WIDE_INT frame = fun->su ? fun->su->static_stack_size : -1;
    if (frame < 0) /* the target does not say, so there is no figure to fall back on */
        flags |= MEMPROF_FACT_ASM;
    else
        frame += estimated_poly_value(fun->su->pushed_stack_size);
    if (fun->su && frame < 0) /* or GCC would warn of a naked function */
        fun->su->static_stack_size = 0;
    if (fun->su && fun->su->has_unbounded_dynamic_stack_size)
        flags |= MEMPROF_FACT_VARIABLE_SIZE;
    append({"function", symbol_of(fun->decl), signature_of_definition(fun->decl),
            std::to_string(std::max<HOST_WIDE_INT>(frame, 0)), std::to_string(red_zone_bytes(fun)),
            std::to_string(transfers), std::to_string(flags)});
    for (const std::string &type : current.called_types)
        append({"calls", type});
    current = {};
    return 0;
}

void finish(void *, void *)
{
    note_variables();
    write_out();
}

void ask_for_frame_sizes(void *, void *)
{
    flag_stack_usage_info = true;
}

} // namespace
} // namespace facts

void gather_stack_facts(const char *plugin_name)
{
    static const struct {
        plugin_event event;
        plugin_callback_func callback;
    } hooks[] = {
        {PLUGIN_START_UNIT, facts::ask_for_frame_sizes},
        {PLUGIN_START_UNIT, facts::start_writing},
        {PLUGIN_PRE_GENERICIZE, facts::note_casts},
        {PLUGIN_FINISH_DECL, facts::note_casts},
        {PLUGIN_ALL_IPA_PASSES_START, facts::note_symbols},
        {PLUGIN_ALL_IPA_PASSES_START, facts::take_back_from_link},
        {PLUGIN_EARLY_GIMPLE_PASSES_END, facts::keep_for_link},
        {PLUGIN_FINISH_UNIT, facts::finish},
    };
    for (const auto &hook : hooks)
        register_callback(plugin_name, hook.event, hook.callback, nullptr);
    auto add = [](opt_pass_type type, const char *name, unsigned (*execute)(function *),
                  pass_positioning_ops where, const char *neighbour) {
        add_pass({type, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0}, execute, where,
                 neighbour);
    };
    add(GIMPLE_PASS, "*memprof_shapes", facts::note_library_classes, PASS_POS_INSERT_BEFORE,
        "release_ssa");
    add(GIMPLE_PASS, "*memprof_pointers", facts::study_statements, PASS_POS_INSERT_BEFORE,
        "optimized");
    add(RTL_PASS, "*memprof_long_calls", facts::find_long_calls, PASS_POS_INSERT_AFTER, "vregs");
    add(RTL_PASS, "*memprof_frames", facts::describe, PASS_POS_INSERT_BEFORE, "final");
}
