/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Only expansion to RTL settles whether a tail call becomes a jump. If it does not, the callee
   sees its true caller, so this takes back the probe that compact.cc put before the call. */
#include "firmware.h"

#include <memprof/compact.h>

namespace
{

/* Or null. */
rtx trampoline_call_of(rtx_insn *instruction, const char *name)
{
    rtx operands =
        NONJUMP_INSN_P(instruction) ? extract_asm_operands(PATTERN(instruction)) : NULL_RTX;
    return operands && strstr(ASM_OPERANDS_TEMPLATE(operands), name) ? operands : NULL_RTX;
}

bool is_tail_probe(rtx_insn *instruction)
{
    if (CALL_P(instruction)) {
        subrtx_iterator::array_type parts;
        FOR_EACH_SUBRTX(part, parts, PATTERN(instruction), ALL)
        if (SYMBOL_REF_P(*part) && (strstr(XSTR(*part, 0), MEMPROF_ABI_NAME(tail)) ||
                                    strstr(XSTR(*part, 0), MEMPROF_ABI_NAME(tail_cores))))
            return true;
        return false;
    }
    return trampoline_call_of(instruction, MEMPROF_ABI_NAME(tail_thumb2)) ||
           trampoline_call_of(instruction, MEMPROF_ABI_NAME(forward_thumb2));
}

/* A function with a frame goes on to its ordinary exit. One without must still be counted. */
void take_back(rtx_insn *probe)
{
    if (rtx operands = trampoline_call_of(probe, MEMPROF_ABI_NAME(forward_thumb2)))
        ASM_OPERANDS_TEMPLATE(operands) = "bl\t" MEMPROF_ABI_NAME(leaf_thumb2);
    else
        delete_insn(probe);
}

} // namespace

unsigned drop_failed_tail_probes(function *fun)
{
    if (!verdict_on(fun->decl).bare_metal)
        return 0;
    note_open_exclusives();
    rtx_insn *probe = nullptr;
    for (rtx_insn *instruction = get_insns(); instruction; instruction = NEXT_INSN(instruction)) {
        if (is_tail_probe(instruction)) {
            if (probe)
                take_back(probe);
            probe = instruction;
        } else if (probe && CALL_P(instruction) && SIBLING_CALL_P(instruction) &&
                   INSN_LOCATION(instruction) == INSN_LOCATION(probe)) {
            probe = nullptr;
        }
    }
    if (probe)
        take_back(probe);
    return 0;
}
