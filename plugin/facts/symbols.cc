/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whose address is taken, and which types a unit shares with other code. This runs before any
   optimisation across functions, while classes still have their bases. */
#include "facts/facts.h"

namespace facts
{
namespace
{

/* Names TYPE, and says what can be reached through it. Empty if it leads to no function. */
std::string shared_type(tree type)
{
    static std::map<unsigned, std::string> names;
    while (POINTER_TYPE_P(type) || TREE_CODE(type) == ARRAY_TYPE)
        type = TREE_TYPE(type);
    bool is_function = FUNC_OR_METHOD_TYPE_P(type);
    if (!is_function && !RECORD_OR_UNION_TYPE_P(type))
        return "";
    type = TYPE_MAIN_VARIANT(type);
    auto known = names.find(TYPE_UID(type));
    if (known != names.end())
        return known->second;
    std::string name = names[TYPE_UID(type)] = is_function ? signature(type) : tag(type);
    auto holds = [&name](tree part) {
        std::string inner = shared_type(part);
        if (!inner.empty() && inner != name)
            state({"holds", name, inner});
    };
    if (is_function) {
        holds(TREE_TYPE(type));
        for (tree list = TYPE_ARG_TYPES(type); list; list = TREE_CHAIN(list))
            holds(TREE_VALUE(list));
        return name;
    }
    for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field))
            holds(TREE_TYPE(field));
    return name;
}

void share(const char *keyword, tree decl, tree type)
{
    std::string name = shared_type(type);
    if (!name.empty())
        state({keyword, decl && TREE_PUBLIC(decl) ? symbol_of(decl) : "", name});
}

void note_interface(symtab_node *node)
{
    tree decl = node->decl, type = TREE_TYPE(decl);
    if (VAR_P(decl)) {
        share("shares", decl, type);
        return;
    }
    share("shares", decl, TREE_TYPE(type));
    for (tree list = TYPE_ARG_TYPES(type); list; list = TREE_CHAIN(list)) {
        bool goes_one_way = function_behind(TREE_VALUE(list)) && DECL_EXTERNAL(decl);
        share(goes_one_way ? "passes" : "shares", decl, TREE_VALUE(list));
    }
}

/* Only the linker sees whether all units agree on a type. A mangled name includes it. */
void note_declaration(symtab_node *node)
{
    tree decl = node->decl, type = TREE_TYPE(decl);
    bool is_function = TREE_CODE(decl) == FUNCTION_DECL;
    if (!is_function && node->definition && (node->get_section() || DECL_PRESERVE_P(decl)))
        state({"gathers", DECL_NAME(decl) ? IDENTIFIER_POINTER(DECL_NAME(decl)) : "",
               layout_of(type)});
    if (is_function && node->ifunc_resolver && node->analyzed && node->alias) {
        tree result = function_behind(TREE_TYPE(TREE_TYPE(node->get_alias_target()->decl)));
        state({"chooses", symbol_of(decl), result ? signature(result) : MEMPROF_TYPE_DATA});
        return;
    }
    bool has_aliases = node->alias || node->has_aliases_p();
    if (!DECL_NAME(decl) || (!has_aliases && !TREE_PUBLIC(decl) && !is_function) ||
        (is_function && DECL_ARTIFICIAL(decl) && !DECL_EXTERNAL(decl)))
        return;
    std::string name = declared_name(decl);
    if (is_function && (name.find("_Z") == 0 || TREE_CODE(type) == METHOD_TYPE))
        return;
    std::vector<tree> values = {TREE_TYPE(type)};
    bool is_old_style = is_function && !prototype_p(type);
    for (tree parameter = is_old_style ? DECL_ARGUMENTS(decl) : NULL_TREE; parameter;
         parameter = DECL_CHAIN(parameter))
        values.push_back(TREE_TYPE(parameter));
    std::string layout = is_old_style ? layout_of_values(values) : layout_of(type);
    if (!is_old_style || node->definition)
        state({"declares", name, layout});
    if (is_old_style && node->address_taken)
        state({"unchecked", name});
    if (node->alias && node->analyzed)
        state({"declares", declared_name(node->ultimate_alias_target()->decl), layout});
}

/* The classes in a hierarchy, and the entries of VTABLE at which their objects point. */
void survey_bases(tree binfo, tree vtable, std::vector<tree> &classes,
                  std::set<unsigned HOST_WIDE_INT> &address_points)
{
    classes.push_back(BINFO_TYPE(binfo));
    tree table = NULL_TREE;
    unsigned HOST_WIDE_INT offset = 0;
    if (BINFO_VTABLE(binfo) &&
        vtable_pointer_value_to_vtable(BINFO_VTABLE(binfo), &table, &offset) && table == vtable)
        address_points.insert(offset / POINTER_SIZE_UNITS);
    tree base = NULL_TREE;
    for (unsigned i = 0; BINFO_BASE_ITERATE(binfo, i, base); i++)
        survey_bases(base, vtable, classes, address_points);
}

void note_vtable(tree vtable)
{
    tree entries = DECL_INITIAL(vtable), owner = DECL_CONTEXT(vtable);
    if (!entries || TREE_CODE(entries) != CONSTRUCTOR)
        return;
    std::vector<tree> classes;
    std::set<unsigned HOST_WIDE_INT> address_points;
    if (owner && RECORD_OR_UNION_TYPE_P(owner) && TYPE_BINFO(owner))
        survey_bases(TYPE_BINFO(owner), vtable, classes, address_points);
    for (unsigned i = 0; i < CONSTRUCTOR_NELTS(entries); i++) {
        tree entry = CONSTRUCTOR_ELT(entries, i)->value;
        STRIP_NOPS(entry);
        if (TREE_CODE(entry) != ADDR_EXPR || TREE_CODE(TREE_OPERAND(entry, 0)) != FUNCTION_DECL)
            continue;
        const char *symbol = symbol_of(TREE_OPERAND(entry, 0));
        /* Calling these is a fault of the program's, and ends it. */
        if (strcmp(symbol, "__cxa_pure_virtual") == 0 ||
            strcmp(symbol, "__cxa_deleted_virtual") == 0)
            continue;
        state({"taken", symbol, signature(TREE_TYPE(TREE_OPERAND(entry, 0))), ""});
        auto after = address_points.upper_bound(i);
        if (after == address_points.begin()) /* a table for constructors */
            state({"taken", symbol, MEMPROF_TYPE_VIRTUAL, ""});
        else
            for (tree type : classes)
                state({"taken", symbol, virtual_call(type, i - *std::prev(after)), ""});
    }
}

/* Asking for the symbol of a function's own static variable would number it out of turn. */
const char *holder_name(symtab_node *node)
{
    return VAR_P(node->decl) && DECL_NAME(node->decl) && !decl_function_context(node->decl)
               ? symbol_of(node->decl)
               : "";
}

void note_references(symtab_node *node)
{
    ipa_ref *reference = nullptr;
    bool holds_functions = false;
    for (unsigned i = 0; node->iterate_reference(i, reference); i++) {
        tree target = reference->referred->decl;
        if (reference->use != IPA_REF_ADDR || TREE_CODE(target) != FUNCTION_DECL)
            continue;
        state({"taken", symbol_of(target), signature(TREE_TYPE(target)), holder_name(node)});
        holds_functions = true;
        /* A coroutine's handle calls its parts with an untyped frame. */
        if (strstr(symbol_of(target), ".actor") || strstr(symbol_of(target), ".destroy"))
            state({"cast", signature(TREE_TYPE(target)), "void(void*)"});
    }
    if (!VAR_P(node->decl) || !(holds_functions || DECL_EXTERNAL(node->decl)) ||
        !*holder_name(node))
        return;
    for (unsigned i = 0; node->iterate_referring(i, reference); i++)
        if (reference->use == IPA_REF_LOAD)
            state({"reads", holder_name(node)});
}

} // namespace

std::string declared_name(tree decl)
{
    if (TREE_PUBLIC(decl))
        return symbol_of(decl);
    return std::string(lbasename(main_input_filename)) + ":" +
           (DECL_NAME(decl) ? IDENTIFIER_POINTER(DECL_NAME(decl)) : "");
}

void note_passed(tree callee, tree type)
{
    share("passes", callee, type);
}

unsigned binding_of(tree decl)
{
    return !TREE_PUBLIC(decl) ? MEMPROF_FACT_LOCAL : DECL_WEAK(decl) ? MEMPROF_FACT_WEAK : 0;
}

void note_variables()
{
    varpool_node *node = nullptr;
    FOR_EACH_DEFINED_VARIABLE(node)
    if (TREE_ASM_WRITTEN(node->decl) && DECL_ASSEMBLER_NAME_SET_P(node->decl))
        append({"variable", symbol_of(node->decl), std::to_string(binding_of(node->decl))});
}

void note_symbols(void *, void *)
{
    if (in_lto_p)
        return;
    symtab_node *node = nullptr;
    FOR_EACH_SYMBOL(node)
    {
        if (VAR_P(node->decl) && DECL_VIRTUAL_P(node->decl)) {
            note_vtable(node->decl);
            continue;
        }
        if (VAR_P(node->decl))
            note_casts(node->decl, nullptr);
        if (TREE_PUBLIC(node->decl) && !DECL_COMDAT(node->decl))
            note_interface(node);
        note_declaration(node);
        note_references(node);
    }
}

} // namespace facts
