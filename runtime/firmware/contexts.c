/* SPDX-License-Identifier: 0BSD */
/* Gives main, each task and each interrupt a stack of frames.

   The top names its context, so an exit probe, which only puts the top back, is
   right whatever ran in between. A handler's exit leaves the top on the
   handler's first frame, and the next slow path finds out who is running. */
#include "state.h"

/* The minimal build has this too, so a link of both fails on its name. */
const char memprof_minimal_has_no_tasks_tags_or_markers = 0;

static uintptr_t lock_port(void)
{
    return memprof_port_lock();
}

static void unlock_port(uintptr_t state)
{
    memprof_port_unlock(state);
}

__typeof__(memprof_mask) memprof_mask __attribute__((weak, alias("lock_port")));
__typeof__(memprof_unmask) memprof_unmask __attribute__((weak, alias("unlock_port")));
__typeof__(memprof_lock) memprof_lock __attribute__((weak, alias("lock_port")));
__typeof__(memprof_unlock) memprof_unlock __attribute__((weak, alias("unlock_port")));

MEMPROF_INLINE unsigned frame_room(void)
{
    return (memprof_state.slab_bytes - (unsigned)sizeof(struct memprof_short_context)) /
           (unsigned)sizeof(struct memprof_short_frame);
}

/* A record and room for its frames. A slab's size is a multiple of a frame's. */
MEMPROF_INLINE unsigned record_bytes(void)
{
    return memprof_state.slab_bytes - -(unsigned)sizeof(struct memprof_short_context) %
                                          (unsigned)sizeof(struct memprof_short_frame);
}

/* A transport takes the slab whenever it sends. The host then keeps the frames of the deepest
   stack, so a later copy need not have them. */
struct memprof_chunk *memprof_publish(struct memprof_context *context)
{
    struct memprof_chunk *slab = context->slab;
    uint32_t offset = (context->index - 1U) * record_bytes();
    memprof_pause();
    if (!slab || slab->kind != MEMPROF_SHORT_CONTEXTS || slab->offset != offset ||
        SLAB_STATE(slab) != SLAB_IN_USE) {
        slab = memprof_take_slab(MEMPROF_SHORT_CONTEXTS, 0, offset,
                                 slab ? sizeof context->record : record_bytes());
        if (!slab) {
            memprof_want(context->index, memprof_state.slab_bytes, MEMPROF_LOST_STORAGE);
            return NULL;
        }
        context->slab = slab;
    }
    memprof_pause();
    /* Word by word: there may be no memcpy. */
    volatile uint32_t *to = (uint32_t *)(slab + 1);
    for (const uint32_t *from = (uint32_t *)&context->record;
         from != (uint32_t *)(&context->record + 1);)
        *to++ = *from++;
    memprof_pause();
    return slab;
}

struct memprof_context *memprof_add_context(enum memprof_context_kind kind,
                                            struct memprof_context *ended, uintptr_t key)
{
    static struct {
        struct memprof_context *unused; /* it waits here for a slab if it gets none at once */
        struct memprof_context *last;
    } list;
    memprof_pause();
    if (!ended && !list.unused)
        list.unused = memprof_take_private(sizeof *list.unused);
    struct memprof_context *context = ended ? ended : list.unused;
    struct memprof_chunk *slab =
        context && memprof_state.context_count < UINT16_MAX - 1
            ? memprof_take_slab(MEMPROF_SHORT_CONTEXTS, 0,
                                memprof_state.context_count * record_bytes(), record_bytes())
            : NULL;
    if (!slab) {
        memprof_want((uint32_t)key, 4U * memprof_state.slab_bytes, MEMPROF_LOST_STORAGE);
        return NULL;
    }
    if (ended) {
        memprof_disarm(ended);
    } else {
        list.unused = NULL;
        context->first.context = context;
        context->top = &context->first;
        if (kind == MEMPROF_INTERRUPT || !list.last) {
            context->next = memprof_state.contexts;
            memprof_state.contexts = context;
        } else {
            list.last->next = context;
        }
        if (kind != MEMPROF_INTERRUPT)
            list.last = context;
    }
    memprof_pause();
    context->index = (uint16_t)++memprof_state.context_count;
    context->root = 0;
    context->slab = slab;
    context->record.stack_peak_bytes = context->record.lives = 0;
    context->record.stack_peak_frames = 0;
    context->record.frame_room = (uint16_t)frame_room();
    context->record.kind = (uint8_t)kind;
    context->record.system_id = kind == MEMPROF_INTERRUPT ? key % FIRST_NESTED_INTERRUPT : 0;
    memprof_publish(context);
    return context;
}

struct memprof_context *memprof_switch_context(void)
{
    memprof_pause();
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
    for (struct memprof_context *each = memprof_state.contexts; each->interrupt;
         each = each->next) {
        memprof_pause();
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
        if (!context->nesting)
            context->nesting = (uint8_t)(nesting + 1);
    }
    memprof_state.outside_handlers = memprof_state.nesting ? NULL : memprof_state.task;
    MEMPROF_ABI(top) = context ? context->top : NOWHERE;
    memprof_pause();
    return context;
}

struct memprof_context *memprof_running_context(void)
{
    struct memprof_context *task = memprof_state.outside_handlers;
    return task && task == MEMPROF_ABI(top)->context && !memprof_state.interrupt
               ? task
               : memprof_switch_context();
}

void memprof_disarm(struct memprof_context *context)
{
    for (struct memprof_frame *frame = &context->first; frame; frame = frame->next) {
        memprof_pause_soon();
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
