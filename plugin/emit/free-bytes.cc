/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes a firmware's allocator report its own count of free bytes, as the free-bytes rules ask. */
#include "firmware.h"

#include "builder.h"

namespace
{

tree find_variable(tree decl, const gbind *body, const char *name)
{
    for (tree first : {gimple_bind_vars(body), DECL_ARGUMENTS(decl)})
        for (tree each = first; each; each = DECL_CHAIN(each))
            if ((VAR_P(each) || TREE_CODE(each) == PARM_DECL) && DECL_NAME(each) &&
                id_equal(DECL_NAME(each), name))
                return each;
    varpool_node *node = nullptr;
    FOR_EACH_VARIABLE(node)
    if (DECL_NAME(node->decl) && id_equal(DECL_NAME(node->decl), name) &&
        !decl_function_context(node->decl))
        return node->decl;
    return NULL_TREE;
}

class probe
{
  public:
    probe(tree decl, const gbind *body, const free_bytes_rule &rule)
        : decl(decl), body(body), rule(rule)
    {
    }

    /* Null if the allocator, as it is configured, keeps no such count. Another task may allocate
       between the reading and the report, so the report is repeated until it is true. */
    gimple_seq build()
    {
        tree arena = rule.arena.given ? word(rule.arena) : build_zero_cst(pointer_sized_int_node);
        if (!arena || !bytes(rule.free, rule.used))
            return nullptr;
        tree again = create_artificial_label(UNKNOWN_LOCATION);
        tree done = create_artificial_label(UNKNOWN_LOCATION);
        arena = hold(arena);
        if (rule.arena.given && POINTER_TYPE_P(TREE_TYPE(value(rule.arena))))
            add(gimple_build_cond(NE_EXPR, arena, build_zero_cst(pointer_sized_int_node), again,
                                  done));
        add(gimple_build_label(again));
        tree now = hold(bytes(rule.free, rule.used)), least = bytes(rule.least, rule.peak);
        add(gimple_build_call(report_function(), 4, heap_name_for_runtime(rule.heap), arena, now,
                              least ? hold(least) : now));
        add(gimple_build_cond(NE_EXPR, hold(bytes(rule.free, rule.used)), now, again, done));
        add(gimple_build_label(done));
        return sequence;
    }

  private:
    /* It is no leaf, so that the counts are read again after it. */
    static tree report_function()
    {
        tree word = pointer_sized_int_node;
        tree function =
            declare_runtime_function(MEMPROF_ABI_NAME(free_bytes),
                                     build_function_type_list(void_type_node, const_ptr_type_node,
                                                              word, word, word, NULL_TREE));
        DECL_ATTRIBUTES(function) = remove_attribute("leaf", DECL_ATTRIBUTES(function));
        return function;
    }

    tree value(const allocator_operand &wanted) const
    {
        if (wanted.variable)
            return value_of_operand_at(wanted, find_variable(decl, body, wanted.variable));
        if (!wanted.argument)
            return wanted.given ? build_int_cstu(pointer_sized_int_node, wanted.constant)
                                : NULL_TREE;
        return value_of_operand(wanted, parameters_of(decl));
    }

    tree word(const allocator_operand &wanted) const
    {
        tree found = value(wanted);
        return found && (INTEGRAL_TYPE_P(TREE_TYPE(found)) || POINTER_TYPE_P(TREE_TYPE(found)))
                   ? fold_convert(pointer_sized_int_node, found)
                   : NULL_TREE;
    }

    tree bytes(const allocator_operand &left, const allocator_operand &taken) const
    {
        tree units = word(left), type = pointer_sized_int_node;
        if (!units && word(rule.total) && word(taken))
            units = fold_build2(MINUS_EXPR, type, word(rule.total), word(taken));
        if (!units || !rule.unit.given)
            return units;
        return word(rule.unit) ? fold_build2(MULT_EXPR, type, units, word(rule.unit)) : NULL_TREE;
    }

    void add(gimple *statement)
    {
        add_statement(&sequence, statement, DECL_SOURCE_LOCATION(decl));
    }

    tree hold(tree expression)
    {
        return hold_value(&sequence, pointer_sized_int_node, expression,
                          DECL_SOURCE_LOCATION(decl));
    }

    tree decl;
    const gbind *body;
    const free_bytes_rule &rule;
    gimple_seq sequence = nullptr;
};

} // namespace

void add_free_bytes_probe(tree decl, gbind *body)
{
    if (!user_options.bare_metal || lookup_attribute("naked", DECL_ATTRIBUTES(decl)))
        return;
    const free_bytes_rule *rule = find_free_bytes_rule(symbol_of(decl));
    if (gimple_seq report = rule ? probe(decl, body, *rule).build() : nullptr)
        gimple_bind_set_body(body, gimple_seq_alloc_with_stmt(gimple_build_try(
                                       gimple_bind_body(body), report, GIMPLE_TRY_FINALLY)));
}
