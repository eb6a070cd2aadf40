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
        variable = declare_runtime_variable(
            MEMPROF_ABI_NAME(thread), build_array_type_nelts(ptr_type_node, MEMPROF_THREAD_WORDS));
        set_decl_tls_model(variable,
                           is_thread_state_local() ? TLS_MODEL_LOCAL_EXEC : TLS_MODEL_INITIAL_EXEC);
    }
    return build_fold_addr_expr(variable);
}

#define STATE MEMPROF_ABI_NAME(thread)

/* Each is assembly, or null where GCC's own code serves. */
struct thread_code {
    const char *constraint;
    const char *find_offset; /* into %0 */
    const char *add_pointer; /* %0 = the thread pointer + %1 */
    const char *store_top;   /* stores %2 there, with %0 to work in. Optional */
    std::vector<const char *> offset_clobbers, pointer_clobbers;
};

thread_code code_for_target()
{
#if defined GCC_AARCH64_H
    /* In an executable, the linker makes a constant of the load. */
    if (POINTER_SIZE == 64)
        return {"r",
                "adrp\t%0, :gottprel:" STATE "\n\tldr\t%0, [%0, :gottprel_lo12:" STATE "]",
                "mrs\t%0, tpidr_el0\n\tadd\t%0, %0, %1",
                "mrs\t%0, tpidr_el0\n\tstr\t%2, [%0, %1]",
                {},
                {}};
#elif defined GCC_RISCV_H
    return {"r", "la.tls.ie\t%0, " STATE, "add\t%0, %1, tp", nullptr, {}, {}};
#elif defined GCC_RS6000_PROTOS_H
    if (POINTER_SIZE == 64)
        return {nullptr, nullptr, nullptr, nullptr, {}, {"r13"}};
    thread_code code = {"b",
                        "lis\t%0, " STATE "@tprel@ha\n\taddi\t%0, %0, " STATE "@tprel@l",
                        "add\t%0, %1, 2",
                        "stwx\t%2, %1, 2",
                        {},
                        {}};
    /* The linker rewrites the load and the marked addition as a pair. */
    if (!is_thread_state_local()) {
        code.find_offset = "bcl\t20, 31, 1f\n1:\tmflr\t%0\n\t"
                           "addis\t%0, %0, _GLOBAL_OFFSET_TABLE_ - 1b@ha\n\t"
                           "addi\t%0, %0, _GLOBAL_OFFSET_TABLE_ - 1b@l\n\t"
                           "lwz\t%0, " STATE "@got@tprel(%0)\n\t"
                           "add\t%0, %0, " STATE "@tls\n\tsubf\t%0, 2, %0";
        code.offset_clobbers = {"lr"};
    }
    return code;
#elif defined GCC_ARM_H
#define LITERAL(load, word) "ldr\t%0, 1f\n\t" load "b\t2f\n\t.p2align 2\n1:\t.word\t" word "\n2:"
#define FROM_GOT(load, bias) LITERAL("3: " load "\n\t", STATE "(gottpoff) + (. - 3b - " bias ")")
    const char *find_offset = is_thread_state_local() ? LITERAL("", STATE "(tpoff)")
                              : TARGET_THUMB ? FROM_GOT("add\t%0, pc\n\tldr\t%0, [%0]", "4")
                                             : FROM_GOT("ldr\t%0, [pc, %0]", "8");
#define FROM_REGISTER "mrc\tp15, 0, %0, c13, c0, 3\n\t"
#define FROM_KERNEL "bl\t__aeabi_read_tp\n\t"
    if (TARGET_HARD_TP)
        return {"r", find_offset, FROM_REGISTER "add\t%0, %1", FROM_REGISTER "str\t%2, [%0, %1]",
                {},  {}};
    return {"l",
            find_offset,
            FROM_KERNEL ".syntax unified\n\tadds\t%0, r0, %1",
            TARGET_THUMB1 ? nullptr : FROM_KERNEL "str\t%2, [r0, %1]",
            {},
            {"r0", "ip", "lr", "cc"}};
#elif defined GCC_MIPS_PROTOS_H
    if (mips_abi != ABI_32 || TARGET_COMPRESSION)
        return {};
    thread_code code = {
        "d",
        "lui\t%0, %%tprel_hi(" STATE ")\n\taddiu\t%0, %0, %%tprel_lo(" STATE ")",
        ".set push\n\t.set mips32r2\n\trdhwr\t$3, $29\n\t.set pop\n\taddu\t%0, $3, %1",
        nullptr,
        {},
        {"$3"}};
    /* A branch that is never taken leaves the address of the next instruction but one. */
    if (!is_thread_state_local()) {
        code.find_offset = ".set push\n\t.set noreorder\n\tbltzal\t$0, 1f\n\tnop\n"
                           "1:\tlui\t%0, %%hi(_gp_disp)\n\taddiu\t%0, %0, %%lo(_gp_disp)\n\t"
                           ".set pop\n\taddu\t%0, %0, $31\n\tlw\t%0, %%gottprel(" STATE ")(%0)";
        code.offset_clobbers = {"$31"};
    }
    return code;
#elif defined MASK_NO_RED_ZONE
    if (!TARGET_64BIT && ASSEMBLER_DIALECT == ASM_ATT)
        return {"r",
                is_thread_state_local() ? "movl\t$" STATE "@ntpoff, %0"
                                        : "call\t1f\n1:\tpopl\t%0\n\t"
                                          "addl\t$_GLOBAL_OFFSET_TABLE_ + (. - 1b), %0\n\t"
                                          "movl\t" STATE "@gotntpoff(%0), %0",
                "movl\t%%gs:0, %0\n\taddl\t%1, %0",
                nullptr,
                {"cc"},
                {"cc"}};
#endif
    return {};
}

/* An output that shares no register with an input. */
asm_operand fresh_output(const thread_code &target)
{
    return {ggc_strdup((std::string("=&") + target.constraint).c_str()),
            make_ssa_name(ptr_type_node)};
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

tree find_thread_offset(probe_code &code)
{
    thread_code target = code_for_target();
    if (!target.find_offset)
        return NULL_TREE;
    asm_operand offset = fresh_output(target);
    code.assembly(target.find_offset, {offset}, {}, target.offset_clobbers);
    return offset.value;
}

tree find_thread_state(probe_code &code, tree offset)
{
    thread_code target = code_for_target();
    if (offset) {
        asm_operand address = fresh_output(target);
        code.assembly(target.add_pointer, {address}, {{target.constraint, offset}},
                      target.pointer_clobbers);
        return address.value;
    }
    /* To name the thread's register as changed is enough. */
    if (!target.pointer_clobbers.empty())
        code.assembly("", {}, {}, target.pointer_clobbers);
    return code.compute(NOP_EXPR, ptr_type_node, thread_variable_address());
}

void store_thread_top(probe_code &code, tree offset, tree link)
{
    thread_code target = code_for_target();
    if (target.store_top)
        code.assembly(target.store_top, {fresh_output(target)},
                      {{target.constraint, offset}, {"r", link}}, target.pointer_clobbers);
    else
        code.store(find_thread_state(code, offset), word_bytes(MEMPROF_THREAD_TOP), link);
}
