/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the type that each call allocates: the one that its void * result is converted to. GIMPLE
   has no pointer casts, so this reads the front end's trees and leaves a table on the function,
   by source position. Conflicting or doubtful evidence means no type. */
#include "analyse/wrappers.h"

/* Only the C++ front end has it. */
extern const char *type_as_string(tree, int) __attribute__((weak));

namespace
{

const char types_attribute[] = "memprof types";
const char forwards_attribute[] = "memprof forwards"; /* a list of positions */

HOST_WIDE_INT position_key(location_t location)
{
    const int column_bits = 24;
    expanded_location place = expand_location(location);
    return static_cast<HOST_WIDE_INT>(place.line) << column_bits | place.column;
}

bool is_void_pointer(tree type)
{
    return type && TREE_CODE(type) == POINTER_TYPE && VOID_TYPE_P(TREE_TYPE(type));
}

/* Empty if it has no name. */
std::string type_name(tree type)
{
    tree plain = TYPE_MAIN_VARIANT(type);
    if (type_as_string)
        return type_as_string(plain, 0);
    tree name = TYPE_NAME(plain) ? TYPE_NAME(plain) : TYPE_NAME(type);
    if (name && TREE_CODE(name) == IDENTIFIER_NODE) {
        const char *keyword = TREE_CODE(type) == RECORD_TYPE  ? "struct "
                              : TREE_CODE(type) == UNION_TYPE ? "union "
                                                              : "enum ";
        return std::string(keyword) + IDENTIFIER_POINTER(name);
    }
    if (name && DECL_NAME(name))
        return IDENTIFIER_POINTER(DECL_NAME(name));
    std::string inner = POINTER_TYPE_P(type) ? type_name(TREE_TYPE(type)) : "";
    return inner.empty() ? inner : inner + (inner.back() == '*' ? "*" : " *");
}

bool may_take_size(tree call)
{
    for (int i = 0; i < call_expr_nargs(call); i++)
        if (INTEGRAL_TYPE_P(TREE_TYPE(CALL_EXPR_ARG(call, i))))
            return true;
    return false;
}

bool is_multiple(tree size, HOST_WIDE_INT unit)
{
    size = tree_strip_any_location_wrapper(tree_strip_nop_conversions(size));
    if (TREE_CODE(size) == MULT_EXPR)
        return is_multiple(TREE_OPERAND(size, 0), unit) || is_multiple(TREE_OPERAND(size, 1), unit);
    return tree_fits_shwi_p(size) && !integer_zerop(size) && tree_to_shwi(size) % unit == 0;
}

/* A flexible array member, or the older array of one. */
bool ends_in_array(tree type)
{
    tree last = NULL_TREE;
    if (TREE_CODE(type) == RECORD_TYPE)
        for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL)
                last = field;
    return last && TREE_CODE(TREE_TYPE(last)) == ARRAY_TYPE &&
           int_size_in_bytes(TREE_TYPE(last)) <= int_size_in_bytes(TREE_TYPE(TREE_TYPE(last)));
}

class type_finder
{
  public:
    explicit type_finder(tree decl) : is_wrapper(is_void_pointer(TREE_TYPE(TREE_TYPE(decl))))
    {
        walk_tree_without_duplicates(&DECL_SAVED_TREE(decl), visit, this);
    }

    /* A type's name, or integer_zero_node for a block that is returned as void *. */
    std::map<HOST_WIDE_INT, tree> conclusions()
    {
        for (const use &each : uses)
            follow(each.value, each.type, false);
        std::map<HOST_WIDE_INT, tree> found;
        for (tree call : calls) {
            tree conclusion = conclude(call);
            /* One macro can hold several calls. */
            auto entry = found.emplace(position_key(EXPR_LOCATION(call)), conclusion).first;
            if (entry->second != conclusion)
                entry->second = NULL_TREE;
        }
        return found;
    }

  private:
    struct use {
        tree value;
        tree type; /* void_type_node if it is returned */
    };

    static tree visit(tree *node, int *descend, void *finder)
    {
        if (TYPE_P(*node))
            *descend = 0;
        else
            static_cast<type_finder *>(finder)->note(*node);
        return NULL_TREE;
    }

    void note(tree node)
    {
        tree_code code = TREE_CODE(node);
        if (code == CALL_EXPR && is_void_pointer(TREE_TYPE(node)) && EXPR_HAS_LOCATION(node) &&
            may_take_size(node))
            calls.push_back(node);
        else if (code == MODIFY_EXPR || code == INIT_EXPR || code == TARGET_EXPR)
            note_assignment(TREE_OPERAND(node, 0), TREE_OPERAND(node, 1));
        else if (code == DECL_EXPR && VAR_P(DECL_EXPR_DECL(node)))
            note_assignment(DECL_EXPR_DECL(node), DECL_INITIAL(DECL_EXPR_DECL(node)));
        else if (CONVERT_EXPR_P(node) && TREE_TYPE(node) && POINTER_TYPE_P(TREE_TYPE(node)) &&
                 !is_void_pointer(TREE_TYPE(node)) &&
                 is_void_pointer(TREE_TYPE(TREE_OPERAND(node, 0))))
            uses.push_back({TREE_OPERAND(node, 0), strip_array_types(TREE_TYPE(TREE_TYPE(node)))});
    }

    void note_assignment(tree target, tree value)
    {
        target = tree_strip_any_location_wrapper(target);
        if (!value || !is_void_pointer(TREE_TYPE(target)))
            return;
        if (TREE_CODE(target) == RESULT_DECL)
            uses.push_back({value, void_type_node});
        else if (TREE_CODE(target) == PARM_DECL || (VAR_P(target) && !is_global_var(target)))
            assignments[target].push_back(value);
    }

    /* Traces VALUE back to the calls that gave it. */
    void follow(tree value, tree type, bool through_variable)
    {
        if (!value || !is_void_pointer(TREE_TYPE(value)))
            return;
        switch (TREE_CODE(value)) {
        case CALL_EXPR:
            types[value].push_back(type);
            break;
        case COND_EXPR:
            follow(TREE_OPERAND(value, 2), type, through_variable);
            gcc_fallthrough();
        case COMPOUND_EXPR:
        case MODIFY_EXPR:
        case TARGET_EXPR:
            follow(TREE_OPERAND(value, 1), type, through_variable);
            break;
        case NOP_EXPR:
        case CONVERT_EXPR:
        case VIEW_CONVERT_EXPR:
        case NON_LVALUE_EXPR:
        case SAVE_EXPR:
        case CLEANUP_POINT_EXPR:
            follow(TREE_OPERAND(value, 0), type, through_variable);
            break;
        case POINTER_PLUS_EXPR: /* new[] steps over its count */
            if (is_temporary(TREE_OPERAND(value, 0)))
                follow(TREE_OPERAND(value, 0), type, through_variable);
            break;
        default:
            if (!through_variable)
                follow_variable(value, type);
        }
    }

    static bool is_temporary(tree value)
    {
        return VAR_P(value) && DECL_ARTIFICIAL(value);
    }

    void follow_variable(tree variable, tree type)
    {
        auto assigned = assignments.find(variable);
        /* A cast to char * is how C does arithmetic on a block of any type. */
        if (assigned == assignments.end() ||
            (int_size_in_bytes(type) == 1 && !is_temporary(variable)) ||
            !followed.emplace(std::make_pair(variable, type), true).second)
            return;
        for (tree value : assigned->second)
            follow(value, type, true);
    }

    /* Whether the size that CALL asks for agrees with TYPE. */
    bool is_credible(tree call, tree type) const
    {
        HOST_WIDE_INT unit = int_size_in_bytes(type);
        if (unit <= 0)
            return false;
        tree callee = get_callee_fndecl(call);
        if (callee && DECL_IS_OPERATOR_NEW_P(callee))
            return true;
        if (callee && DECL_IN_SYSTEM_HEADER(callee) && !DECL_IS_MALLOC(callee) &&
            !DECL_INITIAL(callee) && !strstr(IDENTIFIER_POINTER(DECL_NAME(callee)), "alloc"))
            return false; /* dlopen, say, allocates other things than it returns */
        bool fits = false;
        bool is_constant = true;
        for (int i = 0; i < call_expr_nargs(call); i++) {
            tree argument = CALL_EXPR_ARG(call, i);
            if (INTEGRAL_TYPE_P(TREE_TYPE(argument))) {
                fits |= is_multiple(argument, unit);
                is_constant &= TREE_CONSTANT(argument) != 0;
            }
        }
        /* A function that returns void * may be casting to reach a header of its own. */
        if (is_wrapper)
            return fits && unit > 1;
        return fits || !is_constant || ends_in_array(type);
    }

    tree conclude(tree call)
    {
        tree chosen = NULL_TREE;
        bool is_returned = false;
        std::vector<tree> &seen = types[call];
        for (tree type : seen) {
            if (type == void_type_node)
                is_returned = true;
            else if (type == sizetype) /* the count that new[] stores */
                continue;
            else if (chosen && TYPE_MAIN_VARIANT(chosen) != TYPE_MAIN_VARIANT(type))
                return NULL_TREE;
            else
                chosen = type;
        }
        std::string name = chosen && is_credible(call, chosen) ? type_name(chosen) : "";
        if (!name.empty())
            return get_identifier(name.c_str());
        return is_returned ? integer_zero_node : NULL_TREE;
    }

    const bool is_wrapper;
    std::vector<tree> calls;
    std::vector<use> uses;
    std::map<tree, std::vector<tree>> assignments;
    std::map<tree, std::vector<tree>> types;
    std::map<std::pair<tree, tree>, bool> followed;
};

} // namespace

void note_allocated_types(void *function_decl, void *)
{
    tree decl = static_cast<tree>(function_decl);
    if (seen_error() || !DECL_SAVED_TREE(decl))
        return;
    tree forwarded = NULL_TREE;
    for (tree call : find_forwarded_calls(decl))
        forwarded =
            tree_cons(NULL_TREE,
                      build_int_cst(long_long_integer_type_node, position_key(EXPR_LOCATION(call))),
                      forwarded);
    if (forwarded)
        add_attribute(decl, forwards_attribute, forwarded);
    /* LTO cannot stream a TREE_VEC. */
    vec<constructor_elt, va_gc> *entries = nullptr;
    for (const auto &found : type_finder(decl).conclusions())
        if (found.second)
            CONSTRUCTOR_APPEND_ELT(entries, build_int_cst(long_long_integer_type_node, found.first),
                                   found.second);
    if (!entries)
        return;
    tree table = make_node(CONSTRUCTOR);
    TREE_TYPE(table) = void_type_node;
    CONSTRUCTOR_ELTS(table) = entries;
    add_attribute(decl, types_attribute, build_tree_list(NULL_TREE, table));
}

block_use use_of_block(tree decl, location_t call)
{
    block_use use = {};
    for (tree each = attribute_value(decl, forwards_attribute); each; each = TREE_CHAIN(each))
        use.is_forwarded |= tree_to_shwi(TREE_VALUE(each)) == position_key(call);
    tree value = attribute_value(decl, types_attribute);
    if (!value)
        return use;
    const vec<constructor_elt, va_gc> &entries = *CONSTRUCTOR_ELTS(TREE_VALUE(value));
    HOST_WIDE_INT key = position_key(call);
    const constructor_elt *entry = std::lower_bound(
        entries.begin(), entries.end(), key, [](const constructor_elt &each, HOST_WIDE_INT wanted) {
            return tree_to_shwi(each.index) < wanted;
        });
    if (entry == entries.end() || tree_to_shwi(entry->index) != key)
        return use;
    if (TREE_CODE(entry->value) == IDENTIFIER_NODE)
        use.type = IDENTIFIER_POINTER(entry->value);
    else
        use.is_passed = true;
    return use;
}
