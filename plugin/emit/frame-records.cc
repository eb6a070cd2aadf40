/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Gives a frame record its place in the frame, and tells the runtime where that is. */
#include "passes.h"

#include "probe-writer.h"

namespace
{

/* Of the function that is being compiled. */
struct open_descriptor {
    tree variable;
    unsigned counters;
    uint64_t key;
    bool has_record;
    HOST_WIDE_INT record_offset; /* from the frame pointer */
};
std::vector<open_descriptor> open_descriptors;

enum { DESCRIPTOR_FIELDS = sizeof(memprof_function_descriptor) / sizeof(uint32_t) };

HOST_WIDE_INT record_bytes(bool moves_stack)
{
    return word_bytes(MEMPROF_RECORD_SITE + moves_stack) + MEMPROF_RECORD_BYTES_FROM_SITE;
}

/* Of a scalable offset, the least that it can be. */
HOST_WIDE_INT bytes_above_stack_pointer(int eliminable_register)
{
    poly_int64 bytes = 0;
    INITIAL_ELIMINATION_OFFSET(eliminable_register, STACK_POINTER_REGNUM, bytes);
    return constant_lower_bound(bytes);
}

void write_descriptor(const open_descriptor &descriptor, tree function_decl ATTRIBUTE_UNUSED)
{
    HOST_WIDE_INT below = 0, above = 0;
    if (descriptor.has_record) {
        below = bytes_above_stack_pointer(FRAME_POINTER_REGNUM) + descriptor.record_offset;
        above = bytes_above_stack_pointer(ARG_POINTER_REGNUM) +
                constant_lower_bound(poly_int64(ARG_POINTER_CFA_OFFSET(function_decl))) - below;
    }
    bool is_first_in_frame =
        descriptor.has_record && descriptor.record_offset == -record_bytes(false);
    const uint64_t fields[DESCRIPTOR_FIELDS] = {static_cast<uint64_t>(MEMPROF_NOT_YET),
                                                descriptor.counters |
                                                    (is_first_in_frame ? x86_64_frame_gaps() : 0),
                                                descriptor.key,
                                                descriptor.key >> 32,
                                                static_cast<uint64_t>(below),
                                                static_cast<uint64_t>(above)};
    vec<constructor_elt, va_gc> *values = nullptr;
    for (size_t i = 0; i < DESCRIPTOR_FIELDS; i++)
        CONSTRUCTOR_APPEND_ELT(values, size_int(i),
                               build_int_cstu(uint32_type_node, fields[i] & UINT32_MAX));
    tree variable = descriptor.variable;
    DECL_INITIAL(variable) = build_constructor(TREE_TYPE(variable), values);
    TREE_STATIC(DECL_INITIAL(variable)) = 1;
    varpool_node::add(variable);
    /* Assembly may name it only in its text. */
    varpool_node::get(variable)->force_output = true;
}

} // namespace

tree build_descriptor(unsigned counters, uint64_t key)
{
    static unsigned descriptors;
    char label[32];
    ASM_GENERATE_INTERNAL_LABEL(label, "Lmemprof", descriptors++);
    tree type = build_array_type_nelts(uint32_type_node, DESCRIPTOR_FIELDS);
    tree variable = keep_tree(build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier(label), type));
    TREE_STATIC(variable) = TREE_ADDRESSABLE(variable) = TREE_USED(variable) = 1;
    DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = DECL_USER_ALIGN(variable) = 1;
    SET_DECL_ASSEMBLER_NAME(variable, DECL_NAME(variable));
    /* This stands for a value that comes later. It also keeps the variable from a section anchor,
       which would cost an instruction. */
    DECL_INITIAL(variable) = variable;
    varpool_node::get_create(variable);
    make_decl_rtl(variable);
    open_descriptors.push_back({variable, counters, key, false, 0});
    return variable;
}

rtx reserve_frame_record(tree descriptor, bool moves_stack)
{
    rtx place = assign_stack_local(BLKmode, record_bytes(moves_stack), POINTER_SIZE);
    poly_int64 offset = 0;
    if (strip_offset(XEXP(place, 0), &offset) == virtual_stack_vars_rtx)
        offset += targetm.starting_frame_offset();
    for (open_descriptor &each : open_descriptors)
        if (each.variable == descriptor) {
            each.has_record = true;
            each.record_offset = constant_lower_bound(offset);
        }
    return place;
}

/* It is not among the function's locals, which would bring a stack protector's canary or a
   sanitizer's red zones. */
tree frame_record_variable(tree descriptor, bool moves_stack)
{
    tree type = build_array_type_nelts(
        ptr_type_node, static_cast<unsigned>(record_bytes(moves_stack) / word_bytes(1)));
    tree variable = build_decl(BUILTINS_LOCATION, VAR_DECL, get_identifier("memprof_record"), type);
    DECL_CONTEXT(variable) = current_function_decl;
    TREE_ADDRESSABLE(variable) = TREE_USED(variable) = 1;
    DECL_ARTIFICIAL(variable) = DECL_IGNORED_P(variable) = 1;
    rtx place = reserve_frame_record(descriptor, moves_stack);
    set_mem_attributes(place, variable, true);
    SET_DECL_RTL(variable, place);
    return variable;
}

unsigned finish_descriptors(function *fun)
{
    for (const open_descriptor &descriptor : open_descriptors)
        write_descriptor(descriptor, fun->decl);
    open_descriptors.clear();
    return 0;
}
