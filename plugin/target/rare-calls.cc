/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls the probes' slow paths through trampolines that keep the argument registers and the return
   address. A plain call, however rare, makes every entry save those. */
#include "passes.h"

#include "probe-writer.h"

namespace
{

struct trampoline_convention {
    std::vector<const char *> arguments; /* the first also has the result */
    std::string call;                    /* through the GOT: lazy binding would change them */
    unsigned first_kept, last_kept, return_address;
};

/* Its arguments are empty if the target has no trampolines. */
trampoline_convention convention_for(const std::string &trampoline ATTRIBUTE_UNUSED)
{
#if defined GCC_AARCH64_H
    /* No trampoline keeps the upper parts of scalable registers. */
    if (POINTER_SIZE == 64 && !TARGET_SVE && aarch64_cmodel != AARCH64_CMODEL_LARGE)
        return {{"x9", "x10", "x11"},
                "adrp\tx16, :got:" + trampoline + "\n\tldr\tx16, [x16, :got_lo12:" + trampoline +
                    "]\n\tmov\tx17, x30\n\tblr\tx16\n\tmov\tx30, x17",
                R0_REGNUM,
                R8_REGNUM,
                R30_REGNUM};
#elif defined GCC_RISCV_H
    if (POINTER_SIZE == 64)
        return {{"t2", "t3", "t4"},
                ".option push\n\t.option pic\n\tla\tt1, " + trampoline +
                    "\n\t.option pop\n\tjalr\tt0, t1",
                GP_ARG_FIRST,
                GP_ARG_LAST,
                RETURN_ADDR_REGNUM};
#endif
    return {};
}

std::string move(const std::string &to, const std::string &from)
{
#ifdef GCC_RISCV_H
    return "mv\t" + to + ", " + from;
#else
    return "mov\t" + to + ", " + from;
#endif
}

std::vector<const char *> registers_changed(const trampoline_convention &convention)
{
    std::vector<const char *> names = {"cc"};
    for (unsigned number = 0; number < FIRST_PSEUDO_REGISTER; number++)
        if (is_call_clobbered(number) && !fixed_regs[number] && *reg_names[number] &&
            number != convention.return_address &&
            (number < convention.first_kept || number > convention.last_kept))
            names.push_back(reg_names[number]);
    return names;
}

} // namespace

tree call_rarely(probe_code &code, runtime_entry entry, const std::vector<tree> &arguments)
{
    tree callee = runtime_function(entry);
    std::string name = symbol_of(callee);
    trampoline_convention convention = convention_for(name.insert(name.rfind('_'), "_saving"));
    if (convention.arguments.empty())
        return code.call(callee, arguments);

    tree result = make_ssa_name(ptr_type_node);
    std::string text;
    std::vector<asm_operand> inputs;
    for (tree argument : arguments) {
        inputs.push_back({"r", argument});
        text += move(convention.arguments[inputs.size() - 1], "%" + std::to_string(inputs.size())) +
                "\n\t";
    }
    code.assembly(text + convention.call + "\n\t" + move("%0", convention.arguments[0]),
                  {{"=r", result}}, inputs, registers_changed(convention));
    return result;
}
