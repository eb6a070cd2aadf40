/* SPDX-License-Identifier: 0BSD */
/* Turns the frames into a path, when an allocation asks for one. */
#include "paths.h"

#pragma weak memprof_announce_path

unsigned memprof_extend_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key)
{
    uint16_t *bucket =
        &memprof_state.path_buckets[(parent_and_kind + caller / 2) & memprof_layout.bucket_mask];
    struct memprof_short_path *node;
    unsigned path = *bucket;
    for (; path; path = node->next) {
        node = memprof_path_at(path);
        if (node->parent_and_kind == parent_and_kind && node->caller == caller && node->key == key)
            return path;
    }

    if ((uint16_t)parent_and_kind == MEMPROF_NO_PATH ||
        !(node = memprof_take(TABLE_PATHS, sizeof *node)) ||
        (path = (unsigned)(node - memprof_path_at(0))) > UINT16_MAX)
        return MEMPROF_NO_PATH;
    node->parent_and_kind = parent_and_kind;
    node->caller = caller;
    node->key = key;
    node->next = *bucket;
    *bucket = (uint16_t)path;
    if (memprof_layout.header->flags & MEMPROF_HAS_EVENTS)
        memprof_announce_path(path);
    return path;
}

/* Returns the path of the frames under TOP. Each remembers its own, so this
   usually looks at one or two. */
MEMPROF_INLINE unsigned frames_path(const struct memprof_frame *top)
{
    struct memprof_frame *frame = (struct memprof_frame *)top;
    while (frame->previous && !frame->previous->path)
        frame = frame->previous;
    for (; frame != top; frame = frame->next) {
        const struct memprof_frame *outer = frame->previous;
        while (outer && memprof_frame_stack_pointer(outer) < memprof_frame_stack_pointer(frame))
            outer = outer->previous;
        uint32_t from = PATH_FROM(frame->context->root, MEMPROF_KEY_FUNCTION), caller = 0;
        if (outer) {
            caller = (uint32_t)frame->caller;
            from = PATH_FROM((uint32_t)outer->path,
                             caller ? MEMPROF_KEY_FUNCTION : MEMPROF_KEY_RETURN);
        }
        frame->path = memprof_extend_path(from, caller, (uint32_t)frame->function);
    }
    return top->previous ? (unsigned)top->previous->path : top->context->root;
}

unsigned memprof_find_call_path(const struct memprof_allocator_call *call)
{
    struct memprof_context *context = call->context;
    if (MEMPROF_ABI(top)->context != context)
        memprof_switch_context();
    /* Events say whose they are. */
    if (!context->root && memprof_layout.header->flags & MEMPROF_HAS_TOTALS)
        context->root =
            (uint16_t)memprof_extend_path(PATH_FROM(0, MEMPROF_KEY_CONTEXT), 0, context->index);
    const struct memprof_frame *top = memprof_live_top(memprof_call_floor(call));
    unsigned path = frames_path(top);
    if (top == &context->overflow) {
        memprof_lose(LOSS(PATHS, FULL_RAM));
        top->previous->path = 0; /* so the next call comes here too */
        path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_CUT), 0, 0);
    }
    for (unsigned i = 0; i < context->tag_depth; i++) {
        if (i == MEMPROF_DEEPEST_TAG) {
            memprof_lose(LOSS(PATHS, FULL_TAGS));
            break;
        }
        path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_TAG), 0, context->tags[i]);
    }
    return path;
}

void memprof_want_path(const struct memprof_allocator_call *call)
{
    const struct memprof_frame *top = memprof_live_top(memprof_call_floor(call));
    uint32_t hash = call->context->index;
    for (const struct memprof_frame *frame = &call->context->first; frame && frame != top;
         frame = frame->next) {
        hash = (hash + (uint32_t)frame->caller) * 0x9e3779b1 + (uint32_t)frame->function;
        if (frame->path == MEMPROF_NO_PATH)
            memprof_sketch(memprof_room()->wanted, hash);
    }
    for (unsigned i = 0; i < call->context->tag_depth && i < MEMPROF_DEEPEST_TAG; i++)
        hash = hash * 0x9e3779b1 + call->context->tags[i];
    memprof_want(hash * 31 + (uint32_t)call->caller + call->heap, 2 * sizeof(struct memprof_totals),
                 MEMPROF_LOST_PATHS);
}
