/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A system call in inline assembly goes past every interceptor. Where the statement is that one
   instruction, the runtime is asked first, and makes the call itself if it needs to see it. */
#include "passes.h"

#include "builder.h"

namespace
{

enum { CALL_WORDS = 7 };

struct call_convention {
    const char *instruction, *result;
    const char *registers[CALL_WORDS]; /* the number's, then the arguments' */
};

const call_convention call_conventions[] = {
    {"syscall", "rax", {"rax", "rdi", "rsi", "rdx", "r10", "r8", "r9"}},
    {"svc0", "x0", {"x8", "x0", "x1", "x2", "x3", "x4", "x5"}},
    {"svc0", "r0", {"r7", "r0", "r1", "r2", "r3", "r4", "r5"}},
    {"swi0", "r0", {"r7", "r0", "r1", "r2", "r3", "r4", "r5"}},
    {"ecall", "a0", {"a7", "a0", "a1", "a2", "a3", "a4", "a5"}}};

/* "svc #0x0\n" gives "svc0". */
std::string plain_instruction(const char *text)
{
    std::string plain;
    for (; *text; text++)
        if (text[0] == '0' && text[1] == 'x')
            text++;
        else if (!strchr(" \t\n;#", *text))
            plain += *text;
    return plain;
}

bool is_register_variable(tree value)
{
    return VAR_P(value) && DECL_HARD_REGISTER(value);
}

/* Negative unless the operand has to be in one register. */
int register_of(const gasm *statement, tree operand)
{
    tree value = TREE_VALUE(operand);
    if (is_register_variable(value))
        return decode_reg_name(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(value)) + 1);
    std::string constraint = TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(operand)));
    constraint.erase(0, constraint.find_first_not_of("=&"));
    if (constraint == "0")
        return register_of(statement, gimple_asm_output_op(statement, 0));
    /* Only x86 has these names. */
    const char *name = constraint == "a"   ? "rax"
                       : constraint == "D" ? "rdi"
                       : constraint == "S" ? "rsi"
                       : constraint == "d" ? "rdx"
                                           : nullptr;
    return name ? decode_reg_name(name) : -1;
}

bool fits_register(tree value)
{
    tree type = TREE_TYPE(value);
    return (INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type)) && TYPE_PRECISION(type) <= POINTER_SIZE;
}

/* Fills WORDS, which are null at first, with the operands that are the number and the arguments. */
bool follows(const gasm *statement, const call_convention &convention, std::vector<tree> &words)
{
    if (plain_instruction(gimple_asm_string(statement)) != convention.instruction ||
        decode_reg_name(convention.result) < 0 || gimple_asm_nlabels(statement) > 0 ||
        gimple_asm_noutputs(statement) > 1)
        return false;
    if (gimple_asm_noutputs(statement) == 1) {
        tree output = gimple_asm_output_op(statement, 0);
        if (register_of(statement, output) != decode_reg_name(convention.result) ||
            !fits_register(TREE_VALUE(output)))
            return false;
    }
    for (unsigned i = 0; i < gimple_asm_ninputs(statement); i++) {
        tree input = gimple_asm_input_op(statement, i);
        size_t word = 0;
        while (word < CALL_WORDS &&
               register_of(statement, input) != decode_reg_name(convention.registers[word]))
            word++;
        if (word == CALL_WORDS || !fits_register(TREE_VALUE(input)))
            return false;
        words[word] = TREE_VALUE(input);
    }
    return words[0];
}

/* A call may change the register of a variable. */
void restore_registers(probe_code &code, const std::vector<tree> &operands,
                       const std::vector<tree> &values)
{
    for (size_t i = 0; i < CALL_WORDS; i++)
        if (operands[i] && is_register_variable(operands[i]))
            code.add(gimple_build_assign(operands[i], values[i]));
}

tree system_call_function(bool makes_it)
{
    std::vector<tree> words(makes_it ? CALL_WORDS : 3, long_integer_type_node);
    return declare_runtime_function(
        makes_it ? MEMPROF_ABI_NAME(system_call) : MEMPROF_ABI_NAME(sees_system_call),
        build_function_type_array(long_integer_type_node, static_cast<int>(words.size()),
                                  words.data()));
}

void divert(gasm *statement, const std::vector<tree> &operands)
{
    branching_code code(edge_before(statement), gimple_location(statement));
    std::vector<tree> values(CALL_WORDS), words(CALL_WORDS, build_zero_cst(long_integer_type_node));
    for (size_t i = 0; i < CALL_WORDS; i++) {
        if (!operands[i])
            continue;
        values[i] = make_ssa_name(TYPE_MAIN_VARIANT(TREE_TYPE(operands[i])));
        code.add(gimple_build_assign(values[i], unshare_expr(operands[i])));
    }
    for (size_t i = 0; i < CALL_WORDS; i++)
        if (operands[i])
            words[i] = code.convert(long_integer_type_node, values[i]);
    code.leave_if(NE_EXPR, code.call(system_call_function(false), {words[0], words[1], words[2]}),
                  build_zero_cst(long_integer_type_node));

    tree output =
        gimple_asm_noutputs(statement) ? TREE_VALUE(gimple_asm_output_op(statement, 0)) : NULL_TREE;
    bool is_merged = output && TREE_CODE(output) == SSA_NAME;
    unlink_stmt_vdef(statement);
    gasm *usual = as_a<gasm *>(gimple_copy(statement));
    gimple_set_vuse(usual, NULL_TREE);
    gimple_set_vdef(usual, NULL_TREE);
    tree usual_result = is_merged ? make_ssa_name(TREE_TYPE(output), usual) : NULL_TREE;
    if (is_merged)
        TREE_VALUE(gimple_asm_output_op(usual, 0)) = usual_result;
    restore_registers(code, operands, values);
    code.add(usual);

    code.begin_rare();
    tree result = code.call(system_call_function(true), words);
    if (output)
        result = code.convert(TYPE_MAIN_VARIANT(TREE_TYPE(output)), result);
    restore_registers(code, operands, values);
    if (output && !is_merged)
        code.add(gimple_build_assign(unshare_expr(output), result));
    code.end_rare();

    gimple_stmt_iterator place = gsi_for_stmt(statement);
    if (is_merged)
        gsi_insert_before(&place, gimple_build_assign(output, code.merge(usual_result, result)),
                          GSI_SAME_STMT);
    code.finish();
    gsi_remove(&place, true);
}

} // namespace

void divert_system_calls(const std::vector<gasm *> &statements)
{
    for (gasm *statement : statements) {
        for (const call_convention &convention : call_conventions) {
            std::vector<tree> operands(CALL_WORDS);
            if (follows(statement, convention, operands)) {
                divert(statement, operands);
                break;
            }
        }
    }
}
