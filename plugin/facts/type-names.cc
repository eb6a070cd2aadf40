/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Names for types that are the same in every unit, in C and C++, and after LTO has simplified
   them. Two types may share a name; one type must never have two. */
#include "facts/facts.h"

namespace facts
{
namespace
{

std::string bits(tree type)
{
    return std::to_string(TYPE_PRECISION(type));
}

/* An enumeration is its integer, and signs and qualifiers do not count. */
std::string value_type(tree type)
{
    if (VOID_TYPE_P(type))
        return "void";
    if (INTEGRAL_TYPE_P(type))
        return "int" + std::to_string(int_size_in_bytes(type) * BITS_PER_UNIT);
    if (SCALAR_FLOAT_TYPE_P(type))
        return "float" + bits(type);
    /* C++ passes some classes by reference, and LTO then sees either type. */
    if (POINTER_TYPE_P(type))
        return (RECORD_OR_UNION_TYPE_P(TREE_TYPE(type)) ? tag(TREE_TYPE(type)) : "void") + "*";
    return RECORD_OR_UNION_TYPE_P(type) ? tag(type) + "*" : "other";
}

} // namespace

tree function_behind(tree type)
{
    return type && POINTER_TYPE_P(type) && FUNC_OR_METHOD_TYPE_P(TREE_TYPE(type)) ? TREE_TYPE(type)
                                                                                  : NULL_TREE;
}

bool is_word(tree type)
{
    return INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) >= POINTER_SIZE;
}

bool says_nothing(tree type)
{
    type = strip_array_types(type);
    return !FUNC_OR_METHOD_TYPE_P(type) && (!COMPLETE_TYPE_P(type) || INTEGRAL_TYPE_P(type));
}

bool is_untyped(tree type)
{
    return is_word(type) || (POINTER_TYPE_P(type) && says_nothing(TREE_TYPE(type)));
}

std::string tag(tree type)
{
    tree name = TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(type));
    /* C++ numbers the types that have no name, and gives them the name of a typedef. */
    return name && ISIDST(*IDENTIFIER_POINTER(name)) ? IDENTIFIER_POINTER(name) : "struct";
}

/* A pointer to a member fits the members of other classes, so the class is left out. */
std::string signature(tree function_type)
{
    if (!prototype_p(function_type))
        return MEMPROF_TYPE_UNKNOWN;
    std::string parameters;
    for (tree list = TYPE_ARG_TYPES(function_type); list && !VOID_TYPE_P(TREE_VALUE(list));
         list = TREE_CHAIN(list)) {
        bool is_this = parameters.empty() && TREE_CODE(function_type) == METHOD_TYPE;
        parameters += (parameters.empty() ? "" : ",");
        parameters += is_this ? "this" : value_type(TREE_VALUE(list));
    }
    return value_type(TREE_TYPE(function_type)) + "(" + parameters + ")";
}

std::string signature_of_definition(tree decl)
{
    if (prototype_p(TREE_TYPE(decl)))
        return signature(TREE_TYPE(decl));
    std::string parameters;
    for (tree parameter = DECL_ARGUMENTS(decl); parameter; parameter = DECL_CHAIN(parameter))
        parameters += (parameters.empty() ? "" : ",") + value_type(DECL_ARG_TYPE(parameter));
    return value_type(TREE_TYPE(TREE_TYPE(decl))) + "(" + parameters + ")";
}

std::string virtual_call(tree class_type, unsigned HOST_WIDE_INT slot)
{
    return MEMPROF_TYPE_VIRTUAL + tag(class_type) + " " + std::to_string(slot);
}

std::string called_type(const gcall *call)
{
    if (gimple_call_internal_p(call) || gimple_call_fndecl(call))
        return "";
    tree target = gimple_call_fn(call);
    if (virtual_method_call_p(target))
        return virtual_call(obj_type_ref_class(target), tree_to_uhwi(OBJ_TYPE_REF_TOKEN(target)));
    return signature(gimple_call_fntype(call));
}

} // namespace facts
