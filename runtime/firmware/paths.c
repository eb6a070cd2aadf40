/* SPDX-License-Identifier: 0BSD */
/* Turns the frames into a path, when an allocation asks for one. */
#include "concurrency/fence.h"
#include "frames.h"

/* 32nds of the RAM that paths leave to live blocks, which keep the totals exact. */
enum { SPARED_BY_WHOLE_PATHS = 4, SPARED_BY_SHORTENED_PATHS = 1 };

static uint16_t *buckets;
static uint8_t is_shortening;

void memprof_start_path_table(void)
{
    buckets = memprof_take_private((memprof_layout.bucket_mask + 1U) * (unsigned)sizeof *buckets);
}

/* A path's index is its place in RAM. */
MEMPROF_INLINE struct memprof_short_path *path_at(unsigned index)
{
    return (struct memprof_short_path *)memprof_state.first_slab + index;
}

MEMPROF_INLINE uint16_t *bucket_of(uint32_t parent_and_kind, uint32_t caller)
{
    return &buckets[(parent_and_kind + caller / 2) & memprof_layout.bucket_mask];
}

/* Returns 0 for a new path. Outside a job, a pause does nothing. */
MEMPROF_INLINE unsigned find_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key)
{
    unsigned path = *bucket_of(parent_and_kind, caller);
    for (const struct memprof_short_path *node; path; path = node->next, memprof_pause_soon()) {
        node = path_at(path);
        if (node->parent_and_kind == parent_and_kind && node->caller == caller && node->key == key)
            break;
    }
    return path;
}

unsigned memprof_extend_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key)
{
    memprof_pause();
    unsigned path = find_path(parent_and_kind, caller, key);
    if (path)
        return path;

    struct memprof_short_path *node;
    memprof_pause();
    if ((uint16_t)parent_and_kind == MEMPROF_NO_PATH ||
        !(node = memprof_take_sparing(TABLE_PATHS, sizeof *node,
                                      is_shortening ? SPARED_BY_SHORTENED_PATHS
                                                    : SPARED_BY_WHOLE_PATHS)) ||
        (path = (unsigned)(node - path_at(0))) > UINT16_MAX)
        return MEMPROF_NO_PATH;
    memprof_pause();
    node->parent_and_kind = parent_and_kind;
    node->caller = caller;
    node->key = key;
    uint16_t *bucket = bucket_of(parent_and_kind, caller);
    node->next = *bucket;
    memprof_fence(); /* memprof_recall_path searches with no lock */
    *bucket = (uint16_t)path;
    return path;
}

MEMPROF_INLINE uint32_t step_from(const struct memprof_frame *outer, uintptr_t caller)
{
    return PATH_FROM((uint32_t)outer->path, caller ? MEMPROF_KEY_FUNCTION : MEMPROF_KEY_RETURN);
}

/* Returns the path of the frames under TOP. Each remembers its own, so this
   usually looks at one or two. */
MEMPROF_INLINE unsigned frames_path(struct memprof_frame *top)
{
    struct memprof_frame *frame = top;
    for (; frame->previous && !frame->previous->path; frame = frame->previous)
        memprof_pause_soon();
    for (; frame != top; frame = frame->next) {
        memprof_pause();
        const struct memprof_frame *outer = memprof_outer_frame(frame);
        uint32_t from = PATH_FROM(frame->context->root, MEMPROF_KEY_FUNCTION), caller = 0;
        if (outer) {
            caller = (uint32_t)frame->caller;
            from = step_from(outer, caller);
        }
        frame->path = memprof_extend_path(from, caller, (uint32_t)frame->function);
    }
    return top->previous ? (unsigned)top->previous->path : top->context->root;
}

void memprof_recall_path(struct memprof_frame *top)
{
    struct memprof_frame *frame = top->previous;
    while (frame->previous && !frame->previous->path)
        frame = frame->previous;
    for (; frame != top; frame = frame->next) {
        const struct memprof_frame *outer = frame->previous;
        uint32_t from = PATH_FROM(frame->context->root, MEMPROF_KEY_FUNCTION), caller = 0;
        if (outer) {
            if (memprof_frame_stack_pointer(outer) < memprof_frame_stack_pointer(frame))
                return; /* a jump has left it */
            caller = (uint32_t)frame->caller;
            from = step_from(outer, caller);
        }
        if (!(frame->path = find_path(from, caller, (uint32_t)frame->function)))
            return;
    }
}

unsigned memprof_call_path(struct memprof_frame *top)
{
    struct memprof_context *context = top->context;
    if (!context->root)
        context->root =
            (uint16_t)memprof_extend_path(PATH_FROM(0, MEMPROF_KEY_CONTEXT), 0, context->index);
    memprof_pause();
    unsigned path = frames_path(top);
    memprof_pause();
    if (top == context->overflow) {
        memprof_lose(LOSS(PATHS, FULL_RAM));
        path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_CUT), 0, 0);
    }
    return context->tag_depth ? memprof_tag_path(path, context) : path;
}

unsigned memprof_shortened_path(const struct memprof_frame *top, unsigned frames)
{
    const struct memprof_frame *frame = top;
    for (; frames > 0 && frame->previous; frames--)
        frame = frame->previous;
    memprof_pause();
    is_shortening = true;
    unsigned root = memprof_extend_path(PATH_FROM(top->context->root, MEMPROF_KEY_CUT), 0, 0);
    unsigned path = root;
    for (; frame != top; frame = frame->next)
        if (!memprof_frame_is_site(frame))
            path = memprof_extend_path(PATH_FROM(path, MEMPROF_KEY_FUNCTION),
                                       path == root ? 0 : (uint32_t)frame->caller,
                                       (uint32_t)frame->function);
    is_shortening = false;
    return path;
}
