/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "builder.h"

#include "passes.h"

tree runtime_memory(tree base, HOST_WIDE_INT bytes, tree type, bool is_volatile)
{
    static tree alias_pointer;
    if (!alias_pointer) {
        tree own_type = build_distinct_type_copy(pointer_sized_int_node);
        TYPE_ALIAS_SET(own_type) = new_alias_set();
        alias_pointer = keep_tree(build_pointer_type(own_type));
    }
    tree reference = build2(MEM_REF, type, base, build_int_cst(alias_pointer, bytes));
    TREE_THIS_NOTRAP(reference) = 1;
    TREE_THIS_VOLATILE(reference) = TREE_SIDE_EFFECTS(reference) = is_volatile;
    return reference;
}

tree build_text(const char *text)
{
    return build_string(static_cast<int>(strlen(text) + 1), text);
}

tree build_operand(const asm_operand &operand)
{
    return build_tree_list(build_tree_list(NULL_TREE, build_text(operand.constraint)),
                           operand.value);
}

tree declare_runtime_function(const char *name, tree type)
{
    static std::map<std::pair<std::string, tree>, tree> decls;
    tree &decl = decls[{name, type}];
    if (decl)
        return decl;
    decl = build_fn_decl(name, type);
    SET_DECL_ASSEMBLER_NAME(decl, DECL_NAME(decl));
    DECL_SOURCE_LOCATION(decl) = BUILTINS_LOCATION;
    add_attribute(decl, "leaf", NULL_TREE);
    return keep_tree(decl);
}

tree declare_variable(const char *name, tree type)
{
    tree variable = build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier(name), type);
    TREE_ADDRESSABLE(variable) = DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = 1;
    SET_DECL_ASSEMBLER_NAME(variable, DECL_NAME(variable));
    return variable;
}

tree declare_runtime_variable(const char *name, tree type)
{
    tree variable = keep_tree(declare_variable(name, type));
    TREE_PUBLIC(variable) = DECL_EXTERNAL(variable) = 1;
    return variable;
}

void add_statement(gimple_seq *sequence, gimple *statement, location_t place)
{
    gimple_set_location(statement, place);
    gimple_seq_add_stmt(sequence, statement);
}

tree hold_value(gimple_seq *sequence, tree type, tree value, location_t place)
{
    if (POINTER_TYPE_P(type) && !POINTER_TYPE_P(TREE_TYPE(value)))
        value = fold_convert(pointer_sized_int_node, value);
    gimple_seq steps = nullptr;
    value = force_gimple_operand(fold_convert(type, unshare_expr(value)), &steps, true, NULL_TREE);
    gimple_seq_add_seq(sequence, steps);
    tree held = create_tmp_reg(type);
    add_statement(sequence, gimple_build_assign(held, value), place);
    return held;
}

void walk_body(gbind *body, walk_stmt_fn visit, void *data)
{
    walk_stmt_info info = {};
    info.info = data;
    walk_gimple_seq_mod(gimple_bind_body_ptr(body), visit, nullptr, &info);
}

std::vector<tree> parameters_of(tree decl)
{
    std::vector<tree> parameters;
    for (tree parameter = DECL_ARGUMENTS(decl); parameter; parameter = DECL_CHAIN(parameter))
        parameters.push_back(parameter);
    return parameters;
}

tree runtime_function(runtime_entry entry)
{
    static tree decls[RUNTIME_ENTRIES];
    if (decls[entry])
        return decls[entry];
    tree word = ptr_type_node;
    tree none = void_type_node;
    struct {
        const char *name;
        tree result;
        std::vector<tree> parameters;
    } signatures[RUNTIME_ENTRIES] = {
        {MEMPROF_ABI_NAME(enter), word, {word}},
        {MEMPROF_ABI_NAME(reach), none, {word, word, word}},
        {MEMPROF_ABI_NAME(deepen), word, {word, word}},
        {MEMPROF_ABI_NAME(push), word, {word, word}},
        {MEMPROF_ABI_NAME(indirect), none, {word, word}},
        {MEMPROF_ABI_NAME(callback), none, {word, word}},
        {MEMPROF_ABI_NAME(clear_stack), none, {}},
        {MEMPROF_ABI_NAME(mark), none, {pointer_sized_int_node, pointer_sized_int_node}},
        {MEMPROF_ABI_NAME(allocator_begin),
         none,
         {word, const_ptr_type_node, integer_type_node, word, pointer_sized_int_node}},
        {MEMPROF_ABI_NAME(allocator_end), none, {word, word}},
    };
    auto &wanted = signatures[entry];
    tree type = build_function_type_array(wanted.result, static_cast<int>(wanted.parameters.size()),
                                          wanted.parameters.data());
    return decls[entry] = declare_runtime_function(wanted.name, type);
}

HOST_WIDE_INT word_bytes(int words)
{
    return words * int_size_in_bytes(ptr_type_node);
}

void probe_code::add(gimple *statement)
{
    gimple_set_location(statement, place);
    gimple_seq_add_stmt_without_update(&sequence, statement);
}

gimple_seq probe_code::take()
{
    gimple_seq taken = sequence;
    sequence = nullptr;
    return taken;
}

tree probe_code::compute(tree_code code, tree type, tree left, tree right)
{
    tree result = make_ssa_name(type);
    add(gimple_build_assign(result, code, left, right));
    return result;
}

tree probe_code::convert(tree type, tree value)
{
    return useless_type_conversion_p(type, TREE_TYPE(value)) ? value
                                                             : compute(NOP_EXPR, type, value);
}

tree probe_code::offset(tree base, HOST_WIDE_INT bytes)
{
    return bytes ? compute(POINTER_PLUS_EXPR, ptr_type_node, base, size_int(bytes)) : base;
}

tree probe_code::load(tree base, HOST_WIDE_INT bytes, tree type, bool is_volatile)
{
    return compute(MEM_REF, type, runtime_memory(base, bytes, type, is_volatile));
}

void probe_code::store(tree base, HOST_WIDE_INT bytes, tree value)
{
    add(gimple_build_assign(runtime_memory(base, bytes, TREE_TYPE(value), true), value));
}

tree probe_code::call(tree callee, const std::vector<tree> &arguments)
{
    auto_vec<tree> values;
    for (tree argument : arguments)
        values.safe_push(argument);
    gcall *statement = gimple_build_call_vec(callee, values);
    tree type = TREE_TYPE(TREE_TYPE(callee));
    tree result = VOID_TYPE_P(type) ? NULL_TREE : make_ssa_name(type);
    gimple_call_set_lhs(statement, result);
    add(statement);
    return result;
}

void probe_code::assembly(const std::string &text, const std::vector<asm_operand> &outputs,
                          const std::vector<asm_operand> &inputs,
                          const std::vector<const char *> &clobbers)
{
    vec<tree, va_gc> *writes = nullptr;
    vec<tree, va_gc> *reads = nullptr;
    vec<tree, va_gc> *spoils = nullptr;
    for (const asm_operand &output : outputs)
        vec_safe_push(writes, build_operand(output));
    for (const asm_operand &input : inputs)
        vec_safe_push(reads, build_operand(input));
    for (const char *clobber : clobbers)
        vec_safe_push(spoils, build_tree_list(NULL_TREE, build_text(clobber)));
    gasm *statement = gimple_build_asm_vec(text.c_str(), reads, writes, spoils, nullptr);
    gimple_asm_set_volatile(statement, true);
    for (const asm_operand &output : outputs)
        if (TREE_CODE(output.value) == SSA_NAME)
            SSA_NAME_DEF_STMT(output.value) = statement;
    add(statement);
    /* GCC would write the file's name into the assembly, without escaping it. */
    gimple_set_location(statement, UNKNOWN_LOCATION);
}

tree probe_code::frame_top()
{
    return call(builtin_decl_explicit(BUILT_IN_DWARF_CFA), {});
}

/* Reading it makes GCC finish the prologue first. */
tree probe_code::stack_pointer()
{
    return call(builtin_decl_explicit(BUILT_IN_STACK_SAVE), {});
}

branching_code::branching_code(edge where, location_t place)
    : probe_code(place), block(split_edge(where))
{
}

void branching_code::flush()
{
    gimple_stmt_iterator end = gsi_last_bb(block);
    gsi_insert_seq_after(&end, take(), GSI_CONTINUE_LINKING);
}

void branching_code::leave_if(tree_code comparison, tree left, tree right)
{
    if (!rare_block) {
        join_block = split_edge(single_succ_edge(block));
        rare_block = create_empty_bb(join_block);
        rare_block->count = profile_count::zero();
        if (current_loops)
            add_bb_to_loop(rare_block, block->loop_father);
        make_single_succ_edge(rare_block, join_block, EDGE_FALLTHRU);
    }
    usual_block = split_edge(single_succ_edge(block));
    edge usual = single_succ_edge(block);
    add(gimple_build_cond(comparison, left, right, NULL_TREE, NULL_TREE));
    flush();

    edge rare = make_edge(block, rare_block, EDGE_TRUE_VALUE);
    rare->probability = profile_probability::very_unlikely();
    rare_block->count += rare->count();
    usual->flags = (usual->flags & ~EDGE_FALLTHRU) | EDGE_FALSE_VALUE;
    usual->probability = rare->probability.invert();
    usual_block->count = usual->count();
    block = usual_block;
}

void branching_code::begin_rare()
{
    flush();
    block = rare_block;
}

void branching_code::end_rare()
{
    flush();
    block = join_block;
    ended_rare_block = rare_block;
    rare_block = nullptr;
}

tree branching_code::merge(tree usual, tree rare)
{
    tree result = make_ssa_name(TREE_TYPE(usual));
    gphi *phi = create_phi_node(result, join_block);
    add_phi_arg(phi, usual, single_succ_edge(usual_block), UNKNOWN_LOCATION);
    add_phi_arg(phi, rare, single_succ_edge(ended_rare_block), UNKNOWN_LOCATION);
    return result;
}

edge branching_code::finish()
{
    flush();
    return single_succ_edge(block);
}

edge edge_before(gimple *statement)
{
    gimple_stmt_iterator previous = gsi_for_stmt(statement);
    gsi_prev(&previous);
    return gsi_end_p(previous) ? split_block_after_labels(gimple_bb(statement))
                               : edge_after(gsi_stmt(previous));
}

edge edge_after(gimple *statement)
{
    return split_block(gimple_bb(statement), statement);
}

bool is_builtin_call(const gimple *statement, built_in_function code)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    return callee && fndecl_built_in_p(callee, code);
}

tree call_target(const gcall *call)
{
    tree target = gimple_call_fn(call);
    return unshare_expr(TREE_CODE(target) == OBJ_TYPE_REF ? OBJ_TYPE_REF_EXPR(target) : target);
}

bool returns_twice(const gimple *statement)
{
    return is_gimple_call(statement) && (gimple_call_flags(statement) & ECF_RETURNS_TWICE);
}

void insert_before(gimple *statement, probe_code &code)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);
    gsi_insert_seq_before(&at, code.take(), GSI_SAME_STMT);
}

void remove_statement(gimple *statement)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);
    unlink_stmt_vdef(statement);
    gsi_remove(&at, true);
    release_defs(statement);
}

edge normal_edge_after(gimple *statement)
{
    return stmt_ends_bb_p(statement) ? find_fallthru_edge(gimple_bb(statement)->succs)
                                     : edge_after(statement);
}
