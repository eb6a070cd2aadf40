/* SPDX-License-Identifier: 0BSD */
/* Turns the frames into a path, when an allocation asks for one. */
#include "paths.h"

#pragma weak memprof_announce_path

unsigned memprof_extend_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key)
{
    uint16_t *bucket =
        &memprof_layout.path_buckets[(parent_and_kind + caller / 2) & memprof_layout.path_mask];
    struct memprof_short_path *node;
    unsigned path = *bucket;
    for (; path; path = node->next) {
        node = &memprof_layout.paths[path];
        if (node->parent_and_kind == parent_and_kind && node->caller == caller && node->key == key)
            return path;
    }

    path = memprof_state.paths + MEMPROF_NO_PATH + 1U;
    if (path == memprof_layout.max_paths)
        return MEMPROF_NO_PATH;
    memprof_state.paths++;
    node = &memprof_layout.paths[path];
    node->parent_and_kind = parent_and_kind;
    node->caller = caller;
    node->key = key;
    node->next = *bucket;
    *bucket = (uint16_t)path;
    if (memprof_layout.events)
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
        uint32_t from = PATH_FROM(0, MEMPROF_KEY_FUNCTION), caller = 0;
        if (outer) {
            caller = (uint32_t)frame->caller;
            from = PATH_FROM((uint32_t)outer->path,
                             caller ? MEMPROF_KEY_FUNCTION : MEMPROF_KEY_RETURN);
        }
        frame->path = memprof_extend_path(from, caller, (uint32_t)frame->function);
    }
    return top->previous ? (unsigned)top->previous->path : 0;
}

unsigned memprof_find_call_path(const struct memprof_allocator_call *call)
{
    const struct memprof_context *context = call->context;
    if (MEMPROF_ABI(top)->context != context)
        memprof_switch_context();
    const struct memprof_frame *top = memprof_live_top(memprof_call_floor(call));
    unsigned path = frames_path(top);
    if (top == &context->overflow) {
        memprof_lose(LOSS(PATHS, FULL_FRAMES));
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
