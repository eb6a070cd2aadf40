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

/* A cast to or from a base class changes the type of no member. */
bool derives_from(tree type, tree base)
{
    for (tree binfo = TREE_CODE(type) == RECORD_TYPE ? TYPE_BINFO(TYPE_MAIN_VARIANT(type))
                                                     : NULL_TREE;
         binfo; binfo = TREE_CHAIN(binfo))
        if (TYPE_MAIN_VARIANT(BINFO_TYPE(binfo)) == TYPE_MAIN_VARIANT(base))
            return true;
    return false;
}

/* The same memory is seen as both types. KEYWORD is "views", or "may-view" for a union. */
void overlay(const char *keyword, tree one, tree other)
{
    if (TYPE_MAIN_VARIANT(one) == TYPE_MAIN_VARIANT(other) || derives_from(one, other) ||
        derives_from(other, one))
        return;
    if (!says_nothing(one) && !says_nothing(other))
        state({keyword, layout_of(one), layout_of(other)});
    if (functions_in(one).empty())
        std::swap(one, other);
    if (!functions_in(other).empty())
        return;
    for (tree function : functions_in(one))
        state({"passes", "", signature(function)});
    /* A pointer whose own address is cast, as for memcpy, may become anything. */
    if (tree function = function_behind(strip_array_types(one))) {
        equate(signature(function), MEMPROF_TYPE_DATA);
        if (is_word(strip_array_types(other)))
            state({"may-cast", MEMPROF_TYPE_NUMBER, signature(function)});
    }
}

/* A function is called as another type, so its arguments and its result change type as well. */
void convert_function(tree from, tree to)
{
    if (from == to)
        return;
    cast(signature(from), signature(to));
    if (prototype_p(from) && prototype_p(to))
        state({"views", layout_of(from), layout_of(to)});
    else /* a call through "?" loses the types of its arguments */
        state({"declares", "", layout_of(prototype_p(from) ? from : to)});
}

/* A value goes to a place that has no type for it ("loses"), or comes from one ("finds"). */
void note_untyped(const char *keyword, tree type)
{
    if (!POINTER_TYPE_P(type) && !RECORD_OR_UNION_TYPE_P(type))
        return;
    tree object = POINTER_TYPE_P(type) ? TREE_TYPE(type) : type;
    if (!function_behind(type) && !VOID_TYPE_P(object) &&
        !INTEGRAL_TYPE_P(strip_array_types(object)))
        state({keyword, layout_of(object)});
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
void note_fixed_address(tree pointer, const char *holder)
{
    if (VOID_TYPE_P(TREE_TYPE(pointer))) {
        state({"may-cast", MEMPROF_TYPE_NUMBER, MEMPROF_TYPE_DATA});
        state({"fixed", MEMPROF_TYPE_DATA});
    } else if (!function_behind(pointer)) {
        state({"fixed", layout_of(TREE_TYPE(pointer))});
    } else if (TREE_CODE(TREE_TYPE(pointer)) != METHOD_TYPE) { /* which may hold a virtual slot */
        state({"cast", MEMPROF_TYPE_NUMBER, signature(TREE_TYPE(pointer)), holder});
    }
}

bool is_void_pointer(tree type)
{
    return POINTER_TYPE_P(type) && VOID_TYPE_P(TREE_TYPE(type));
}

tree callee_of(tree call)
{
    tree callee = TREE_CODE(call) == CALL_EXPR && CALL_EXPR_FN(call) &&
                          TREE_CODE(CALL_EXPR_FN(call)) == ADDR_EXPR
                      ? TREE_OPERAND(CALL_EXPR_FN(call), 0)
                      : NULL_TREE;
    return callee && TREE_CODE(callee) == FUNCTION_DECL ? callee : NULL_TREE;
}

/* New memory holds nothing, and these functions neither keep nor copy what they are given. */
bool carries_no_pointer(tree call)
{
    while (TREE_CODE(call) == SAVE_EXPR || TREE_CODE(call) == TARGET_EXPR)
        if (!(call = TREE_OPERAND(call, TREE_CODE(call) == TARGET_EXPR)))
            return false;
    tree callee = callee_of(call);
    const char *name = callee && DECL_NAME(callee) ? IDENTIFIER_POINTER(DECL_NAME(callee)) : "";
    return callee &&
           (DECL_IS_MALLOC(callee) || has_prefix(name, "operator new") ||
            has_prefix(name, "operator delete") || fndecl_built_in_p(callee, BUILT_IN_FREE) ||
            fndecl_built_in_p(callee, BUILT_IN_MEMSET) ||
            fndecl_built_in_p(callee, BUILT_IN_MEMCMP));
}

/* The object goes back to its own destructor. */
bool registers_destructor(tree callee)
{
    return callee && DECL_NAME(callee) && DECL_ARTIFICIAL(callee) &&
           strstr(IDENTIFIER_POINTER(DECL_NAME(callee)), "_atexit");
}

tree before_casts(tree value)
{
    while ((CONVERT_EXPR_P(value) || location_wrapper_p(value)) && TREE_OPERAND(value, 0))
        value = TREE_OPERAND(value, 0);
    return value;
}

/* GCC moves an atomic pointer as an integer. */
bool is_atomic_result(tree value)
{
    tree callee = callee_of(before_casts(value));
    const char *name = callee && DECL_NAME(callee) ? IDENTIFIER_POINTER(DECL_NAME(callee)) : "";
    if (!has_prefix(name, "__atomic_") && !has_prefix(name, "__sync_"))
        return false;
    tree object = call_expr_nargs(before_casts(value)) > 0
                      ? TREE_TYPE(before_casts(CALL_EXPR_ARG(before_casts(value), 0)))
                      : NULL_TREE;
    return object && POINTER_TYPE_P(object) && function_behind(TREE_TYPE(object));
}

/* The front end's own way to a virtual function. */
bool leads_to_vtable(tree type)
{
    for (; POINTER_TYPE_P(type); type = TREE_TYPE(type)) {
        tree name = TYPE_IDENTIFIER(TREE_TYPE(type));
        if (name && id_equal(name, "__vtbl_ptr_type"))
            return true;
    }
    return false;
}

struct survey {
    const char *holder;      /* the variable whose initial value this is, or empty */
    bool is_constant;        /* so nothing in it is stored while the program runs */
    std::set<tree> harmless; /* values whose casts cannot bring an object back as another type */
    std::set<const tree *> offsets; /* and slots, which GCC gives the types of pointers */
};

void convert_to(tree type, tree value, const survey &survey, bool is_harmless)
{
    tree old_type = value ? TREE_TYPE(value) : NULL_TREE;
    if (!type || !old_type || VOID_TYPE_P(type) || TREE_CODE(type) == BOOLEAN_TYPE ||
        is_mark(value) || leads_to_vtable(type) || leads_to_vtable(old_type))
        return;
    tree from = function_behind(old_type), to = function_behind(type);
    if (POINTER_TYPE_P(type) && TREE_CODE(value) == INTEGER_CST)
        note_fixed_address(type, survey.holder);
    if (from && to && is_harmless)
        cast(signature(from), signature(to));
    else if (from && to)
        convert_function(from, to);
    else if (from)
        state({"cast", signature(from), MEMPROF_TYPE_DATA, survey.holder});
    else if (to && (INTEGRAL_TYPE_P(old_type) || POINTER_TYPE_P(old_type)))
        state({"cast",
               is_void_pointer(old_type) || is_atomic_result(value) ? MEMPROF_TYPE_DATA
                                                                    : MEMPROF_TYPE_NUMBER,
               signature(to), survey.holder});
    else if (is_void_pointer(type) && INTEGRAL_TYPE_P(old_type))
        state({"may-cast", MEMPROF_TYPE_NUMBER, MEMPROF_TYPE_DATA});
    else if (POINTER_TYPE_P(type) && POINTER_TYPE_P(old_type))
        overlay("views", TREE_TYPE(type), TREE_TYPE(old_type));
    else if (AGGREGATE_TYPE_P(type) || AGGREGATE_TYPE_P(old_type))
        overlay("views", type, old_type);
    if (from && !to && !survey.is_constant)
        state({"installs", signature(from), ""});
    if (from || to || is_harmless || survey.harmless.count(value) || carries_no_pointer(value) ||
        (POINTER_TYPE_P(type) && POINTER_TYPE_P(old_type) &&
         TYPE_MAIN_VARIANT(TREE_TYPE(type)) == TYPE_MAIN_VARIANT(TREE_TYPE(old_type))))
        return;
    /* An array decays to its first element, but is still there. */
    tree address = before_casts(value);
    tree array = TREE_CODE(address) == ADDR_EXPR ? TREE_TYPE(TREE_OPERAND(address, 0)) : NULL_TREE;
    if (array && TREE_CODE(array) == ARRAY_TYPE && VAR_P(TREE_OPERAND(address, 0)) &&
        POINTER_TYPE_P(old_type) && is_untyped(type) != is_untyped(old_type) &&
        (is_untyped(type) || is_word(TREE_TYPE(array))))
        state({"loses", layout_of(array)});
    else if (is_untyped(type))
        note_untyped("loses", old_type);
    if (is_untyped(old_type))
        note_untyped("finds", type);
    /* Another unit may know what an opaque structure holds. */
    for (tree pointer : {type, old_type})
        if (POINTER_TYPE_P(pointer) && is_untyped(pointer))
            note_untyped(pointer == type ? "finds" : "loses", pointer);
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
    for (size_t i = 0; i < members.size(); i++) {
        for (size_t j = 0; j < members.size(); j++) {
            if (j < i)
                overlay("may-view", members[i], members[j]);
            if (j != i && POINTER_TYPE_P(members[i]) && is_untyped(members[j])) {
                note_untyped("loses", members[i]);
                note_untyped("finds", members[i]);
            }
        }
    }
}

/* VALUE is put in a MEMBER of HOLDER, or in an element if that is null. */
void note_held_value(tree holder, tree member, tree value)
{
    if (!holder || !value || !TREE_TYPE(value) || !is_untyped(TREE_TYPE(value)) ||
        (member ? !has_fixed_place(member) : TREE_CODE(holder) != ARRAY_TYPE) || is_mark(value))
        return;
    tree function = function_behind(TREE_TYPE(before_casts(value)));
    if (function || is_void_pointer(TREE_TYPE(value)))
        note_held_pointer(holder, member, function);
}

/* A table of handlers is an array, or has a member for each of the system's vectors. */
void note_store(tree place, tree value)
{
    const size_t system_vectors = 8;
    bool is_member = TREE_CODE(place) == COMPONENT_REF;
    if (is_member || TREE_CODE(place) == ARRAY_REF)
        note_held_value(TREE_TYPE(TREE_OPERAND(place, 0)),
                        is_member ? TREE_OPERAND(place, 1) : NULL_TREE, value);
    tree function = function_behind(TREE_TYPE(place)), base = place;
    if (!function || DECL_P(place) || is_mark(value))
        return;
    while (handled_component_p(base))
        base = TREE_OPERAND(base, 0);
    bool has_fixed_address = TREE_CODE(base) == INDIRECT_REF &&
                             TREE_CODE(before_casts(TREE_OPERAND(base, 0))) == INTEGER_CST;
    if (VAR_P(base) && is_global_var(base) && DECL_NAME(base))
        state({"installs", signature(function), IDENTIFIER_POINTER(DECL_NAME(base))});
    else if (!DECL_P(base) && (!is_member || has_fixed_address ||
                               functions_in(TREE_TYPE(base)).size() >= system_vectors))
        state({"installs", signature(function), ""});
}

void note_passed_untyped(tree type)
{
    if (function_behind(type))
        cast(signature(function_behind(type)), MEMPROF_TYPE_DATA);
    else if (type)
        note_untyped("loses", type);
}

void note_call(tree call, survey &survey)
{
    tree callee = callee_of(call);
    int count = call_expr_nargs(call);
    for (int i = 0; (carries_no_pointer(call) || registers_destructor(callee)) && i < count; i++)
        survey.harmless.insert(CALL_EXPR_ARG(call, i));
    if (callee && count == 3 &&
        (fndecl_built_in_p(callee, BUILT_IN_MEMCPY) ||
         fndecl_built_in_p(callee, BUILT_IN_MEMMOVE))) {
        tree to = TREE_TYPE(before_casts(CALL_EXPR_ARG(call, 0)));
        tree from = TREE_TYPE(before_casts(CALL_EXPR_ARG(call, 1)));
        if (!to || !from || !POINTER_TYPE_P(to) || !POINTER_TYPE_P(from))
            return;
        overlay("views", TREE_TYPE(to), TREE_TYPE(from));
        if (is_untyped(from))
            note_untyped("finds", to);
        else if (!is_untyped(to))
            survey.harmless.insert({CALL_EXPR_ARG(call, 0), CALL_EXPR_ARG(call, 1)});
    }
    tree type = CALL_EXPR_FN(call) ? function_behind(TREE_TYPE(CALL_EXPR_FN(call))) : NULL_TREE;
    if (!type || (callee && fndecl_built_in_p(callee)))
        return;
    std::vector<tree> values = {TREE_TYPE(type)};
    for (int i = 0; i < count && TREE_TYPE(CALL_EXPR_ARG(call, i)); i++) {
        values.push_back(TREE_TYPE(CALL_EXPR_ARG(call, i)));
        if (prototype_p(type) && i >= type_num_arguments(type))
            note_passed_untyped(values.back());
        else if (!prototype_p(type))
            note_passed(callee, values.back());
    }
    if (!prototype_p(type))
        state({"declares", callee ? declared_name(callee) : "", layout_of_values(values)});
}

/* What comes out of assembly may be anything, and so may what it does with its inputs. */
void note_assembly(tree statement)
{
    for (tree list = ASM_INPUTS(statement); list; list = TREE_CHAIN(list))
        note_passed_untyped(TREE_TYPE(TREE_VALUE(list)));
    for (tree list = ASM_OUTPUTS(statement); list; list = TREE_CHAIN(list)) {
        tree type = TREE_TYPE(TREE_VALUE(list));
        bool is_barrier = TREE_CODE(ASM_STRING(statement)) == STRING_CST &&
                          !*TREE_STRING_POINTER(ASM_STRING(statement));
        if (function_behind(type))
            cast(is_barrier ? MEMPROF_TYPE_DATA : MEMPROF_TYPE_NUMBER,
                 signature(function_behind(type)));
        else if (type)
            note_untyped("finds", type);
    }
}

tree visit(tree *place, int *, void *data)
{
    survey &survey = *static_cast<struct survey *>(data);
    tree node = *place;
    if (!EXPR_P(node) && TREE_CODE(node) != INTEGER_CST && TREE_CODE(node) != CONSTRUCTOR)
        return NULL_TREE;
    tree type = TREE_TYPE(node);
    /* Only the C++ front end's headers name the code of std::bit_cast. */
    if (CONVERT_EXPR_P(node) || TREE_CODE(node) == VIEW_CONVERT_EXPR ||
        strcmp(get_tree_code_name(TREE_CODE(node)), "bit_cast_expr") == 0)
        convert_to(type, TREE_OPERAND(node, 0), survey, survey.harmless.count(node));
    else if (TREE_CODE(node) == MEM_REF || TREE_CODE(node) == OBJ_TYPE_REF)
        survey.offsets.insert(&TREE_OPERAND(node, TREE_OPERAND_LENGTH(node) - 1));
    else if (TREE_CODE(node) == INTEGER_CST && POINTER_TYPE_P(type) && !is_mark(node) &&
             !survey.offsets.count(place))
        note_fixed_address(type, survey.holder);
    else if (TREE_CODE(node) == ADDR_EXPR && function_behind(type) &&
             TREE_CODE(TREE_OPERAND(node, 0)) == FUNCTION_DECL)
        convert_function(TREE_TYPE(TREE_OPERAND(node, 0)), TREE_TYPE(type));
    else if (TREE_CODE(node) == VA_ARG_EXPR && function_behind(type))
        cast(MEMPROF_TYPE_ANY, signature(function_behind(type)));
    else if (TREE_CODE(node) == VA_ARG_EXPR && type)
        note_untyped("finds", type);
    else if (TREE_CODE(node) == CALL_EXPR)
        note_call(node, survey);
    else if (TREE_CODE(node) == ASM_EXPR)
        note_assembly(node);
    else if (TREE_CODE(node) == MODIFY_EXPR || TREE_CODE(node) == INIT_EXPR)
        note_store(TREE_OPERAND(node, 0), TREE_OPERAND(node, 1));
    else if (TREE_CODE(node) == TARGET_EXPR && carries_no_pointer(node))
        survey.harmless.insert(TARGET_EXPR_SLOT(node));
    else if (TREE_CODE(node) == DECL_EXPR && VAR_P(DECL_EXPR_DECL(node)))
        note_casts(DECL_EXPR_DECL(node), nullptr);
    else if (TREE_CODE(node) == CONSTRUCTOR && type && AGGREGATE_TYPE_P(type))
        for (unsigned i = 0; i < CONSTRUCTOR_NELTS(node); i++)
            note_held_value(
                type, TREE_CODE(type) == ARRAY_TYPE ? NULL_TREE : CONSTRUCTOR_ELT(node, i)->index,
                CONSTRUCTOR_ELT(node, i)->value);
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
    survey survey = {VAR_P(decl) && DECL_NAME(decl) ? IDENTIFIER_POINTER(DECL_NAME(decl)) : "",
                     VAR_P(decl) && TREE_READONLY(decl),
                     {},
                     {}};
    if (TREE_CODE(decl) == FUNCTION_DECL)
        walk_tree_without_duplicates(&DECL_SAVED_TREE(decl), visit, &survey);
    else if (VAR_P(decl) && !DECL_VIRTUAL_P(decl) && DECL_SIZE(decl))
        walk_tree_without_duplicates(&DECL_INITIAL(decl), visit, &survey);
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
