/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds where a function's frame ends, moves or comes back into use. Every emitter of probes
   must follow these. */
#include "passes.h"

#include "builder.h"

bool is_landing(basic_block block)
{
    const glabel *label = safe_dyn_cast<glabel *>(gsi_stmt(gsi_start_bb(block)));
    return bb_has_eh_pred(block) || (label && DECL_NONLOCAL(gimple_label_label(label)));
}

frame_survey survey_frame(function *fun)
{
    frame_survey survey;
    std::set<basic_block> receivers;
    for (gimple *statement : statements_of(fun)) {
        if (gimple_alloca_call_p(statement) || is_builtin_call(statement, BUILT_IN_STACK_RESTORE)) {
            survey.stack_moves.push_back(statement);
        } else if (is_builtin_call(statement, BUILT_IN_SETJMP_RECEIVER)) {
            survey.resumptions.push_back(statement);
            receivers.insert(gimple_bb(statement));
        } else if (returns_twice(statement)) {
            survey.resumptions.push_back(statement);
        } else if (gimple_code(statement) == GIMPLE_RETURN || is_tail_call(statement) ||
                   is_builtin_call(statement, BUILT_IN_RETURN)) {
            survey.exits.push_back(statement);
        }
    }
    /* No code may run before a receiver, which sets the frame pointer up again. */
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, fun)
    if (is_landing(block) && !receivers.count(block))
        survey.landings.push_back(block);
    return survey;
}
