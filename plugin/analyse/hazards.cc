/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds firmware that the usual probes would harm, or that would harm them. Most of it is served
   by parts of the runtime that only such firmware links, and that then serve all its units. */
#include "firmware.h"

namespace
{

bool unit_drops_privilege;

std::string lower_case(std::string text)
{
    for (char &letter : text)
        letter = static_cast<char>(TOLOWER(letter));
    return text;
}

bool has_any(const std::string &text, std::initializer_list<const char *> words)
{
    return std::any_of(words.begin(), words.end(),
                       [&](const char *word) { return text.find(word) != std::string::npos; });
}

/* Kernels also write CONTROL to choose a stack or to drop the FPU's state: after they clear bits,
   or with an even number. */
bool may_drop_privilege(const char *assembly)
{
    std::string previous, line;
    for (char letter : lower_case(assembly) + "\n") {
        if (letter != '\n' && letter != ';') {
            if (!ISSPACE(letter))
                line += letter;
            continue;
        }
        size_t number = previous.find('#');
        bool is_even =
            (has_prefix(previous.c_str(), "mov") || has_prefix(previous.c_str(), "orr")) &&
            number != std::string::npos && ISDIGIT(previous[number + 1]) &&
            strtoul(&previous[number + 1], nullptr, 0) % 2 == 0;
        if (has_any(line, {"msrcontrol"}) && !is_even && !has_prefix(previous.c_str(), "bic"))
            return true;
        if (!line.empty())
            previous = line;
        line.clear();
    }
    return false;
}

/* The address of the MPU's registers, or of the one that turns it on. */
tree find_mpu_address(tree *part, int *, void *)
{
    bool is_address = TREE_CODE(*part) == INTEGER_CST && POINTER_TYPE_P(TREE_TYPE(*part));
    return is_address && (static_cast<uint32_t>(TREE_INT_CST_LOW(*part)) | 4) == 0xe000ed94
               ? *part
               : NULL_TREE;
}

enum exclusive_role { PLAIN, LOADS, STORES, CLEARS, CALLS };

exclusive_role role_of(rtx_insn *instruction)
{
    if (CALL_P(instruction))
        return CALLS;
    if (!NONJUMP_INSN_P(instruction))
        return PLAIN;
    rtx body = PATTERN(instruction), operands = extract_asm_operands(body);
    if (GET_CODE(body) == PARALLEL)
        body = XVECEXP(body, 0, 0);
    std::string text = lower_case(operands                      ? ASM_OPERANDS_TEMPLATE(operands)
                                  : GET_CODE(body) == ASM_INPUT ? XSTR(body, 0)
                                                                : "");
    bool loads = has_any(text, {"ldrex", "ldaex"}), stores = has_any(text, {"strex", "stlex"});
    if (loads != stores)
        return loads ? LOADS : STORES;
    return loads || has_any(text, {"clrex"}) ? CLEARS
           : has_any(text, {"__memprof"})    ? CALLS
                                             : PLAIN;
}

/* Assembly files are out of sight, so only its name tells what such a function does. */
bool calls_exclusive_load(rtx_insn *instruction)
{
    rtx call = CALL_P(instruction) ? get_call_rtx_from(instruction) : NULL_RTX;
    rtx target = call ? XEXP(XEXP(call, 0), 0) : NULL_RTX;
    return target && SYMBOL_REF_P(target) &&
           has_any(lower_case(XSTR(target, 0)), {"ldrex", "ldaex", "load_excl", "load_linked"});
}

/* Whether assembly outside any function returns between an exclusive load and the next store. */
bool returns_with_open_exclusive()
{
    for (asm_node *node = symtab->first_asm_symbol(); node;
         node = static_cast<asm_node *>(node->next)) {
        std::string text = lower_case(TREE_STRING_POINTER(node->asm_str));
        for (size_t at = 0; (at = text.find("ldrex", at)) != std::string::npos; at++)
            if (has_any(text.substr(at, text.find("strex", at) - at), {"bx", "pop"}))
                return true;
    }
    return false;
}

/* Whether a call, or the function's entry, can come before STORE and after its load. */
bool follows_call(rtx_insn *store)
{
    std::set<basic_block> seen;
    std::vector<std::pair<basic_block, rtx_insn *>> work = {
        {BLOCK_FOR_INSN(store), PREV_INSN(store)}};
    while (!work.empty()) {
        basic_block block = work.back().first;
        rtx_insn *each = work.back().second;
        work.pop_back();
        exclusive_role role = PLAIN;
        for (; role == PLAIN && each != PREV_INSN(BB_HEAD(block)); each = PREV_INSN(each))
            role = role_of(each);
        if (role == CALLS)
            return true;
        for (unsigned i = 0; role == PLAIN && i < EDGE_COUNT(block->preds); i++) {
            basic_block from = EDGE_PRED(block, i)->src;
            if (from == ENTRY_BLOCK_PTR_FOR_FN(cfun))
                return true;
            if (seen.insert(from).second)
                work.emplace_back(from, BB_END(from));
        }
    }
    return false;
}

} // namespace

void ask_link_for(const char *symbol)
{
    std::string request = std::string(".globl ") + symbol;
    symtab->finalize_toplevel_asm(build_string(static_cast<int>(request.size()), request.c_str()));
}

/* Only the linker knows where a section goes, and each SDK has names of its own for RAM.
   FreeRTOS's ports for an MPU keep the whole kernel in a section of flash. */
bool may_run_without_flash(const char *section)
{
    return section && strcmp(section, "privileged_functions") != 0 &&
           (!has_prefix(section, ".text") ||
            has_any(lower_case(section),
                    {"ram", "tcm", "ccm", "fast", "critical", "ovl", "ovly", "overlay", "reloc"}));
}

bool is_early_constructor(tree decl)
{
    if (DECL_STATIC_CONSTRUCTOR(decl))
        return decl_init_priority_lookup(decl) <= MAX_RESERVED_INIT_PRIORITY;
    ipa_ref *reference = nullptr;
    for (unsigned i = 0; cgraph_node::get(decl)->iterate_referring(i, reference); i++) {
        const char *section = reference->referring->get_section();
        if (section && has_prefix(section, ".preinit_array"))
            return true;
    }
    return false;
}

bool is_overlay(const char *section)
{
    return section && has_any(lower_case(section), {"ovl", "overlay"});
}

/* Such a function is written in assembly, takes a buffer, and says how it has returned. */
bool may_return_twice(const gimple *statement)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    if (!callee || !DECL_NAME(callee) || DECL_ARTIFICIAL(callee) || returns_twice(statement) ||
        is_tail_call(statement))
        return false;
    if (find_task_rule(symbol_of(callee), RETURNS_TWICE))
        return true;
    tree result = gimple_call_lhs(statement);
    if (!result || !INTEGRAL_TYPE_P(TREE_TYPE(result)) || gimple_call_num_args(statement) != 1 ||
        !POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(statement, 0))))
        return false;
    return lookup_attribute("naked", DECL_ATTRIBUTES(callee)) ||
           (!is_compiled_here(callee) &&
            has_any(lower_case(symbol_of(callee)),
                    {"jmp", "jump", "save", "context", "checkpoint", "nlr_push"}));
}

bool may_change_privilege(function *fun)
{
    for (gimple *statement : statements_of(fun))
        if (const gasm *assembly = dyn_cast<gasm *>(statement))
            if (may_drop_privilege(gimple_asm_string(assembly)))
                return !find_task_rule(symbol_of(fun->decl), STAYS_PRIVILEGED);
    return false;
}

bool may_regain_privilege(const gimple *statement)
{
    const gasm *assembly = dyn_cast<const gasm *>(statement);
    return unit_drops_privilege && assembly &&
           has_any(lower_case(gimple_asm_string(assembly)), {"svc"});
}

/* The function that drops it may be in another unit, but that seldom returns further than main. */
bool may_end_unprivileged(function *fun)
{
    tree name = DECL_NAME(fun->decl);
    return unit_drops_privilege || (name && MAIN_NAME_P(name)) || may_change_privilege(fun);
}

void note_unmaskable_code(cgraph_node *node)
{
    if (!has_cores_probes(node->decl) && strcmp(symbol_of(node->decl), "memprof_port_core") == 0 &&
        !user_options.cores)
        error_at(DECL_SOURCE_LOCATION(node->decl),
                 "memprof: firmware for several cores needs %<-fplugin-arg-memprof-cores=N%> for "
                 "every file");
    static bool has_asked;
    if (user_options.cores > 1 && !has_asked)
        ask_link_for("memprof_with_several_cores");
    if (!has_asked && is_cortex_m() && !has_cores_probes(node->decl) &&
        returns_with_open_exclusive())
        ask_link_for("memprof_without_exclusives");
    has_asked = true;
    if (!is_cortex_m() || has_cores_probes(node->decl))
        return;
    function *fun = DECL_STRUCT_FUNCTION(node->decl);
    std::string name = lower_case(source_name(node->decl));
    bool needs_guard = verdict_on(node->decl).probed && !node->callers &&
                       (has_prefix(name.c_str(), "nmi") || has_any(name, {"_nmi"})) &&
                       EDGE_COUNT(EXIT_BLOCK_PTR_FOR_FN(fun)->preds) > 0;
    bool has_mpu = false;
    for (gimple *statement : statements_of(fun)) {
        walk_stmt_info info = {};
        has_mpu |= walk_gimple_op(statement, find_mpu_address, &info) != NULL_TREE;
    }
    unit_drops_privilege |= may_change_privilege(fun);
    if (needs_guard || may_change_privilege(fun))
        ask_link_for("memprof_with_guard");
    if (has_mpu && !find_task_rule(symbol_of(node->decl), LEAVES_RAM_OPEN))
        ask_link_for("memprof_with_mpu");
}

/* The Thumb-2 probes count with a pair of exclusives, which ends any that the program has open. */
void note_open_exclusives()
{
    if (!can_call_trampolines())
        return;
    bool loads = false, stores = false, spans_call = false;
    for (rtx_insn *each = get_insns(); each; each = NEXT_INSN(each)) {
        exclusive_role role = role_of(each);
        loads |= role == LOADS;
        stores |= role == STORES;
        spans_call |= (role == STORES && follows_call(each)) || calls_exclusive_load(each);
    }
    if (spans_call || (loads && !stores))
        fputs("\t.globl\tmemprof_without_exclusives\n", asm_out_file);
}
