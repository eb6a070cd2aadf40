/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Says where the pointers lie in an object, or among a function's arguments. "memprof stack" lays
   one layout over another to learn which pointers to functions change their type. */
#include "facts/facts.h"

namespace facts
{
namespace
{

/* The end of an array of unknown length. */
const HOST_WIDE_INT endless = HOST_WIDE_INT_1 << 40;

struct field {
    HOST_WIDE_INT start, end;
    tree target;
    bool is_vtable; /* of the class TARGET */
};
using fields = std::vector<field>;

HOST_WIDE_INT size_of(tree type)
{
    HOST_WIDE_INT size = COMPLETE_TYPE_P(type) ? int_size_in_bytes(type) : 0;
    return size > 0 ? std::min(size, endless) : TREE_CODE(type) == ARRAY_TYPE ? endless : 0;
}

bool may_lead_to_function(tree type)
{
    while (POINTER_TYPE_P(type) || TREE_CODE(type) == ARRAY_TYPE)
        type = TREE_TYPE(type);
    return FUNC_OR_METHOD_TYPE_P(type) || RECORD_OR_UNION_TYPE_P(type);
}

/* A type that is completed later has more to show then. */
std::pair<unsigned, bool> key_of(tree type)
{
    return {TYPE_UID(TYPE_MAIN_VARIANT(type)), COMPLETE_TYPE_P(type)};
}

const fields &fields_of_record(tree type);

/* The elements of an array share a field, which SPAN lengthens to the last of them. */
void find_fields(tree type, HOST_WIDE_INT offset, HOST_WIDE_INT span, fields &found,
                 bool is_base = false)
{
    span += size_of(type) - size_of(strip_array_types(type));
    type = TYPE_MAIN_VARIANT(strip_array_types(type));
    if (POINTER_TYPE_P(type) && (may_lead_to_function(type) || VOID_TYPE_P(TREE_TYPE(type))))
        found.push_back({offset, offset + span + 1, TREE_TYPE(type), false});
    if (!RECORD_OR_UNION_TYPE_P(type) || !COMPLETE_TYPE_P(type))
        return;
    for (const field &inner : fields_of_record(type))
        if (!is_base || !inner.is_vtable)
            found.push_back(
                {offset + inner.start, offset + inner.end + span, inner.target, inner.is_vtable});
}

/* The types in the answer last as long as TYPE does. */
const fields &fields_of_record(tree type)
{
    static std::map<std::pair<unsigned, bool>, fields> known;
    auto entry = known.emplace(key_of(type), fields());
    fields &found = entry.first->second;
    if (!entry.second)
        return found;
    /* The chain has each base once, however many ways lead to it. */
    for (tree binfo = TYPE_BINFO(type); binfo; binfo = TREE_CHAIN(binfo)) {
        tree own = TYPE_BINFO(BINFO_TYPE(binfo));
        HOST_WIDE_INT start = tree_to_shwi(BINFO_OFFSET(binfo));
        if (own && BINFO_VTABLE(own))
            found.push_back({start, start + 1, BINFO_TYPE(binfo), true});
    }
    for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member))
        if (has_fixed_place(member) && !DECL_VIRTUAL_P(member))
            find_fields(TREE_TYPE(member), int_byte_position(member), 0, found,
                        DECL_ARTIFICIAL(member) && !DECL_NAME(member));
    return found;
}

void state_field(const std::string &owner, HOST_WIDE_INT start, HOST_WIDE_INT end,
                 const std::string &target)
{
    state({"points", owner, std::to_string(start), std::to_string(end), target});
}

std::string vtable_layout(tree class_type)
{
    static std::set<std::pair<unsigned, bool>> done;
    std::string name = "vtable of " + tag(class_type);
    if (!done.insert(key_of(class_type)).second)
        return name;
    HOST_WIDE_INT word = POINTER_SIZE_UNITS;
    int slots = list_length(BINFO_VIRTUALS(TYPE_BINFO(class_type)));
    state({"layout", name, name, std::to_string(slots * word)});
    for (int slot = 0; slot < slots; slot++) {
        std::string call = virtual_call(class_type, slot);
        state({"layout", call, call});
        state_field(name, slot * word, slot * word + 1, call);
    }
    return name;
}

struct description {
    std::string type, size; /* a function has no size */
    fields pointers;
    bool is_untyped_table;
};

description describe_values(const std::string &type, const std::vector<tree> &values)
{
    fields found;
    for (HOST_WIDE_INT i = 0; i < static_cast<HOST_WIDE_INT>(values.size()); i++)
        if (may_lead_to_function(values[i]))
            found.push_back(
                {i, i + 1, POINTER_TYPE_P(values[i]) ? TREE_TYPE(values[i]) : values[i], false});
    return {type, "", found, false};
}

description describe_type(tree type)
{
    if (FUNC_OR_METHOD_TYPE_P(type)) {
        std::vector<tree> values = {TREE_TYPE(type)};
        for (tree list = TYPE_ARG_TYPES(type); list; list = TREE_CHAIN(list))
            values.push_back(TREE_VALUE(list));
        return describe_values(signature(type), values);
    }
    tree element = strip_array_types(type);
    if (RECORD_OR_UNION_TYPE_P(element))
        type = element;
    /* A lone pointer may be the first of a table. */
    bool is_table = function_behind(type) ||
                    (POINTER_TYPE_P(type) && is_untyped(type) && !may_lead_to_function(type));
    fields found;
    find_fields(type, 0, is_table ? endless : 0, found);
    return {RECORD_OR_UNION_TYPE_P(type) ? tag(type)
            : POINTER_TYPE_P(element)    ? "*"
                                         : "",
            std::to_string(is_table ? endless : size_of(type)), found,
            is_table && !function_behind(type)};
}

std::string name_of_layout(tree type);

/* A tag stands for the structure that a field points to, as another unit may know no more. */
std::string name_of_description(const description &layout)
{
    std::string text = layout.type + " " + layout.size;
    for (const field &field : layout.pointers) {
        bool has_tag = RECORD_OR_UNION_TYPE_P(field.target) && tag(field.target) != "struct";
        text += " " + std::to_string(field.start) + " " +
                (has_tag ? tag(field.target) : name_of_layout(field.target));
    }
    return std::to_string(std::hash<std::string>()(text));
}

std::string name_of_layout(tree type)
{
    static std::map<std::pair<unsigned, bool>, std::string> names;
    if (VOID_TYPE_P(type))
        return MEMPROF_TYPE_VOID;
    auto known = names.emplace(key_of(type), "");
    if (known.second)
        known.first->second = name_of_description(describe_type(TYPE_MAIN_VARIANT(type)));
    return known.first->second;
}

void state_layout(const std::string &name, const description &layout)
{
    state({"layout", name, layout.type, layout.size});
    for (const field &field : layout.pointers)
        state_field(name, field.start, field.end,
                    field.is_vtable ? vtable_layout(field.target) : layout_of(field.target));
    if (layout.is_untyped_table)
        state_field(name, 0, endless, MEMPROF_TYPE_DATA);
}

} // namespace

bool has_fixed_place(tree member)
{
    return TREE_CODE(member) == FIELD_DECL && DECL_FIELD_OFFSET(member) &&
           tree_fits_shwi_p(DECL_FIELD_OFFSET(member));
}

std::string layout_of(tree type)
{
    static std::set<std::pair<unsigned, bool>> done;
    std::string name = name_of_layout(type);
    if (!VOID_TYPE_P(type) && done.insert(key_of(type)).second)
        state_layout(name, describe_type(TYPE_MAIN_VARIANT(type)));
    return name;
}

std::string layout_of_values(const std::vector<tree> &types)
{
    description layout = describe_values(MEMPROF_TYPE_UNKNOWN, types);
    std::string name = name_of_description(layout);
    state_layout(name, layout);
    return name;
}

void note_held_pointer(tree holder, tree member, tree function_type)
{
    HOST_WIDE_INT start = member ? int_byte_position(member) : 0;
    state_field(layout_of(holder), start, member ? start + 1 : endless,
                function_type ? layout_of(function_type) : MEMPROF_TYPE_DATA);
}

std::vector<tree> functions_in(tree type)
{
    fields found;
    std::vector<tree> functions;
    find_fields(type, 0, 0, found);
    for (const field &field : found)
        if (FUNC_OR_METHOD_TYPE_P(field.target))
            functions.push_back(field.target);
    return functions;
}

} // namespace facts
