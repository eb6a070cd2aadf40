/* SPDX-License-Identifier: 0BSD */
/* Call paths, for totals and for events. All of it runs inside the critical section. */
#ifndef MEMPROF_PATHS_H
#define MEMPROF_PATHS_H

#include "frames.h"

/* Takes the fields of a memprof_short_path. Returns MEMPROF_NO_PATH if the
   table is full; so does any path that extends that. */
unsigned memprof_extend_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key);
#define PATH_FROM(parent, kind) ((parent) | (uint32_t)(kind) << MEMPROF_KEY_KIND_SHIFT)

/* A path's index is its place in RAM. */
MEMPROF_INLINE struct memprof_short_path *memprof_path_at(unsigned index)
{
    return (struct memprof_short_path *)memprof_state.first_slab + index;
}

/* Counts the loss of a call's whole path, and the room that it needs. */
void memprof_want_path(const struct memprof_allocator_call *call);

/* A frame with a lower stack pointer is not in the call's path. */
MEMPROF_INLINE uintptr_t memprof_call_floor(const struct memprof_allocator_call *call)
{
    return call->stack_pointer + call->has_frame;
}

unsigned memprof_find_call_path(const struct memprof_allocator_call *call);

/* The path of the frames and tags of a call of an allocator. It is at hand if the
   innermost function has allocated before. */
MEMPROF_INLINE unsigned memprof_call_path(const struct memprof_allocator_call *call)
{
    const struct memprof_context *context = call->context;
    const struct memprof_frame *top = MEMPROF_ABI(top), *inner = top->previous;
    if (likely(top->context == context && inner && inner->path && !context->tag_depth &&
               memprof_frame_stack_pointer(inner) >= memprof_call_floor(call)))
        return (unsigned)inner->path;
    return memprof_find_call_path(call);
}

#endif
