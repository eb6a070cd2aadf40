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

/* What the pointers that lie in an object point to, by offset: functions, and data, which may
   hold more. An array counts as one element. */
using pointer_fields = std::multimap<HOST_WIDE_INT, tree>;

void find_pointers(tree type, HOST_WIDE_INT offset, pointer_fields &functions, pointer_fields &data)
{
    type = TYPE_MAIN_VARIANT(strip_array_types(type));
    if (function_behind(type))
        functions.emplace(offset, function_behind(type));
    else if (POINTER_TYPE_P(type))
        data.emplace(offset, TREE_TYPE(type));
    if (!RECORD_OR_UNION_TYPE_P(type) || !COMPLETE_TYPE_P(type))
        return;
    pointer_fields of_union;
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field) && DECL_FIELD_OFFSET(field) &&
            tree_fits_shwi_p(DECL_FIELD_OFFSET(field)))
            find_pointers(TREE_TYPE(field), offset + int_byte_position(field), functions,
                          TREE_CODE(type) == UNION_TYPE ? of_union : data);
}

struct layout {
    pointer_fields functions, data;
    explicit layout(tree type)
    {
        find_pointers(type, 0, functions, data);
    }
};

/* The members of a union usually take turns, so what they point to stays apart. */
enum reach { OBJECTS_ALONE, ALSO_POINTEES };

void overlay(tree one, tree other, reach how_far = ALSO_POINTEES);

/* A function is called as another type, so its arguments and its result change type as well. */
void convert_function(tree from, tree to)
{
    if (from == to)
        return;
    cast(signature(from), signature(to));
    auto pair = [](tree one, tree other) {
        if (function_behind(one) && function_behind(other))
            overlay(one, other);
        else if (POINTER_TYPE_P(one) && POINTER_TYPE_P(other) && !function_behind(one) &&
                 !function_behind(other))
            overlay(TREE_TYPE(one), TREE_TYPE(other));
        else if (function_behind(one) || function_behind(other))
            equate(signature(function_behind(function_behind(one) ? one : other)),
                   MEMPROF_TYPE_DATA);
    };
    pair(TREE_TYPE(from), TREE_TYPE(to));
    for (tree one = TYPE_ARG_TYPES(from), other = TYPE_ARG_TYPES(to);
         one && other && one != void_list_node && other != void_list_node;
         one = TREE_CHAIN(one), other = TREE_CHAIN(other))
        pair(TREE_VALUE(one), TREE_VALUE(other));
}

/* The same memory is seen as both types. A pointer whose own address is cast, as for memcpy, may
   become anything. Structures are cast to void * too often for that: see lose_type. */
void overlay(tree one, tree other, reach how_far)
{
    static std::set<std::pair<unsigned, unsigned>> done[ALSO_POINTEES + 1];
    one = TYPE_MAIN_VARIANT(one);
    other = TYPE_MAIN_VARIANT(other);
    if (one == other)
        return;
    /* A type that is completed later has more to show then. */
    auto key = [](tree type) { return TYPE_UID(type) * 2 + COMPLETE_TYPE_P(type); };
    if (!done[how_far].emplace(key(one), key(other)).second)
        return;
    const layout ones(one), others(other);
    for (const auto &field : ones.functions) {
        for (auto same = others.functions.equal_range(field.first); same.first != same.second;
             ++same.first) {
            convert_function(field.second, same.first->second);
            convert_function(same.first->second, field.second);
        }
    }
    for (const auto &field : ones.data)
        for (auto same = others.data.equal_range(field.first); same.first != same.second;
             ++same.first)
            if (how_far == ALSO_POINTEES)
                overlay(field.second, same.first->second);
    if (ones.functions.empty() != others.functions.empty())
        for (const auto &field : ones.functions.empty() ? others.functions : ones.functions)
            state({"passes", "", signature(field.second)});
    for (tree type : {one, other})
        if (function_behind(strip_array_types(type)) &&
            (ones.functions.empty() || others.functions.empty()))
            equate(signature(function_behind(strip_array_types(type))), MEMPROF_TYPE_DATA);
}

/* An object is seen through a pointer that says nothing of it, such as void *, and may come back
   as another structure. That works where both have, at one offset, pointers to functions that are
   called in the same way, as in a table of a driver's methods. */
void lose_type(tree type)
{
    static std::set<unsigned> done;
    if (!COMPLETE_TYPE_P(type) || !done.insert(TYPE_UID(TYPE_MAIN_VARIANT(type))).second)
        return;
    for (const auto &field : layout(type).functions)
        equate(signature(field.second), "(offset " + std::to_string(field.first) + " " +
                                            untagged_signature(field.second) + ")");
}

bool says_nothing(tree type)
{
    return !COMPLETE_TYPE_P(type) || INTEGRAL_TYPE_P(strip_array_types(type));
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
    for (const auto &field : layout(type).functions)
        cast(MEMPROF_TYPE_NUMBER, signature(field.second));
}

/* New memory holds nothing, and these functions neither keep nor copy what they are given. */
bool carries_no_pointer(tree call)
{
    tree callee = TREE_CODE(call) == CALL_EXPR && CALL_EXPR_FN(call) &&
                          TREE_CODE(CALL_EXPR_FN(call)) == ADDR_EXPR
                      ? TREE_OPERAND(CALL_EXPR_FN(call), 0)
                      : NULL_TREE;
    if (!callee || TREE_CODE(callee) != FUNCTION_DECL)
        return false;
    return DECL_IS_MALLOC(callee) || fndecl_built_in_p(callee, BUILT_IN_FREE) ||
           fndecl_built_in_p(callee, BUILT_IN_MEMSET) || fndecl_built_in_p(callee, BUILT_IN_MEMCMP);
}

/* The casts in a body after which an object cannot come back as another type. */
using harmless_casts = std::set<tree>;

void convert_to(tree type, tree value, bool is_harmless)
{
    tree old_type = value ? TREE_TYPE(value) : NULL_TREE;
    if (!type || !old_type || VOID_TYPE_P(type) || TREE_CODE(type) == BOOLEAN_TYPE)
        return;
    tree from = function_behind(old_type), to = function_behind(type);
    if (is_mark(value))
        return;
    if (POINTER_TYPE_P(type) && TREE_CODE(value) == INTEGER_CST)
        note_fixed_address(type);
    if (from && to)
        convert_function(from, to);
    else if (from)
        cast(signature(from), MEMPROF_TYPE_DATA);
    else if (to && INTEGRAL_TYPE_P(old_type))
        cast(MEMPROF_TYPE_NUMBER, signature(to));
    else if (to && POINTER_TYPE_P(old_type))
        cast(MEMPROF_TYPE_DATA, signature(to));
    else if (POINTER_TYPE_P(type) && POINTER_TYPE_P(old_type))
        overlay(TREE_TYPE(type), TREE_TYPE(old_type));
    else if (AGGREGATE_TYPE_P(type) || AGGREGATE_TYPE_P(old_type))
        overlay(type, old_type);
    if (from || to || is_harmless || !POINTER_TYPE_P(type) || !POINTER_TYPE_P(old_type))
        return;
    if (says_nothing(TREE_TYPE(type)))
        lose_type(TREE_TYPE(old_type));
    if (says_nothing(TREE_TYPE(old_type)) && !carries_no_pointer(value))
        lose_type(TREE_TYPE(type));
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
            overlay(members[i], members[j], OBJECTS_ALONE);
}

tree visit(tree *place, int *, void *data)
{
    harmless_casts &harmless = *static_cast<harmless_casts *>(data);
    tree node = *place;
    if (!EXPR_P(node) && TREE_CODE(node) != INTEGER_CST)
        return NULL_TREE;
    tree type = TREE_TYPE(node);
    for (int i = 0; carries_no_pointer(node) && i < call_expr_nargs(node); i++)
        harmless.insert(CALL_EXPR_ARG(node, i));
    /* Only the C++ front end's headers name the code of std::bit_cast. */
    if (CONVERT_EXPR_P(node) || TREE_CODE(node) == VIEW_CONVERT_EXPR ||
        strcmp(get_tree_code_name(TREE_CODE(node)), "bit_cast_expr") == 0)
        convert_to(type, TREE_OPERAND(node, 0), harmless.count(node));
    else if (TREE_CODE(node) == INTEGER_CST && POINTER_TYPE_P(type) && !is_mark(node))
        note_fixed_address(type);
    else if (TREE_CODE(node) == ADDR_EXPR && function_behind(type) &&
             TREE_CODE(TREE_OPERAND(node, 0)) == FUNCTION_DECL)
        convert_function(TREE_TYPE(TREE_OPERAND(node, 0)), TREE_TYPE(type));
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
    harmless_casts harmless;
    if (TREE_CODE(decl) == FUNCTION_DECL)
        walk_tree_without_duplicates(&DECL_SAVED_TREE(decl), visit, &harmless);
    else if (VAR_P(decl) && !DECL_VIRTUAL_P(decl) && DECL_SIZE(decl))
        walk_tree_without_duplicates(&DECL_INITIAL(decl), visit, &harmless);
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
