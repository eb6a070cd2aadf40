/* SPDX-License-Identifier: 0BSD */
#include "thread/stack_saving.h"

/* These functions call nothing, since a frame of that call would be in the way. */
#pragma GCC optimize("no-tree-loop-distribute-patterns")

enum { PIECE = sizeof(struct memprof_stack_piece) };
#ifdef __OPTIMIZE__
enum { OWN_FRAME = 64 };
#else
enum { OWN_FRAME = 512 };
#endif

/* Where a function whose frame ends at FRAME_TOP must stop, if not at END. */
MEMPROF_INLINE uintptr_t end_below(const void *frame_top, uintptr_t end)
{
    uintptr_t own = (uintptr_t)frame_top - OWN_FRAME;
    return (own < end ? own : end) & -(uintptr_t)sizeof(uintptr_t);
}

MEMPROF_INLINE void copy(struct memprof_stack_piece *to, const struct memprof_stack_piece *from,
                         size_t bytes)
{
    memprof_keep_order();
    for (size_t i = 0; i < bytes / PIECE; i++)
        for (size_t word = 0; word < PIECE / sizeof(uintptr_t); word++)
            to[i].words[word] = from[i].words[word];
    memprof_keep_order();
}

bool memprof_stack_save(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    uintptr_t end = end_below(__builtin_dwarf_cfa(), use->paint.top);
    uintptr_t deepest = (uintptr_t)__builtin_dwarf_cfa() - sizeof use->saved_pieces;
    if (deepest >= end || deepest >= use->mark || deepest < use->paint.floor || use->saved.end)
        return false;
    use->saved = (struct memprof_range){end - (end - deepest) / PIECE * PIECE, end};
    copy(use->saved_pieces, (const void *)use->saved.start, end - use->saved.start);
    return true;
}

void memprof_stack_restore(struct memprof_context *context)
{
    struct memprof_stack_use_state *use = &context->stack_use;
    uintptr_t end = end_below(__builtin_dwarf_cfa(), use->saved.end);
    if (end > use->saved.start)
        copy((void *)use->saved.start, use->saved_pieces, end - use->saved.start);
    use->saved.end = 0;
}
