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
    HOST_WIDE_INT record_size;
};
std::vector<open_descriptor> open_descriptors;

enum { DESCRIPTOR_FIELDS = sizeof(memprof_function_descriptor) / sizeof(uint32_t) };

HOST_WIDE_INT record_bytes(bool moves_stack)
{
    return word_bytes(MEMPROF_RECORD_SITE + moves_stack) + MEMPROF_RECORD_BYTES_FROM_SITE;
}

/* The part of the frame that a variable of some scope has, from the frame pointer. */
struct slot {
    HOST_WIDE_INT offset, end;
    bool is_aligned;
};

void list_slots(tree block, unsigned alignment, std::vector<slot> &slots)
{
    for (; block; block = BLOCK_CHAIN(block)) {
        for (tree local = BLOCK_VARS(block); local; local = DECL_CHAIN(local)) {
            rtx place = VAR_P(local) && !is_global_var(local) ? DECL_RTL_IF_SET(local) : NULL_RTX;
            poly_int64 offset = 0;
            if (place && MEM_P(place) &&
                strip_offset(XEXP(place, 0), &offset) == frame_pointer_rtx) {
                HOST_WIDE_INT start = constant_lower_bound(offset);
                slots.push_back({start, start + int_size_in_bytes(TREE_TYPE(local)),
                                 DECL_ALIGN_UNIT(local) >= alignment});
            }
        }
        list_slots(BLOCK_SUBBLOCKS(block), alignment, slots);
    }
}

/* By how much the frame would be smaller without its records, which come first in it. The first
   variable that is aligned as the frame is settles that for all after it. */
HOST_WIDE_INT frame_growth(tree function_decl, HOST_WIDE_INT records)
{
    const HOST_WIDE_INT alignment =
        std::max<unsigned>(crtl->stack_alignment_needed, BITS_PER_WORD) / BITS_PER_UNIT;
    std::vector<slot> slots;
    if (FRAME_GROWS_DOWNWARD)
        list_slots(DECL_INITIAL(function_decl), static_cast<unsigned>(alignment), slots);
    const slot *first = nullptr;
    for (const slot &each : slots)
        if (each.is_aligned && (!first || each.offset > first->offset))
            first = &each;
    HOST_WIDE_INT above = targetm.starting_frame_offset() - records;
    for (const slot &each : slots)
        if (!first || each.offset >= first->end)
            above = std::min(above, each.offset);
    if (!first) {
        HOST_WIDE_INT locals = targetm.starting_frame_offset() - above;
        return ROUND_UP(locals, alignment) - ROUND_UP(locals - records, alignment);
    }
    HOST_WIDE_INT padding = above - first->end;
    return ROUND_DOWN(records + (padding >= 0 && padding < alignment ? padding : 0), alignment);
}

/* A function's own descriptor answers for the record of its helpers too. */
unsigned growth_flags(const open_descriptor &descriptor, tree function_decl)
{
    HOST_WIDE_INT records = 0;
    for (const open_descriptor &each : open_descriptors)
        records += each.record_size;
    if (descriptor.counters & MEMPROF_DESCRIPTOR_LIBCALLS)
        return 0;
    HOST_WIDE_INT growth = measured_frame_growth(function_decl);
    if (growth < 0)
        growth = records > 0 ? frame_growth(function_decl, records) : 0;
    HOST_WIDE_INT words = growth / word_bytes(1);
    return static_cast<unsigned>(std::min<HOST_WIDE_INT>(words, MEMPROF_DESCRIPTOR_GROWTH_MASK))
           << MEMPROF_DESCRIPTOR_GROWTH_SHIFT;
}

void write_descriptor(const open_descriptor &descriptor, tree function_decl)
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
                                                    growth_flags(descriptor, function_decl) |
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
    tree variable = keep_tree(declare_variable(label, type));
    TREE_STATIC(variable) = TREE_USED(variable) = DECL_USER_ALIGN(variable) = 1;
    /* This stands for a value that comes later. It also keeps the variable from a section anchor,
       which would cost an instruction. */
    DECL_INITIAL(variable) = variable;
    varpool_node::get_create(variable);
    make_decl_rtl(variable);
    open_descriptors.push_back({variable, counters, key, false, 0, 0});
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
            each.record_size = record_bytes(moves_stack);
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
