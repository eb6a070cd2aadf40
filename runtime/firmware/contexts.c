/* SPDX-License-Identifier: 0BSD */
/* Gives main, each task and each interrupt a stack of frames.

   The top names its context, so an exit probe, which only puts the top back, is
   right whatever ran in between. A handler's exit leaves the top on the
   handler's first frame, and the next slow path finds out who is running. */
#include "state.h"

/* The minimal build has this too, so a link of both fails on its name. */
const char memprof_minimal_has_no_tasks_tags_or_markers = 0;

__attribute__((weak)) uintptr_t memprof_lock(void)
{
    return memprof_port_lock();
}

__attribute__((weak)) void memprof_unlock(uintptr_t state)
{
    memprof_port_unlock(state);
}

struct memprof_context *memprof_add_context(enum memprof_context_kind kind,
                                            struct memprof_context *ended, uintptr_t key)
{
    unsigned frames = (memprof_layout.slab_bytes - (unsigned)sizeof(struct memprof_short_context)) /
                      (unsigned)sizeof(struct memprof_short_frame);
    /* It waits here for a record if it gets none at once. */
    static struct memprof_context *unused;
    if (!ended && !unused)
        unused = memprof_take(TABLE_PRIVATE, sizeof *unused);
    struct memprof_context *context = ended ? ended : unused;
    struct memprof_short_context *record =
        context && memprof_state.context_count < UINT16_MAX - 1
            ? memprof_take(TABLE_CONTEXTS,
                           (unsigned)sizeof *record +
                               frames * (unsigned)sizeof(struct memprof_short_frame))
            : NULL;
    if (!record) {
        memprof_want((uint32_t)key, 4U * memprof_layout.slab_bytes, MEMPROF_LOST_STORAGE);
        return NULL;
    }
    if (ended) {
        memprof_finish_slab((struct memprof_chunk *)ended->record - 1);
        memprof_disarm(ended);
    } else {
        unused = NULL;
        context->next = memprof_state.contexts;
        memprof_state.contexts = context->first.context = context;
        context->top = &context->first;
    }
    context->index = (uint16_t)++memprof_state.context_count;
    context->root = 0;
    context->record = record;
    record->frame_room = (uint16_t)frames;
    record->kind = (uint8_t)kind;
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
    struct memprof_context *context = NULL;
    FOR_EACH_CONTEXT (each) {
        if (each->nesting > nesting) {
            each->nesting = 0;
            each->top = &each->first;
        }
        if (each->interrupt == interrupt)
            context = each;
    }
    if (!interrupt) {
        context = memprof_state.task;
    } else if (context ||
               (context = memprof_add_context(MEMPROF_INTERRUPT, NULL, interrupt)) != NULL) {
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
