/* SPDX-License-Identifier: 0BSD */
#include "flow/jumps.h"

#include "capture/storage.h"
#include "heap/pools.h"
#include "heap/quotas.h"
#include "thread/stack.h"
#include "trace/trace.h"

/* An alternate signal stack may be an array in a live frame. */
static bool is_left_by_jump(struct memprof_context *context, uintptr_t frame,
                            uintptr_t stack_pointer, bool leaves_handler)
{
    return leaves_handler || (memprof_on_own_stack(context, stack_pointer)
                                  ? frame < stack_pointer || !memprof_on_own_stack(context, frame)
                                  : frame < stack_pointer && !memprof_on_own_stack(context, frame));
}

/* Most jumps go straight up the context's own stack, all of which can be read. The new top may be
   stale like any other, so the records on the way need not be believed. */
static bool drop_frames_quickly(const struct memprof_context *context, uintptr_t stack_pointer)
{
    uintptr_t top = MEMPROF_ABI(thread).top, inner = (uintptr_t)__builtin_dwarf_cfa();
    if (context->counters.level > 0 || context->hooked.count > 0 || inner > stack_pointer ||
        !memprof_stack_holds(context, inner) || !memprof_stack_holds(context, stack_pointer))
        return false;
    for (uintptr_t address; (address = memprof_link_address(top)) && address < stack_pointer;
         inner = address) {
        if (address <= inner || address % sizeof top != 0)
            return false;
        top = ((const struct memprof_frame_record *)address)->link;
    }
    MEMPROF_ABI(thread).top = top;
    return true;
}

/* Now, while the dead frames are still whole and lead to the live ones. */
static void drop_frames_below(struct memprof_context *context, uintptr_t stack_pointer,
                              unsigned level)
{
    uintptr_t top = MEMPROF_ABI(thread).top, here = (uintptr_t)__builtin_dwarf_cfa();
    bool lands_on_own_stack = memprof_on_own_stack(context, stack_pointer);
    bool comes_from_other_context =
        lands_on_own_stack && !memprof_on_own_stack(context, here) && context->counters.level == 0;
    uintptr_t address = memprof_link_address(top);
    if (comes_from_other_context && address >= stack_pointer)
        return;
    struct memprof_walk walk;
    memprof_walk_begin(&walk, context, top, comes_from_other_context ? 0 : here);
    while (memprof_walk_step(&walk, context) &&
           is_left_by_jump(context, walk.position, stack_pointer, walk.level > level))
        top = walk.link;
    MEMPROF_ABI(thread).top = top;
    while (context->hooked.count > 0 &&
           is_left_by_jump(context, context->hooked.frames[context->hooked.count - 1].stack_pointer,
                           stack_pointer, false))
        context->hooked.count--;
}

void memprof_unwind_to(uintptr_t stack_pointer)
{
    struct memprof_context *context = memprof_running_context;
    if (context == &memprof_no_context || !stack_pointer)
        return;
    unsigned level = likely(context->counters.level == 0)
                         ? 0
                         : memprof_counters_level_at(context, stack_pointer);
    if (unlikely(!drop_frames_quickly(context, stack_pointer)))
        drop_frames_below(context, stack_pointer, level);
    if (unlikely(level != context->counters.level))
        memprof_counters_return(context, level);
    memprof_trace_unwind(stack_pointer);
    if (!context->in_allocator && !context->allocator_calls && !context->noting_stack)
        return;
    if (!memprof_on_own_stack(context, stack_pointer))
        return;
    memprof_allocator_calls_unwind(context, stack_pointer);
    context->noting_stack = false;
    if (context->in_allocator >= stack_pointer)
        return;
    context->in_allocator = context->stack_use.saved.end = 0;
    context->interrupts_allocator = false;
    if (context->recording || context->uses_quota) {
        /* A signal handler has left an update halfway. */
        memprof_headroom_abandon(context);
        memprof_lose(MEMPROF_LOST_BLOCKS);
        context->recording = false;
    }
}
