/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The ways in which a pointer to a function comes to have another type. GIMPLE drops casts between
   pointers, so they are read from the front end's trees. */
#include "facts/facts.h"

namespace facts
{
namespace
{

void cast(const std::string &from, const std::string &to)
{
    if (from != to)
        state({"cast", from, to});
}

void equate(const std::string &one, const std::string &other)
{
    cast(one, other);
    cast(other, one);
}

/* The pointers to functions that lie in an object, by offset. An array counts as one element. */
using pointer_fields = std::multimap<HOST_WIDE_INT, std::string>;

const pointer_fields &pointers_in(tree type)
{
    static const pointer_fields none;
    static std::map<unsigned, pointer_fields> known;
    type = TYPE_MAIN_VARIANT(strip_array_types(type));
    bool is_whole = RECORD_OR_UNION_TYPE_P(type) && COMPLETE_TYPE_P(type);
    if (!is_whole && !function_behind(type))
        return none;
    auto place = known.emplace(TYPE_UID(type), none);
    pointer_fields &found = place.first->second;
    if (!place.second)
        return found;
    if (!is_whole)
        found.emplace(0, signature(function_behind(type)));
    for (tree field = is_whole ? TYPE_FIELDS(type) : NULL_TREE; field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field) && DECL_FIELD_OFFSET(field) &&
            tree_fits_shwi_p(DECL_FIELD_OFFSET(field)))
            for (const auto &inner : pointers_in(TREE_TYPE(field)))
                found.emplace(int_byte_position(field) + inner.first, inner.second);
    return found;
}

/* The same memory is seen as both types. A pointer whose own address is cast, as for memcpy, may
   become anything. Structures are cast to void * too often for that. */
void overlay(tree one, tree other)
{
    if (TYPE_MAIN_VARIANT(one) == TYPE_MAIN_VARIANT(other))
        return;
    const pointer_fields &ones = pointers_in(one), &others = pointers_in(other);
    for (const auto &field : ones)
        for (auto same = others.equal_range(field.first); same.first != same.second; ++same.first)
            equate(field.second, same.first->second);
    if (ones.empty() != others.empty())
        for (const auto &field : ones.empty() ? others : ones)
            state({"passes", "", field.second});
    for (tree type : {one, other})
        if (function_behind(strip_array_types(type)) && (ones.empty() || others.empty()))
            equate(signature(function_behind(strip_array_types(type))), MEMPROF_TYPE_DATA);
}

/* Null, and marks such as SIG_IGN, are never called. */
bool is_mark(tree value)
{
    const HOST_WIDE_INT highest_mark = 3;
    STRIP_NOPS(value);
    return TREE_CODE(value) == INTEGER_CST &&
           absu_hwi(wi::to_wide(value).to_shwi()) <= highest_mark;
}

/* A fixed address leads to pointers that no code of the program has set, as in a ROM's table. */
void note_fixed_address(tree type)
{
    while (POINTER_TYPE_P(type) && !function_behind(type))
        type = TREE_TYPE(type);
    if (function_behind(type) && TREE_CODE(TREE_TYPE(type)) == METHOD_TYPE)
        return; /* a pointer to a virtual member holds its slot */
    for (const auto &field : pointers_in(type))
        cast(MEMPROF_TYPE_NUMBER, field.second);
}

void convert_to(tree type, tree value)
{
    tree old_type = value ? TREE_TYPE(value) : NULL_TREE;
    if (!type || !old_type || VOID_TYPE_P(type) || TREE_CODE(type) == BOOLEAN_TYPE)
        return;
    tree from = function_behind(old_type), to = function_behind(type);
    if (is_mark(value))
        return;
    if (POINTER_TYPE_P(type) && TREE_CODE(value) == INTEGER_CST)
        note_fixed_address(type);
    if (from)
        cast(signature(from), to ? signature(to) : MEMPROF_TYPE_DATA);
    else if (to && INTEGRAL_TYPE_P(old_type))
        cast(MEMPROF_TYPE_NUMBER, signature(to));
    else if (to && POINTER_TYPE_P(old_type))
        cast(MEMPROF_TYPE_DATA, signature(to));
    else if (POINTER_TYPE_P(type) && POINTER_TYPE_P(old_type))
        overlay(TREE_TYPE(type), TREE_TYPE(old_type));
}

void overlay_members(tree union_type)
{
    static std::set<unsigned> done;
    if (!done.insert(TYPE_UID(TYPE_MAIN_VARIANT(union_type))).second)
        return;
    std::vector<tree> members;
    for (tree field = TYPE_FIELDS(union_type); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL)
            members.push_back(TREE_TYPE(field));
    for (size_t i = 0; i < members.size(); i++)
        for (size_t j = 0; j < i; j++)
            overlay(members[i], members[j]);
}

tree visit(tree *place, int *, void *)
{
    tree node = *place;
    if (!EXPR_P(node) && TREE_CODE(node) != INTEGER_CST)
        return NULL_TREE;
    tree type = TREE_TYPE(node);
    if (CONVERT_EXPR_P(node) || TREE_CODE(node) == VIEW_CONVERT_EXPR)
        convert_to(type, TREE_OPERAND(node, 0));
    else if (TREE_CODE(node) == INTEGER_CST && POINTER_TYPE_P(type) && !is_mark(node))
        note_fixed_address(type);
    else if (TREE_CODE(node) == ADDR_EXPR && function_behind(type) &&
             TREE_CODE(TREE_OPERAND(node, 0)) == FUNCTION_DECL)
        cast(signature(TREE_TYPE(TREE_OPERAND(node, 0))), signature(TREE_TYPE(type)));
    else if (TREE_CODE(node) == VA_ARG_EXPR && function_behind(type))
        cast(MEMPROF_TYPE_ANY, signature(function_behind(type)));
    else if (TREE_CODE(node) == DECL_EXPR && VAR_P(DECL_EXPR_DECL(node)))
        note_casts(DECL_EXPR_DECL(node), nullptr);
    tree whole = TREE_CODE(node) == COMPONENT_REF ? TREE_TYPE(TREE_OPERAND(node, 0)) : NULL_TREE;
    if (whole && TREE_CODE(whole) == UNION_TYPE)
        overlay_members(whole);
    return NULL_TREE;
}

} // namespace

/* Of a function's body, or a variable's initial value. A vtable's casts are not the program's. */
void note_casts(void *decl_pointer, void *)
{
    tree decl = static_cast<tree>(decl_pointer);
    if (!decl || seen_error())
        return;
    if (TREE_CODE(decl) == FUNCTION_DECL)
        walk_tree_without_duplicates(&DECL_SAVED_TREE(decl), visit, nullptr);
    else if (VAR_P(decl) && !DECL_VIRTUAL_P(decl) && DECL_SIZE(decl))
        walk_tree_without_duplicates(&DECL_INITIAL(decl), visit, nullptr);
}

/* GCC folds functions that differ only in the types of their pointers, and keeps the types of
   one. So calls at the same place in functions of the same shape get each other's targets. */
unsigned note_foldable_calls(function *fun)
{
    if (!flag_ipa_icf_functions)
        return 0;
    inchash::hash shape;
    std::vector<std::string> types;
    for (gimple *statement : statements_of(fun)) {
        if (gimple_code(statement) == GIMPLE_PREDICT || gimple_code(statement) == GIMPLE_LABEL ||
            gimple_nop_p(statement))
            continue;
        shape.add_int(gimple_code(statement));
        shape.add_int(gimple_num_ops(statement));
        gcall *call = dyn_cast<gcall *>(statement);
        std::string type = call ? called_type(call) : "";
        if (type.empty() || has_prefix(type.c_str(), MEMPROF_TYPE_VIRTUAL))
            continue;
        types.push_back(type);
        shape.add_int(TYPE_MODE(gimple_call_return_type(call)));
        for (unsigned i = 0; i < gimple_call_num_args(call); i++)
            shape.add_int(POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(call, i)))
                              ? VOIDmode
                              : TYPE_MODE(TREE_TYPE(gimple_call_arg(call, i))));
    }
    if (!flag_generate_lto)
        shape.add(main_input_filename, strlen(main_input_filename));
    for (size_t i = 0; i < types.size(); i++)
        equate(types[i], "(shape " + std::to_string(shape.end()) + " " + std::to_string(i) + ")");
    return 0;
}

} // namespace facts
