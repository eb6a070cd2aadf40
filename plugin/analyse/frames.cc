/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Foresees, before registers are allocated, whether a function's frame matters to a stack peak. */
#include "passes.h"

#include "builder.h"

namespace
{

unsigned HOST_WIDE_INT bytes_of_locals_in_memory(function *fun)
{
    unsigned HOST_WIDE_INT bytes = 0;
    unsigned index = 0;
    tree local = NULL_TREE;
    FOR_EACH_LOCAL_DECL(fun, index, local)
    {
        if (!VAR_P(local) || is_global_var(local) || is_gimple_reg(local))
            continue;
        tree size = DECL_SIZE_UNIT(local);
        bytes += size && tree_fits_uhwi_p(size) ? tree_to_uhwi(size) : INT_MAX;
    }
    return bytes;
}

/* Takes a value to be alive from its first mention to its last, in block order. */
HOST_WIDE_INT most_words_alive(function *fun)
{
    std::vector<gimple *> statements = statements_of(fun);
    struct life {
        size_t first, end;
    };
    std::vector<life> lives(num_ssa_names);
    for (size_t i = 0; i < statements.size(); i++) {
        ssa_op_iter operands;
        tree name = NULL_TREE;
        FOR_EACH_SSA_TREE_OPERAND(name, statements[i], operands, SSA_OP_USE | SSA_OP_DEF)
        {
            life &own = lives[SSA_NAME_VERSION(name)];
            own = {own.end || SSA_NAME_IS_DEFAULT_DEF(name) ? own.first : i, i + 1};
        }
    }
    std::vector<HOST_WIDE_INT> changes(statements.size() + 1);
    for (unsigned version = 0; version < lives.size(); version++) {
        if (!lives[version].end)
            continue;
        HOST_WIDE_INT words = CEIL(int_size_in_bytes(TREE_TYPE(ssa_name(version))), word_bytes(1));
        changes[lives[version].first] += words;
        changes[lives[version].end] -= words;
    }
    HOST_WIDE_INT alive = 0, most = 0;
    for (HOST_WIDE_INT change : changes)
        most = std::max(most, alive += change);
    return most;
}

unsigned count_values(function *fun)
{
    unsigned values = 0, index = 0;
    tree name = NULL_TREE;
    FOR_EACH_SSA_NAME(index, name, fun)
    values += !virtual_operand_p(name) && !has_zero_uses(name);
    return values;
}

} // namespace

/* Any other frame is a few saved registers. */
bool may_have_large_frame(function *fun, bool is_leaf)
{
    const unsigned few_bytes = 16, few_words = 14, few_values = 250;
    return !optimize || fun->stdarg || bytes_of_locals_in_memory(fun) > few_bytes ||
           (is_leaf && count_values(fun) > few_values) || most_words_alive(fun) > few_words;
}
