/* SPDX-License-Identifier: 0BSD */
/* Gives main, each task and each interrupt a stack of frames.

   The top names its context, so an exit probe, which only puts the top back, is
   right whatever ran in between. A handler's exit leaves the top on the
   handler's first frame, and the next slow path finds out who is running. */
#include "state.h"

/* The minimal build has this too, so a link of both fails on its name. */
const char memprof_minimal_has_no_tasks_tags_or_markers = 0;

struct memprof_context *memprof_add_context(enum memprof_context_kind kind)
{
    if (memprof_state.contexts == memprof_layout.max_contexts) {
        memprof_lose(LOSS(STORAGE, FULL_CONTEXTS));
        return NULL;
    }
    unsigned words = sizeof(struct memprof_short_context) / 4 + 2U * memprof_layout.peak_frames;
    unsigned index = memprof_state.contexts++;
    struct memprof_context *context = &memprof_layout.contexts[index];
    context->index = memprof_state.contexts;
    context->open_calls = &memprof_layout.open_calls[index * memprof_layout.max_heaps];
    context->top = &context->first;
    context->first.context = context;
    context->record =
        (struct memprof_short_context *)&memprof_layout.context_records[index * words];
    context->record->frame_room = memprof_layout.peak_frames;
    context->record->kind = (uint8_t)kind;
    return context;
}

struct memprof_context *memprof_switch_context(void)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    unsigned nesting = 0;
    if (top->context) {
        top->context->top = top;
        nesting = top->context->nesting;
        if (nesting && !top->previous)
            nesting--;
    }
    unsigned interrupt = memprof_running_interrupt();

    /* Whoever last moved the top was running then, so all above it had returned. */
    struct memprof_context *context = NULL, *each = memprof_layout.contexts;
    for (unsigned left = memprof_state.contexts; left > 0; left--, each++) {
        if (each->nesting > nesting) {
            each->nesting = 0;
            each->top = &each->first;
        }
        if (each->interrupt == interrupt)
            context = each;
    }
    if (!interrupt) {
        context = memprof_state.task;
    } else if (context || (context = memprof_add_context(MEMPROF_INTERRUPT)) != NULL) {
        context->interrupt = interrupt;
        context->record->system_id = interrupt % FIRST_NESTED_INTERRUPT;
        if (!context->nesting)
            context->nesting = (uint8_t)(nesting + 1);
    }
    memprof_state.outside_handlers = memprof_state.nesting ? NULL : memprof_state.task;
    MEMPROF_ABI(top) = context ? context->top : NOWHERE;
    return context;
}

void memprof_disarm(struct memprof_context *context)
{
    for (struct memprof_frame *frame = &context->first; frame; frame = frame->next) {
        frame->headroom -= frame->limit;
        frame->limit = 0;
    }
}

CHECK_AT_BUILD(assembly_knows_the_offsets,
               sizeof(void *) != 4 ||
                   (offsetof(struct memprof_frame, limit) == MEMPROF_FRAME_LIMIT_AT &&
                    offsetof(struct memprof_frame, context) == MEMPROF_FRAME_CONTEXT_AT &&
                    offsetof(struct memprof_frame, caller) == MEMPROF_FRAME_CALLER_AT &&
                    offsetof(struct memprof_call_count, countdown) == MEMPROF_ARC_COUNTDOWN_AT &&
                    offsetof(struct memprof_layout, arcs) == MEMPROF_LAYOUT_PROBE_AT));
