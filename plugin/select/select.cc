/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decides which functions get probes. This happens once every function is lowered and before any
   is inlined or cloned; clones inherit the verdict with their attributes. */
#include "firmware.h"

namespace
{

const char verdict_attribute[] = "memprof verdict";
enum {
    VERDICT_PROBED = 1,
    VERDICT_BARE_METAL = 2,
    VERDICT_STATIC = 4,
    VERDICT_CORES = 8,
    VERDICT_MODE_SHIFT = 4
};

struct decision {
    bool probed;
    std::string reason;
};

/* In the order of the source. */
std::vector<cgraph_node *> defined_functions()
{
    std::vector<cgraph_node *> nodes;
    for (cgraph_node *node = symtab->first_defined_function(); node;
         node = symtab->next_defined_function(node))
        nodes.push_back(node);
    std::reverse(nodes.begin(), nodes.end());
    return nodes;
}

/* Resolvers run during relocation, before thread-local storage exists. */
void find_resolver_code(hash_set<cgraph_node *> &found)
{
    std::vector<cgraph_node *> pending;
    for (cgraph_node *node : defined_functions())
        if (node->alias && node->analyzed && lookup_attribute("ifunc", DECL_ATTRIBUTES(node->decl)))
            pending.push_back(node->get_alias_target());
    while (!pending.empty()) {
        cgraph_node *node = pending.back()->ultimate_alias_target();
        pending.pop_back();
        if (found.add(node))
            continue;
        for (cgraph_edge *edge = node->callees; edge; edge = edge->next_callee)
            pending.push_back(edge->callee);
    }
}

unsigned long statement_count(function *fun)
{
    unsigned long count = 0;
    for (const gimple *statement : statements_of(fun))
        count += !gimple_clobber_p(statement) && gimple_code(statement) != GIMPLE_LABEL &&
                 gimple_code(statement) != GIMPLE_PREDICT;
    return count;
}

/* Lambdas, local classes and nested functions go with the function around them. */
source_choice inherited_choice(tree decl, source_choice (*own_choice)(tree))
{
    for (; decl; decl = decl_function_context(decl))
        if (source_choice choice = own_choice(decl))
            return choice;
    return CHOICE_NONE;
}

const selection_rule *rule_for(tree subject, const char *section, const char *file)
{
    if (!user_options.selection)
        return nullptr;
    name_list names = {};
    name_list_add(&names, symbol_of(subject));
    for (tree decl = subject; decl; decl = decl_function_context(decl))
        name_list_add(&names, source_name(decl));
    const selection_rule *rule = find_selection_rule(&names, section, file);
    name_list_free(&names);
    return rule;
}

/* These probes also find RISC-V's traps, and any hart may be one of several. */
bool wants_cores_probes()
{
#ifdef RISCV_PROLOGUE_TEMP_REGNUM
    return user_options.cores != 1;
#else
    return user_options.cores > 1;
#endif
}

decision decide(cgraph_node *node, bool in_resolver)
{
    tree decl = node->decl;
    if (lookup_attribute("naked", DECL_ATTRIBUTES(decl)))
        return {false, "it is naked"};
    if (in_resolver)
        return {false, "it runs in an ifunc resolver"};
    if (lookup_attribute("no_instrument_function", DECL_ATTRIBUTES(decl)))
        return {false, "attribute no_instrument_function"};
    if (source_choice choice = inherited_choice(decl, attribute_choice))
        return {choice == CHOICE_INCLUDE, choice == CHOICE_INCLUDE ? "attribute memprof_include"
                                                                   : "attribute memprof_exclude"};
    if (source_choice choice = pragma_choice(decl))
        return {choice == CHOICE_INCLUDE,
                choice == CHOICE_INCLUDE ? "#pragma memprof include" : "#pragma memprof exclude"};

    const selection_rule *rule = rule_for(decl, node->get_section(), DECL_SOURCE_FILE(decl));
    if (rule && (!rule->includes || rule->subject == RULE_EXACT_NAME))
        return {rule->includes, rule->origin};
    if (user_options.bare_metal && may_run_without_flash(node->get_section()) &&
        !(is_overlay(node->get_section()) && !wants_cores_probes()) &&
        !(rule && rule->subject == RULE_SECTION))
        return {false, "its section may be in RAM, or an overlay"};
    if (!rule && user_options.only_included)
        return {false, "no include rule matches it"};
    if (user_options.min_size) {
        unsigned long size = statement_count(DECL_STRUCT_FUNCTION(decl));
        if (size < user_options.min_size)
            return {false, "its size, " + std::to_string(size) + ", is below min-size"};
    }
    return {true, rule ? rule->origin : "the default"};
}

/* Of a function in another unit, only the declaration and the name are known. */
bool is_excluded_elsewhere(const cgraph_node *node)
{
    tree decl = node->decl;
    if (node->definition || !node->callers || DECL_IN_SYSTEM_HEADER(decl) ||
        fndecl_built_in_p(decl) || DECL_ARTIFICIAL(decl))
        return false;
    if (source_choice choice = attribute_choice(decl))
        return choice == CHOICE_EXCLUDE;
    const selection_rule *rule = rule_for(decl, nullptr, nullptr);
    return rule && !rule->includes;
}

void record_verdict(tree decl, bool probed)
{
    int bits = (probed ? VERDICT_PROBED : 0) | (user_options.bare_metal ? VERDICT_BARE_METAL : 0) |
               (TREE_PUBLIC(decl) ? 0 : VERDICT_STATIC) |
               (wants_cores_probes() ? VERDICT_CORES : 0) | user_options.mode << VERDICT_MODE_SHIFT;
    tree value =
        build_tree_list(get_identifier(source_name(decl)), build_int_cst(integer_type_node, bits));
    add_attribute(decl, verdict_attribute, value);
    /* An inlined constructor names the abstract one that it was made from. */
    if (!attribute_value(DECL_ORIGIN(decl), verdict_attribute))
        add_attribute(DECL_ORIGIN(decl), verdict_attribute, value);
}

void explain(tree decl, const decision &made)
{
    char *name = readable_name(source_name(decl));
    inform(DECL_SOURCE_LOCATION(decl), "memprof: %qs is %s: %s", name,
           made.probed ? "probed" : "not probed", made.reason.c_str());
    free(name);
}

bool makes_calls(const cgraph_node *node)
{
    for (const cgraph_edge *edge = node->callees; edge; edge = edge->next_callee)
        if (edge->inline_failed ? !is_inexpensive_builtin(edge->callee->decl)
                                : makes_calls(edge->callee))
            return true;
    return node->indirect_calls;
}

bool (*target_can_inline)(tree, tree);

/* An excluded function holds no probe, so what is inlined into it would vanish from paths. But
   code that runs without flash may rely on inlining. */
bool can_inline(tree caller, tree callee)
{
    if (!verdict_on(caller).probed && verdict_on(callee).probed && !DECL_EXTERNAL(callee) &&
        !(verdict_on(caller).bare_metal && may_run_without_flash(DECL_SECTION_NAME(caller))) &&
        !lookup_attribute("always_inline", DECL_ATTRIBUTES(callee))) {
        const cgraph_node *node = cgraph_node::get(callee);
        if (node && makes_calls(node))
            return false;
    }
    return target_can_inline(caller, callee);
}

} // namespace

void select_functions(void *, void *)
{
    if (in_lto_p || seen_error())
        return;
    hash_set<cgraph_node *> resolver_code;
    find_resolver_code(resolver_code);
    for (cgraph_node *node : defined_functions()) {
        if (!node->has_gimple_body_p())
            continue;
        decision made = decide(node, resolver_code.contains(node));
        record_verdict(node->decl, made.probed);
        if (user_options.bare_metal)
            note_unmaskable_code(node);
        if (user_options.explain)
            explain(node->decl, made);
    }
    cgraph_node *node = nullptr;
    FOR_EACH_FUNCTION(node)
    if (is_excluded_elsewhere(node))
        record_verdict(node->decl, false);
}

void keep_functions_apart()
{
    /* Identical code that is merged would be reported under one of its names. */
    flag_ipa_icf_functions = 0;
    if (!user_options.bare_metal)
        flag_tree_tail_merge = 0;
    target_can_inline = targetm.target_option.can_inline_p;
    targetm.target_option.can_inline_p = can_inline;
}

verdict verdict_on(tree decl)
{
    tree value = attribute_value(decl, verdict_attribute);
    if (!value)
        return {};
    HOST_WIDE_INT bits = tree_to_shwi(TREE_VALUE(value));
    return {true, (bits & VERDICT_PROBED) != 0, (bits & VERDICT_BARE_METAL) != 0,
            (bits & VERDICT_STATIC) != 0, static_cast<probe_mode>(bits >> VERDICT_MODE_SHIFT)};
}

bool has_cores_probes(tree decl)
{
    tree value = attribute_value(decl, verdict_attribute);
    return value && (tree_to_shwi(TREE_VALUE(value)) & VERDICT_CORES) != 0;
}

const char *symbol_of(tree decl)
{
    return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(decl)));
}

const char *source_name(tree decl)
{
    if (tree value = attribute_value(decl, verdict_attribute))
        return IDENTIFIER_POINTER(TREE_PURPOSE(value));
    const char *symbol = symbol_of(decl);
    /* A nested C function's symbol ends in a number. */
    bool is_nested = !has_prefix(symbol, "_Z") && decl_function_context(decl);
    return is_nested && !TREE_PUBLIC(decl) ? IDENTIFIER_POINTER(DECL_NAME(decl)) : symbol;
}
