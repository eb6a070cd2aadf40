/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Probes the calls that only exist after GIMPLE: soft float, division, copies of structures.
   It runs once RTL has been optimised, so the calls are those of a build without probes. */
#include "firmware.h"

#include "builder.h"

namespace
{

/* Of the function that is on its way to RTL. These calls have sites already. */
std::vector<location_t> builtin_call_places;

rtx function_symbol_in(const_rtx expression)
{
    subrtx_iterator::array_type parts;
    FOR_EACH_SUBRTX(part, parts, expression, ALL)
    if (*part && SYMBOL_REF_P(*part) && SYMBOL_REF_FUNCTION_P(*part))
        return const_cast<rtx>(*part);
    return NULL_RTX;
}

/* With -mlong-calls, the address is in a register. */
rtx called_symbol(rtx_insn *call)
{
    rtx target = XEXP(XEXP(get_call_rtx_from(call), 0), 0);
    if (!REG_P(target))
        return function_symbol_in(target);
    /* Without optimisation there is no data flow yet. */
    if (!optimize || !df)
        return NULL_RTX;
    rtx symbol = NULL_RTX;
    for (df_ref set = DF_REG_DEF_CHAIN(REGNO(target)); set; set = DF_REF_NEXT_REG(set)) {
        if (DF_REF_IS_ARTIFICIAL(set) || !single_set(DF_REF_INSN(set)))
            return NULL_RTX;
        rtx note = find_reg_equal_equiv_note(DF_REF_INSN(set));
        rtx value = note ? XEXP(note, 0) : SET_SRC(single_set(DF_REF_INSN(set)));
        if (!SYMBOL_REF_P(value) || (symbol && !rtx_equal_p(symbol, value)))
            return NULL_RTX;
        symbol = value;
    }
    return symbol;
}

/* Not what serves TLS, exceptions, atomics or other instrumentation. */
bool is_libcall_name(const char *name)
{
    if (*name != '_')
        return !has_prefix(name, "memprof_") && !strstr(name, "mcount");
    for (const char *prefix :
         {"__aeabi_", "__gnu_", "__gcc_q", "__bid_", "__dpd_", "__fix", "__float"})
        if (has_prefix(name, prefix))
            return !strstr(name, "read_tp") && !strstr(name, "mcount");
    /* libgcc's are an operation, modes and a count of operands: __muldf3. */
    return has_prefix(name, "__") && !strchr(name + 2, '_') && ISDIGIT(name[strlen(name) - 1]);
}

bool is_libcall(rtx_insn *call, const_rtx symbol)
{
    tree decl = SYMBOL_REF_DECL(symbol);
    bool is_made_up =
        !decl || (TREE_CODE(decl) == FUNCTION_DECL &&
                  (fndecl_built_in_p(decl) || (DECL_ARTIFICIAL(decl) && DECL_EXTERNAL(decl) &&
                                               DECL_SOURCE_LOCATION(decl) == UNKNOWN_LOCATION)));
    return is_made_up && is_libcall_name(targetm.strip_name_encoding(XSTR(symbol, 0))) &&
           !std::binary_search(builtin_call_places.begin(), builtin_call_places.end(),
                               INSN_LOCATION(call));
}

rtx call_probe(const char *name, rtx first, rtx second = NULL_RTX, rtx third = NULL_RTX)
{
    tree decl = declare_runtime_function(name, build_function_type(ptr_type_node, NULL_TREE));
    rtx probe = XEXP(DECL_RTL(decl), 0);
    rtx result = gen_reg_rtx(Pmode);
    rtx value = second ? emit_library_call_value(probe, result, LCT_NORMAL, Pmode, first, Pmode,
                                                 second, Pmode, third, Pmode)
                       : emit_library_call_value(probe, result, LCT_NORMAL, Pmode, first, Pmode);
    do_pending_stack_adjust();
    return value;
}

rtx word_at(rtx base, int word)
{
    rtx memory = gen_rtx_MEM(Pmode, plus_constant(Pmode, base, word_bytes(word)));
    set_mem_align(memory, GET_MODE_ALIGNMENT(Pmode));
    MEM_NOTRAP_P(memory) = 1;
    return validize_mem(memory);
}

rtx_insn *take_sequence()
{
    rtx_insn *sequence = get_insns();
    unshare_all_rtl_in_chain(sequence);
    end_sequence();
    return sequence;
}

/* The helper's own arguments may be on the stack already. */
bool passes_on_stack(const rtx_insn *sequence)
{
    for (; sequence; sequence = NEXT_INSN(sequence)) {
        rtx set = single_set(sequence);
        if (set && (MEM_P(SET_DEST(set)) || SET_DEST(set) == stack_pointer_rtx))
            return true;
    }
    return false;
}

/* Closes FRAME on bare metal. A call for that must keep the helper's result. */
void close_helper_frame(rtx_insn *call, rtx frame)
{
    bool has_cores = has_cores_probes(current_function_decl);
    if (!has_cores && !is_cortex_m()) {
        emit_move_insn(word_at(gen_rtx_SYMBOL_REF(Pmode, MEMPROF_ABI_NAME(top)), 0), frame);
        return;
    }
    rtx set = GET_CODE(PATTERN(call)) == PARALLEL ? XVECEXP(PATTERN(call), 0, 0) : PATTERN(call);
    rtx result = GET_CODE(set) == SET ? SET_DEST(set) : NULL_RTX;
    bool is_group = result && GET_CODE(result) == PARALLEL;
    std::vector<std::pair<rtx, rtx>> kept;
    for (int i = 0; result && i < (is_group ? XVECLEN(result, 0) : 1); i++) {
        rtx part = is_group ? XEXP(XVECEXP(result, 0, i), 0) : result;
        kept.emplace_back(part, copy_to_reg(part));
    }
    call_probe(has_cores ? MEMPROF_ABI_NAME(close_cores) : MEMPROF_ABI_NAME(close_helper), frame);
    for (const auto &part : kept)
        emit_move_insn(part.first, part.second);
}

/* DESCRIPTOR and RECORD are null on bare metal. */
void bracket_libcall(const libcall_site &site, tree descriptor, unsigned counter, rtx record)
{
    start_sequence();
    std::vector<std::pair<rtx, rtx>> arguments;
    for (rtx link = CALL_INSN_FUNCTION_USAGE(site.call); link; link = XEXP(link, 1)) {
        rtx used = GET_CODE(XEXP(link, 0)) == USE ? XEXP(XEXP(link, 0), 0) : NULL_RTX;
        if (used && REG_P(used) && HARD_REGISTER_P(used) && !fixed_regs[REGNO(used)])
            arguments.emplace_back(used, copy_to_reg(used));
    }
    rtx result = descriptor ? call_probe(MEMPROF_ABI_NAME(helper), XEXP(DECL_RTL(descriptor), 0),
                                         GEN_INT(counter), copy_rtx(XEXP(record, 0)))
                            : call_probe(MEMPROF_ABI_NAME(open_helper), site.symbol);
    for (const auto &argument : arguments)
        emit_move_insn(argument.first, argument.second);
    rtx_insn *opening = take_sequence();
    if (passes_on_stack(opening))
        return;

    start_sequence();
    if (descriptor)
        emit_move_insn(word_at(result, 0),
                       force_reg(Pmode, word_at(copy_rtx(XEXP(record, 0)), MEMPROF_RECORD_LINK)));
    else
        close_helper_frame(site.call, result);
    rtx_insn *closing = take_sequence();
    emit_insn_before_setloc(opening, site.call, INSN_LOCATION(site.call));
    emit_insn_after_setloc(closing, site.call, INSN_LOCATION(site.call));
}

std::vector<libcall_site> find_libcalls()
{
    std::vector<libcall_site> libcalls;
    for (rtx_insn *each = get_insns(); each; each = NEXT_INSN(each)) {
        if (!CALL_P(each) || control_flow_insn_p(each) || !get_call_rtx_from(each))
            continue;
        rtx symbol = called_symbol(each);
        if (symbol && is_libcall(each, symbol))
            libcalls.push_back({each, symbol});
    }
    return libcalls;
}

/* Firmware that is built small has no flash to spare. */
bool wants_libcalls(const verdict &decided)
{
    if (user_options.helpers != LIBCALLS_BY_DEFAULT)
        return user_options.helpers == LIBCALLS_ON;
    return !decided.bare_metal || !optimize_size;
}

} // namespace

void note_builtin_calls(const probed_function &probed)
{
    builtin_call_places.clear();
    for (const call_site &site : probed.sites)
        if (site.callee && fndecl_built_in_p(site.callee))
            builtin_call_places.push_back(gimple_location(site.call));
    std::sort(builtin_call_places.begin(), builtin_call_places.end());
}

unsigned probe_libcalls(function *fun)
{
    verdict decided = verdict_on(fun->decl);
    if (!decided.probed || decided.mode == MODE_HEAP || !wants_libcalls(decided) ||
        Pmode != ptr_mode || seen_error())
        return 0;
    std::vector<libcall_site> libcalls = find_libcalls();
    if (libcalls.empty())
        return 0;
    tree descriptor = decided.bare_metal ? NULL_TREE : describe_libcalls(fun->decl, libcalls);
    rtx record = descriptor ? reserve_frame_record(descriptor, false) : NULL_RTX;
    unsigned counter = MEMPROF_COUNTER_FIRST_SITE;
    for (const libcall_site &each : libcalls)
        bracket_libcall(each, descriptor, counter++, record);
    return 0;
}
