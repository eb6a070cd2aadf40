/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recognises wrappers of allocators. One asks for a size that its caller chose, and returns the
   block, perhaps past a header of its own. It returns void *; or else bytes, which it has not
   touched, for a function that fills a string is more than a wrapper. */
#include "analyse/wrappers.h"

namespace
{

bool is_local(tree node)
{
    return TREE_CODE(node) == PARM_DECL || TREE_CODE(node) == RESULT_DECL ||
           (VAR_P(node) && !is_global_var(node));
}

bool is_size_parameter(tree node)
{
    return TREE_CODE(node) == PARM_DECL && INTEGRAL_TYPE_P(TREE_TYPE(node));
}

tree bare(tree value)
{
    while (CONVERT_EXPR_P(value) || TREE_CODE(value) == NON_LVALUE_EXPR ||
           TREE_CODE(value) == VIEW_CONVERT_EXPR || TREE_CODE(value) == SAVE_EXPR ||
           TREE_CODE(value) == CLEANUP_POINT_EXPR)
        value = TREE_OPERAND(value, 0);
    return value;
}

/* Calls VISIT with each node of the tree, types apart. */
template <typename visitor> void for_each_node(tree root, visitor visit)
{
    walk_tree_fn step = [](tree *node, int *descend, void *data) -> tree {
        if (TYPE_P(*node))
            *descend = 0;
        else
            (*static_cast<visitor *>(data))(*node);
        return NULL_TREE;
    };
    walk_tree_without_duplicates(&root, step, &visit);
}

/* With or without the compiler's prefix. */
bool calls(tree call, const char *name)
{
    tree callee = get_callee_fndecl(call);
    const char *called = callee && DECL_NAME(callee) ? IDENTIFIER_POINTER(DECL_NAME(callee)) : "";
    return called == std::string(name) || called == std::string("__builtin_") + name;
}

class wrapper_finder
{
  public:
    explicit wrapper_finder(tree decl) : function(decl)
    {
        for_each_node(DECL_SAVED_TREE(decl), [this](tree node) { note(node); });
    }

    std::vector<tree> forwarded_calls(bool may_touch)
    {
        follow(DECL_RESULT(function), false);
        for (const auto &assignment : assignments)
            if (!carriers.contains(assignment.first))
                uses.push_back(assignment.second);
        bool is_touched = false;
        for (size_t i = 0; !may_touch && !found.empty() && !is_touched && i < uses.size(); i++)
            for_each_node(uses[i], [&](tree node) { is_touched |= carriers.contains(node); });
        return is_touched ? std::vector<tree>() : found;
    }

  private:
    void note(tree node)
    {
        tree_code code = TREE_CODE(node);
        if (code == MODIFY_EXPR || code == INIT_EXPR || code == TARGET_EXPR) {
            assignments.emplace(bare(TREE_OPERAND(node, 0)), TREE_OPERAND(node, 1));
        } else if (code == DECL_EXPR && VAR_P(DECL_EXPR_DECL(node))) {
            assignments.emplace(DECL_EXPR_DECL(node), DECL_INITIAL(DECL_EXPR_DECL(node)));
        } else if (code == INDIRECT_REF || code == MEM_REF) {
            uses.push_back(TREE_OPERAND(node, 0));
        } else if (code == CALL_EXPR) {
            note_call(node);
        }
    }

    void note_call(tree call)
    {
        tree first = call_expr_nargs(call) > 0 ? bare(CALL_EXPR_ARG(call, 0)) : NULL_TREE;
        if (first && TREE_CODE(first) == ADDR_EXPR && calls(call, "posix_memalign"))
            assignments.emplace(bare(TREE_OPERAND(first, 0)), call);
        else if (!calls(call, "__builtin_expect") && !calls(call, "realloc"))
            for (int i = 0; i < call_expr_nargs(call); i++)
                uses.push_back(CALL_EXPR_ARG(call, i));
    }

    /* Traces a returned value back to the calls that gave it. */
    void follow(tree value, bool is_offset)
    {
        if (!value)
            return;
        value = bare(value);
        tree_code code = TREE_CODE(value);
        if (code == CALL_EXPR && EXPR_HAS_LOCATION(value) && has_callers_size(value, is_offset))
            found.push_back(value);
        if (code == POINTER_PLUS_EXPR)
            follow(TREE_OPERAND(value, 0), true);
        if (code == COND_EXPR)
            follow(TREE_OPERAND(value, 2), is_offset);
        if (code == COND_EXPR || code == COMPOUND_EXPR || code == MODIFY_EXPR ||
            code == TARGET_EXPR)
            follow(TREE_OPERAND(value, 1), is_offset);
        if (!is_local(value) || carriers.add(value))
            return;
        auto range = assignments.equal_range(value);
        for (auto assignment = range.first; assignment != range.second; ++assignment)
            follow(assignment->second, is_offset);
    }

    /* A pool also returns an address within a new block, so then the size must plainly be the
       caller's. */
    bool has_callers_size(tree call, bool is_offset) const
    {
        if (call_expr_nargs(call) > 0 && (calls(call, "strdup") || calls(call, "strndup")))
            return TREE_CODE(bare(CALL_EXPR_ARG(call, 0))) == PARM_DECL;
        bool is_given = false, varies = false, is_named = false;
        for (tree parameter = DECL_ARGUMENTS(function); parameter;
             parameter = DECL_CHAIN(parameter))
            is_given |= is_size_parameter(parameter);
        for (int i = 0; i < call_expr_nargs(call); i++) {
            tree argument = CALL_EXPR_ARG(call, i);
            if (!INTEGRAL_TYPE_P(TREE_TYPE(argument)))
                continue;
            varies |= !TREE_CONSTANT(argument);
            for_each_node(argument, [&](tree node) { is_named |= is_size_parameter(node); });
        }
        return is_offset ? is_named : is_given && varies;
    }

    const tree function;
    std::multimap<tree, tree> assignments;
    std::vector<tree> uses, found;
    hash_set<tree> carriers; /* the variables that the returned block goes through */
};

} // namespace

std::vector<tree> find_forwarded_calls(tree decl)
{
    tree result = TREE_TYPE(TREE_TYPE(decl));
    if (TREE_CODE(result) != POINTER_TYPE)
        return {};
    bool is_untyped = VOID_TYPE_P(TREE_TYPE(result));
    if (!is_untyped &&
        !(INTEGRAL_TYPE_P(TREE_TYPE(result)) && int_size_in_bytes(TREE_TYPE(result)) == 1))
        return {};
    return wrapper_finder(decl).forwarded_calls(is_untyped);
}
