/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The memprof_ attributes, also spelt [[memprof::NAME]]. */
#include "passes.h"

namespace
{

const char attribute_prefix[] = "memprof_";

enum argument_need { NEEDS_INTEGER, NEEDS_POINTER, NEEDS_ARENA, NEEDS_POINTER_TO_POINTER };

bool has_attribute(tree decl, const char *name)
{
    return lookup_attribute(name, DECL_ATTRIBUTES(decl));
}

/* Null if there is no such parameter. */
tree parameter_type(tree decl, unsigned HOST_WIDE_INT number)
{
    tree types = TYPE_ARG_TYPES(TREE_TYPE(decl));
    for (; types && number > 1; number--)
        types = TREE_CHAIN(types);
    return types && number == 1 && !VOID_TYPE_P(TREE_VALUE(types)) ? TREE_VALUE(types) : NULL_TREE;
}

/* What TYPE should have been, or null if it will do. */
const char *unmet_need(tree type, argument_need need)
{
    /* Types of the C++ front end's own stand for a template's parameters. */
    if (TREE_CODE(type) > LAST_AND_UNUSED_TREE_CODE)
        return nullptr;
    switch (need) {
    case NEEDS_INTEGER:
        return INTEGRAL_TYPE_P(type) ? nullptr : "an integer";
    case NEEDS_POINTER:
        return POINTER_TYPE_P(type) ? nullptr : "a pointer";
    case NEEDS_ARENA:
        return POINTER_TYPE_P(type) || INTEGRAL_TYPE_P(type) ? nullptr : "a pointer or an integer";
    case NEEDS_POINTER_TO_POINTER:
        return POINTER_TYPE_P(type) && POINTER_TYPE_P(TREE_TYPE(type)) ? nullptr
                                                                       : "a pointer to a pointer";
    }
    gcc_unreachable();
}

bool check_argument(tree decl, const char *name, tree number, argument_need need)
{
    location_t place = DECL_SOURCE_LOCATION(decl);
    if (!tree_fits_uhwi_p(number)) {
        error_at(place, "%qs needs an argument number, counted from 1", name);
        return false;
    }
    unsigned HOST_WIDE_INT position = tree_to_uhwi(number);
    tree type = parameter_type(decl, position);
    if (!type) {
        error_at(place, "%qs names argument %wu, which %qD does not have", name, position, decl);
        return false;
    }
    if (position == 1 && need != NEEDS_ARENA && TREE_CODE(TREE_TYPE(decl)) == METHOD_TYPE) {
        error_at(place, "%qs names argument 1, which is %<this%> in a member function", name);
        return false;
    }
    const char *expected = unmet_need(type, need);
    if (expected)
        error_at(place, "%qs names argument %wu, which is not %s", name, position, expected);
    return !expected;
}

bool check_arguments(tree decl, const char *name, tree arguments)
{
    std::string kind = name + strlen(attribute_prefix);
    if (kind == "heap") {
        tree heap = TREE_VALUE(arguments);
        bool valid = TREE_CODE(heap) == STRING_CST && *TREE_STRING_POINTER(heap);
        if (!valid)
            error_at(DECL_SOURCE_LOCATION(decl), "%qs needs a name, as a string", name);
        return valid;
    }
    argument_need need = kind == "alloc"    ? NEEDS_INTEGER
                         : kind == "arena"  ? NEEDS_ARENA
                         : kind == "result" ? NEEDS_POINTER_TO_POINTER
                                            : NEEDS_POINTER;
    for (; arguments; arguments = TREE_CHAIN(arguments), need = NEEDS_INTEGER)
        if (!check_argument(decl, name, TREE_VALUE(arguments), need))
            return false;
    return true;
}

/* At most one of each group. PREVIOUS is an earlier declaration, or null. */
bool check_conflicts(tree decl, tree previous, const char *name)
{
    static const std::vector<std::string> groups[] = {{"memprof_exclude", "memprof_include"},
                                                      {"memprof_alloc", "memprof_realloc",
                                                       "memprof_free", "memprof_free_all",
                                                       "memprof_free_range"}};
    for (const auto &group : groups) {
        if (std::find(group.begin(), group.end(), name) == group.end())
            continue;
        for (const std::string &other : group) {
            if (other != name &&
                (has_attribute(decl, other.c_str()) ||
                 (previous && DECL_P(previous) && has_attribute(previous, other.c_str())))) {
                error_at(DECL_SOURCE_LOCATION(decl), "%qs conflicts with %qs", name, other.c_str());
                return false;
            }
        }
    }
    return true;
}

/* Both spellings are stored under the GNU one. */
tree handle_attribute(tree *node, tree identifier, tree arguments, int, bool *leave_out)
{
    *leave_out = true;
    std::string name = IDENTIFIER_POINTER(identifier);
    if (name.rfind(attribute_prefix, 0) != 0)
        name = attribute_prefix + name;
    tree decl = node[0];
    if (TREE_CODE(decl) != FUNCTION_DECL) {
        error_at(DECL_P(decl) ? DECL_SOURCE_LOCATION(decl) : input_location,
                 "%qs applies only to functions", name.c_str());
        return NULL_TREE;
    }
    for (tree argument = arguments; argument; argument = TREE_CHAIN(argument))
        STRIP_ANY_LOCATION_WRAPPER(TREE_VALUE(argument));
    if (check_conflicts(decl, node[1], name.c_str()) &&
        check_arguments(decl, name.c_str(), arguments))
        add_attribute(decl, name.c_str(), arguments);
    return NULL_TREE;
}

allocator_operand numbered_operand(tree arguments)
{
    allocator_operand operand = {};
    operand.given = arguments;
    if (arguments)
        operand.argument = static_cast<unsigned>(tree_to_uhwi(TREE_VALUE(arguments)));
    return operand;
}

} // namespace

void register_attributes(void *, void *)
{
    static const struct {
        const char *name;
        int least, most;
    } kinds[] = {
        {"memprof_exclude", 0, 0},    {"memprof_include", 0, 0}, {"memprof_alloc", 1, 2},
        {"memprof_realloc", 2, 3},    {"memprof_free", 1, 1},    {"memprof_free_all", 0, 0},
        {"memprof_heap", 1, 1},       {"memprof_arena", 1, 1},   {"memprof_result", 1, 1},
        {"memprof_free_range", 2, 2},
    };
    static attribute_spec plain[ARRAY_SIZE(kinds)];
    static attribute_spec scoped[ARRAY_SIZE(kinds) + 1];
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        plain[i].name = kinds[i].name;
        plain[i].min_length = kinds[i].least;
        plain[i].max_length = kinds[i].most;
        plain[i].decl_required = true;
        plain[i].handler = handle_attribute;
        register_attribute(&plain[i]);
        scoped[i] = plain[i];
        scoped[i].name += strlen(attribute_prefix);
    }
    register_attribute_namespace("memprof", scoped);
}

void add_attribute(tree decl, const char *name, tree value)
{
    DECL_ATTRIBUTES(decl) = tree_cons(get_identifier(name), value, DECL_ATTRIBUTES(decl));
}

tree attribute_value(tree decl, const char *name)
{
    tree attribute = lookup_attribute(name, DECL_ATTRIBUTES(decl));
    return attribute ? TREE_VALUE(attribute) : NULL_TREE;
}

source_choice attribute_choice(tree decl)
{
    if (has_attribute(decl, "memprof_exclude"))
        return CHOICE_EXCLUDE;
    return has_attribute(decl, "memprof_include") ? CHOICE_INCLUDE : CHOICE_NONE;
}

bool allocator_from_attributes(tree decl, allocator *declared)
{
    *declared = {};
    declared->block = numbered_operand(attribute_value(decl, "memprof_arena"));
    tree sizes = attribute_value(decl, "memprof_alloc");
    if (sizes) {
        declared->operation = MEMPROF_OP_ALLOCATE;
    } else if (tree resized = attribute_value(decl, "memprof_realloc")) {
        declared->operation = MEMPROF_OP_REALLOCATE;
        declared->first_arena = declared->block;
        declared->block = numbered_operand(resized);
        sizes = TREE_CHAIN(resized);
    } else if (tree freed = attribute_value(decl, "memprof_free")) {
        declared->operation = MEMPROF_OP_FREE;
        declared->block = numbered_operand(freed);
    } else if (tree range = attribute_value(decl, "memprof_free_range")) {
        declared->operation = MEMPROF_OP_FREE_ALL;
        declared->block = numbered_operand(range);
        sizes = TREE_CHAIN(range);
    } else if (has_attribute(decl, "memprof_free_all")) {
        declared->operation = MEMPROF_OP_FREE_ALL;
    } else {
        return false;
    }
    declared->size = numbered_operand(sizes);
    declared->count = numbered_operand(sizes ? TREE_CHAIN(sizes) : NULL_TREE);
    declared->result = numbered_operand(attribute_value(decl, "memprof_result"));
    declared->result.dereferenced = true;
    tree heap = attribute_value(decl, "memprof_heap");
    declared->heap = heap ? TREE_STRING_POINTER(TREE_VALUE(heap)) : DEFAULT_HEAP_NAME;
    return true;
}

void check_allocator_attributes(tree decl)
{
    allocator declared = {};
    if (allocator_from_attributes(decl, &declared))
        return;
    for (const char *name : {"memprof_heap", "memprof_arena", "memprof_result"})
        if (has_attribute(decl, name))
            error_at(DECL_SOURCE_LOCATION(decl),
                     "%qs needs another attribute that says what %qD does, such as %qs", name, decl,
                     "memprof_alloc");
}
