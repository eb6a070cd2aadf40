/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes a kernel's functions call memprof_task_create and its kin, as the task- rules ask,
   and tells the runtime where an allocator gives up without returning. */
#include "firmware.h"

#include "builder.h"

namespace
{

void add(gimple_seq *sequence, gimple *statement, tree decl)
{
    add_statement(sequence, statement, DECL_SOURCE_LOCATION(decl));
}

tree value_in(tree decl, const allocator_operand &wanted)
{
    return value_of_operand(wanted, parameters_of(decl));
}

/* Keeps the value in a variable, since the body may change it. Null if there is none. */
tree hold_pointer(gimple_seq *sequence, tree decl, const allocator_operand &wanted)
{
    tree value = value_in(decl, wanted);
    if (value && TREE_CODE(TREE_TYPE(value)) == ARRAY_TYPE)
        value = build_fold_addr_expr(value);
    if (!value || !POINTER_TYPE_P(TREE_TYPE(value)))
        return NULL_TREE;
    return hold_value(sequence, ptr_type_node, value, DECL_SOURCE_LOCATION(decl));
}

tree keep_result(gimple_stmt_iterator *at, bool *, walk_stmt_info *info)
{
    const greturn *exit = dyn_cast<greturn *>(gsi_stmt(*at));
    if (exit && gimple_return_retval(exit))
        gsi_insert_before(
            at, gimple_build_assign(static_cast<tree>(info->info), gimple_return_retval(exit)),
            GSI_SAME_STMT);
    return NULL_TREE;
}

/* Null if the function returns no pointer. */
tree hold_result(gimple_seq *opening, tree decl, gbind *body)
{
    if (!POINTER_TYPE_P(TREE_TYPE(TREE_TYPE(decl))))
        return NULL_TREE;
    tree held = create_tmp_reg(ptr_type_node);
    add(opening, gimple_build_assign(held, null_pointer_node), decl);
    walk_body(body, keep_result, held);
    return held;
}

void add_stack_hook(tree decl, const task_rule &rule, tree task, gimple_seq *sequence)
{
    tree stack = value_in(decl, rule.stack), depth = value_in(decl, rule.depth);
    tree base = hold_pointer(sequence, decl, rule.stack);
    if (!base || !depth || !INTEGRAL_TYPE_P(TREE_TYPE(depth))) {
        error_at(DECL_SOURCE_LOCATION(decl),
                 "memprof: %qD does not have the stack that %s declared", decl, rule.origin);
        return;
    }
    tree size = fold_convert(size_type_node, depth);
    if (tree element = TYPE_SIZE_UNIT(TREE_TYPE(TREE_TYPE(stack))))
        size = fold_build2(MULT_EXPR, size_type_node, size, fold_convert(size_type_node, element));
    size = hold_value(sequence, size_type_node, size, DECL_SOURCE_LOCATION(decl));
    tree hook = declare_runtime_function(
        "memprof_task_stack", build_function_type_list(void_type_node, ptr_type_node, ptr_type_node,
                                                       size_type_node, NULL_TREE));
    add(sequence, gimple_build_call(hook, 3, task, base, size), decl);
}

/* Arguments are read in OPENING, and the call goes in PLACE. */
void add_hook(tree decl, gbind *body, const task_rule &rule, gimple_seq *opening, gimple_seq *place)
{
    tree word = ptr_type_node;
    tree task = rule.query       ? create_tmp_reg(word)
                : rule.is_result ? hold_result(opening, decl, body)
                                 : hold_pointer(opening, decl, rule.task);
    if (!task) {
        error_at(DECL_SOURCE_LOCATION(decl), "memprof: %qD does not have the task that %s declared",
                 decl, rule.origin);
        return;
    }
    if (rule.query) {
        gcall *query = gimple_build_call(
            declare_runtime_function(rule.query, build_function_type_list(word, NULL_TREE)), 0);
        gimple_call_set_lhs(query, task);
        add(place, query, decl);
    }
    if (rule.event > TASK_NAME) {
        tree hook = declare_runtime_function(
            rule.event == TASK_DELETE ? "memprof_task_delete" : "memprof_task_switch",
            build_function_type_list(void_type_node, word, NULL_TREE));
        add(place, gimple_build_call(hook, 1, task), decl);
        return;
    }
    /* A kernel may be configured to keep no names. */
    tree name = hold_pointer(opening, decl, rule.name);
    tree hook = declare_runtime_function(
        rule.event == TASK_NAME ? "memprof_task_name" : "memprof_task_create",
        build_function_type_list(void_type_node, word, word, NULL_TREE));
    add(place, gimple_build_call(hook, 2, task, name ? name : null_pointer_node), decl);
    if (rule.stack.given)
        add_stack_hook(decl, rule, task, place);
}

gimple *call_failure_hook(location_t place)
{
    gimple *call = gimple_build_call(
        declare_runtime_function(MEMPROF_ABI_NAME(out_of_memory),
                                 build_function_type_list(void_type_node, NULL_TREE)),
        0);
    gimple_set_location(call, place);
    return call;
}

/* An exception ends the bracket by itself. */
tree hook_last_call(gimple_stmt_iterator *at, bool *, walk_stmt_info *info)
{
    const gcall *call = dyn_cast<gcall *>(gsi_stmt(*at));
    tree callee = call ? gimple_call_fndecl(call) : NULL_TREE;
    if (!callee || !gimple_call_noreturn_p(call) || is_builtin_call(call, BUILT_IN_UNREACHABLE))
        return NULL_TREE;
    bool is_in_allocator = *static_cast<const bool *>(info->info);
    if (strstr(symbol_of(callee), "longjmp") ||
        (is_in_allocator && (!flag_exceptions || TREE_NOTHROW(callee))))
        gsi_insert_before(at, call_failure_hook(gimple_location(call)), GSI_SAME_STMT);
    return NULL_TREE;
}

} // namespace

void add_failure_hooks(tree decl, gbind *body, bool is_allocator)
{
    if (!user_options.bare_metal || lookup_attribute("naked", DECL_ATTRIBUTES(decl)) ||
        may_run_without_flash(DECL_SECTION_NAME(decl)) || attribute_choice(decl) == CHOICE_EXCLUDE)
        return;
    walk_body(body, hook_last_call, &is_allocator);
    if (find_task_rule(symbol_of(decl), OUT_OF_MEMORY)) {
        gimple_stmt_iterator first = gsi_start(*gimple_bind_body_ptr(body));
        gsi_insert_before(&first, call_failure_hook(DECL_SOURCE_LOCATION(decl)), GSI_SAME_STMT);
    }
}

/* On Linux a kernel's tasks are threads, which need no hooks. */
void add_task_hooks(tree decl, gbind *body)
{
    if (!user_options.bare_metal || lookup_attribute("naked", DECL_ATTRIBUTES(decl)))
        return;
    gimple_seq opening = nullptr, closing = nullptr;
    for (int event = TASK_CREATE; event <= TASK_DELETE; event++)
        if (const task_rule *rule = find_task_rule(symbol_of(decl), static_cast<task_event>(event)))
            add_hook(decl, body, *rule, &opening, event == TASK_SWITCH ? &closing : &opening);
    if (closing)
        add(&opening, gimple_build_try(gimple_bind_body(body), closing, GIMPLE_TRY_FINALLY), decl);
    else if (opening)
        gimple_seq_add_seq(&opening, gimple_bind_body(body));
    if (opening)
        gimple_bind_set_body(body, opening);
}
