/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the thread's state for the portable probes. GCC takes the thread pointer for a constant,
   and would keep it across a call in which a fiber moves to another thread. */
#include "passes.h"

#include "probe-writer.h"

namespace
{

bool must_define;

tree thread_variable_address()
{
    static tree variable;
    if (!variable) {
        variable = keep_tree(
            build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier(MEMPROF_ABI_NAME(thread)),
                       build_array_type_nelts(ptr_type_node, MEMPROF_THREAD_WORDS)));
        TREE_PUBLIC(variable) = DECL_EXTERNAL(variable) = TREE_ADDRESSABLE(variable) = 1;
        DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = 1;
        SET_DECL_ASSEMBLER_NAME(variable, DECL_NAME(variable));
        set_decl_tls_model(variable,
                           is_thread_state_local() ? TLS_MODEL_LOCAL_EXEC : TLS_MODEL_INITIAL_EXEC);
    }
    return build_fold_addr_expr(variable);
}

#define STATE MEMPROF_ABI_NAME(thread)

/* Assembly that leaves the state's address in %0, and assembly that stores %1 in its top. Either
   may be null. */
struct thread_code {
    const char *constraint, *find, *store_top;
    std::vector<const char *> clobbers;
};

thread_code code_for_target()
{
    bool is_local = is_thread_state_local();
#if defined GCC_AARCH64_H
#define UPPER_PART "mrs\t%0, tpidr_el0\n\tadd\t%0, %0, :tprel_hi12:" STATE ", lsl 12\n\t"
    if (POINTER_SIZE == 64 && is_local)
        return {"=&r",
                UPPER_PART "add\t%0, %0, :tprel_lo12_nc:" STATE,
                UPPER_PART "str\t%1, [%0, :tprel_lo12_nc:" STATE "]",
                {}};
#define BOTH_PARTS                                                                                 \
    "adrp\t%0, :gottprel:" STATE "\n\tldr\t%0, [%0, :gottprel_lo12:" STATE "]\n\t"                 \
    "mrs\tx16, tpidr_el0\n\t"
    if (POINTER_SIZE == 64)
        return {"=&r", BOTH_PARTS "add\t%0, %0, x16", BOTH_PARTS "str\t%1, [%0, x16]", {"x16"}};
#elif defined GCC_RISCV_H
#define UPPER_PART "lui\t%0, %%tprel_hi(" STATE ")\n\tadd\t%0, %0, tp, %%tprel_add(" STATE ")\n\t"
    if (is_local)
        return {"=&r",
                UPPER_PART "addi\t%0, %0, %%tprel_lo(" STATE ")",
                POINTER_SIZE == 64 ? UPPER_PART "sd\t%1, %%tprel_lo(" STATE ")(%0)" : nullptr,
                {}};
    return {"=&r", "la.tls.ie\t%0, " STATE "\n\tadd\t%0, %0, tp", nullptr, {}};
#elif defined GCC_RS6000_PROTOS_H
#define UPPER_PART "addis\t%0, 2, " STATE "@tprel@ha\n\t"
    if (POINTER_SIZE == 32 && is_local)
        return {"=&b",
                UPPER_PART "addi\t%0, %0, " STATE "@tprel@l",
                UPPER_PART "stw\t%1, " STATE "@tprel@l(%0)",
                {}};
    if (POINTER_SIZE == 32)
        return {"=&b",
                "bcl\t20, 31, 1f\n1:\tmflr\t%0\n\t"
                "addis\t%0, %0, _GLOBAL_OFFSET_TABLE_ - 1b@ha\n\t"
                "addi\t%0, %0, _GLOBAL_OFFSET_TABLE_ - 1b@l\n\t"
                "lwz\t%0, " STATE "@got@tprel(%0)\n\tadd\t%0, %0, " STATE "@tls",
                nullptr,
                {"lr"}};
    return {nullptr, nullptr, nullptr, {"r13"}};
#elif defined GCC_ARM_H
#define OFFSET(load, word) "ldr\t%0, 1f\n\t" load "b\t2f\n\t.p2align 2\n1:\t.word\t" word "\n2:\t"
#define LOCAL OFFSET("", STATE "(tpoff)")
#define FROM_GOT(bias)                                                                             \
    OFFSET("3: add\t%0, pc\n\tldr\t%0, [%0]\n\t", STATE "(gottpoff) + (. - 3b - " bias ")")
#define WITH_OFFSET(rest)                                                                          \
    (is_local ? LOCAL rest : TARGET_THUMB ? FROM_GOT("4") rest : FROM_GOT("8") rest)
#define FROM_REGISTER "mrc\tp15, 0, ip, c13, c0, 3\n\t"
#define FROM_KERNEL "bl\t__aeabi_read_tp\n\t"
    if (TARGET_HARD_TP)
        return {"=&l",
                WITH_OFFSET(FROM_REGISTER "add\t%0, ip"),
                WITH_OFFSET(FROM_REGISTER "str\t%1, [%0, ip]"),
                {"ip"}};
    return {"=&l",
            WITH_OFFSET(FROM_KERNEL "add\t%0, r0"),
            TARGET_THUMB1 ? nullptr : WITH_OFFSET(FROM_KERNEL "str\t%1, [%0, r0]"),
            {"r0", "ip", "lr", "cc"}};
#endif
    (void)is_local;
    return {};
}

} // namespace

bool is_thread_state_local()
{
    /* Where -fPIE is the default, such objects end up in shared libraries too. */
    bool is_local = in_lto_p ? !flag_shlib : !flag_pic;
    must_define |= is_local;
    return is_local;
}

/* The runtime and the libraries bind to the executable's. */
void define_thread_state()
{
    if (must_define)
        fprintf(asm_out_file,
                "\t.pushsection\t.tdata.%1$s,\"awTG\",%%progbits,%1$s,comdat\n"
                "\t.weak\t%1$s\n\t.balign\t%2$d\n"
                "%1$s:\n\t.dc.a\t%3$d, %4$d, %4$d, %5$d\n\t.size\t%1$s, . - %1$s\n\t.popsection\n",
                MEMPROF_ABI_NAME(thread), static_cast<int>(word_bytes(2)), MEMPROF_LINK_EXTERNAL,
                MEMPROF_NOT_YET, MEMPROF_THREAD_SIGNATURE);
}

tree find_thread_state(probe_code &code)
{
    thread_code target = code_for_target();
    if (target.find) {
        tree address = make_ssa_name(ptr_type_node);
        code.assembly(target.find, {{target.constraint, address}}, {}, target.clobbers);
        return address;
    }
    /* To name the thread's register as changed is enough. */
    if (!target.clobbers.empty())
        code.assembly("", {}, {}, target.clobbers);
    return code.compute(NOP_EXPR, ptr_type_node, thread_variable_address());
}

void store_thread_top(probe_code &code, tree link)
{
    thread_code target = code_for_target();
    if (target.store_top)
        code.assembly(target.store_top, {{target.constraint, make_ssa_name(ptr_type_node)}},
                      {{"r", link}}, target.clobbers);
    else
        code.store(find_thread_state(code), word_bytes(MEMPROF_THREAD_TOP), link);
}
