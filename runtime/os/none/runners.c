/* SPDX-License-Identifier: 0BSD */
/* Gives main, each task and each interrupt a stack of frames.

   The top names its runner, so an exit probe, which only puts the top back, is
   right whatever ran in between. A handler's exit leaves the top on the
   handler's first frame, and the next slow path finds out who is running. */
#include "state.h"

struct memprof_runner *memprof_add_runner(enum memprof_context_kind kind)
{
    if (memprof_state.contexts == memprof_layout.max_contexts) {
        memprof_lose(LOSS(STORAGE, FULL_CONTEXTS));
        return NULL;
    }
    unsigned words = sizeof(struct memprof_short_context) / 4 + 2U * memprof_layout.peak_frames;
    unsigned index = memprof_state.contexts++;
    struct memprof_runner *runner = &memprof_layout.runners[index];
    runner->index = memprof_state.contexts;
    runner->top = &runner->first;
    runner->first.runner = runner;
    runner->record = (struct memprof_short_context *)&memprof_layout.contexts[index * words];
    runner->record->frame_room = memprof_layout.peak_frames;
    runner->record->kind = (uint8_t)kind;
    return runner;
}

struct memprof_runner *memprof_switch_runner(void)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    unsigned nesting = 0;
    if (top->runner) {
        top->runner->top = top;
        nesting = top->runner->nesting;
        if (nesting && !top->previous)
            nesting--;
    }
    unsigned interrupt = memprof_running_interrupt();

    /* Whoever last moved the top was running then, so all above it had returned. */
    struct memprof_runner *runner = NULL, *each = memprof_layout.runners;
    for (unsigned left = memprof_state.contexts; left > 0; left--, each++) {
        if (each->nesting > nesting) {
            each->nesting = 0;
            each->top = &each->first;
        }
        if (each->interrupt == interrupt)
            runner = each;
    }
    if (!interrupt) {
        runner = memprof_state.task;
    } else if (runner || (runner = memprof_add_runner(MEMPROF_INTERRUPT)) != NULL) {
        runner->interrupt = interrupt;
        runner->record->system_id = interrupt % FIRST_NESTED_INTERRUPT;
        if (!runner->nesting)
            runner->nesting = (uint8_t)(nesting + 1);
    }
    memprof_state.outside_handlers = memprof_state.nesting ? NULL : memprof_state.task;
    MEMPROF_ABI(top) = runner ? runner->top : NOWHERE;
    return runner;
}

void memprof_disarm(struct memprof_runner *runner)
{
    for (struct memprof_frame *frame = &runner->first; frame; frame = frame->next) {
        frame->headroom -= frame->limit;
        frame->limit = 0;
    }
}

CHECK_AT_BUILD(assembly_knows_the_offsets,
               sizeof(void *) != 4 ||
                   (offsetof(struct memprof_frame, limit) == MEMPROF_FRAME_LIMIT_AT &&
                    offsetof(struct memprof_frame, runner) == MEMPROF_FRAME_CONTEXT_AT &&
                    offsetof(struct memprof_frame, caller) == MEMPROF_FRAME_CALLER_AT &&
                    offsetof(struct memprof_call_count, countdown) == MEMPROF_ARC_COUNTDOWN_AT &&
                    offsetof(struct memprof_layout, arcs) == MEMPROF_LAYOUT_PROBE_AT));
