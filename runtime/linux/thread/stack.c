/* SPDX-License-Identifier: 0BSD */
#include "thread/stack.h"

#include "arch.h"
#include "sys/proc.h"
#include "sys/runtime_stack.h"
#include "thread/stack_peak.h"
#include "thread/stack_use.h"

#include <sys/auxv.h>

__thread struct memprof_stack_bounds memprof_thread_stack;

static uintptr_t find_floor(uintptr_t address, uintptr_t unused)
{
    (void)unused;
    struct memprof_stack_bounds *stack = (struct memprof_stack_bounds *)address;
    struct memprof_mapping place;
    memprof_lock();
    /* A stack may grow towards the mapping before it. */
    if (memprof_find_mapping(stack->ceiling - 1, &place))
        stack->floor = place.previous_end + (place.start - place.previous_end) / 2;
    stack->may_grow = false;
    memprof_unlock();
    return 0;
}

static struct memprof_stack_bounds find_thread_stack(void)
{
    enum { USUAL_STACK = 8 << 20 };
    if (memprof_thread_stack.ceiling)
        return memprof_thread_stack;
    struct rlimit64 limit = {USUAL_STACK, USUAL_STACK};
    if (memprof_thread_id() == getpid()) {
        /* The program's name is at the very top. */
        uintptr_t ceiling = getauxval(AT_EXECFN);
        getrlimit64(RLIMIT_STACK, &limit);
        size_t size = limit.rlim_cur < USUAL_STACK ? (size_t)limit.rlim_cur : USUAL_STACK;
        return (struct memprof_stack_bounds){ceiling - size, ceiling, true};
    }
    /* libc keeps a thread's storage at the top of its stack. */
    uintptr_t ceiling = (uintptr_t)&memprof_thread_stack;
    struct memprof_stack_bounds stack = {ceiling - USUAL_STACK, ceiling, false};
    find_floor((uintptr_t)&stack, 0);
    return stack;
}

void memprof_stack_reset(struct memprof_context *context)
{
    context->stack = context->thread ? find_thread_stack() : (struct memprof_stack_bounds){0};
    context->top = MEMPROF_LINK_EXTERNAL;
    context->stack_limit = UINTPTR_MAX;
    context->stack_base = context->hooked.count = context->outermost_moves = 0;
    context->noting_stack = context->has_strays = false;
    memprof_stack_use_reset(context);
}

bool memprof_on_own_stack(struct memprof_context *context, uintptr_t address)
{
    struct memprof_stack_bounds *stack = &context->stack;
    if (unlikely(stack->may_grow && address < stack->floor))
        memprof_on_runtime_stack(find_floor, (uintptr_t)stack, 0);
    /* A task's scheduler says when it runs, and not where. */
    return !stack->ceiling || (address >= stack->floor && address <= stack->ceiling);
}

static bool step_outwards(struct memprof_context *context)
{
    context->peak_link = context->peak_walk.link;
    return memprof_walk_step(&context->peak_walk, context);
}

/* Starts a walk of the frames outside the new one. After alloca, that one has a record already. */
static bool find_caller(struct memprof_context *context, struct memprof_new_frame frame)
{
    struct memprof_walk *walk = &context->peak_walk;
    memprof_walk_begin(walk, context, MEMPROF_ABI(thread).top, frame.bottom);
    walk->frame_top = frame.top;
    while (step_outwards(context))
        if (walk->position >= frame.top)
            return true;
    return false;
}

/* Whether frames without probes come next, outside the one from BOTTOM to TOP. */
static bool is_gap_above(const struct memprof_context *context, bool has_caller, uintptr_t bottom,
                         uintptr_t top)
{
    return has_caller
               ? memprof_has_unprobed_caller(&context->peak_walk, context->peak_link, bottom, top)
               : memprof_has_unprobed_entry(context->stack_base, bottom, top);
}

static bool is_in_peak(const struct memprof_context *context, const struct memprof_walk *walk)
{
    return walk->record->site & MEMPROF_RECORD_IN_PEAK && context->record->stack_peak_frames > 0;
}

static struct memprof_stack_frame *peak_frames(const struct memprof_context *context)
{
    return (struct memprof_stack_frame *)context->stack_peak.base;
}

/* How many of the peak's frames lie outside the one at POSITION. */
static size_t count_outer_frames(const struct memprof_context *context, uintptr_t position)
{
    size_t count = context->record->stack_peak_frames;
    uintptr_t bottom = memprof_peak_bottom(context);
    while (count > 0 && bottom <= position)
        bottom += peak_frames(context)[--count].bytes;
    return count;
}

static uint32_t bytes_between(uintptr_t top, uintptr_t bottom)
{
    return top > bottom ? (uint32_t)(top - bottom) : 0;
}

static size_t growth_from(const struct memprof_context *context, size_t first, size_t end)
{
    size_t growth = 0;
    for (size_t i = first; i < end; i++)
        growth += peak_frames(context)[i].growth;
    return growth;
}

/* Rewrites the frames from KEPT up to COUNT. Only those that changed since the last peak are
   among them, so a deep recursion costs the same at every level. */
static void copy_peak(struct memprof_context *context, struct memprof_new_frame frame, size_t kept,
                      size_t count)
{
    struct memprof_walk *walk = &context->peak_walk;
    struct memprof_frame_record *record = NULL;
    uint32_t site = memprof_counter_offset(frame.counters),
             flags = memprof_function_shape(frame.counters).counters;
    context->stack_use.growth -= growth_from(context, kept, context->record->stack_peak_frames);
    context->record->stack_peak_bytes = context->stack_base - frame.bottom;
    size_t next = count;
    for (bool has_caller = find_caller(context, frame);; has_caller = step_outwards(context)) {
        uintptr_t top = has_caller ? walk->bottom : context->stack_base;
        bool has_gap =
            next - kept > 1 && is_gap_above(context, has_caller, frame.bottom, frame.top);
        uint32_t bytes = bytes_between(has_gap ? frame.top : top, frame.bottom);
        peak_frames(context)[--next] = memprof_peak_frame(MEMPROF_KEY_SITE, site, flags, bytes);
        if (has_gap)
            peak_frames(context)[--next] =
                memprof_peak_frame(MEMPROF_KEY_UNPROBED, 0, 0, top - frame.top);
        if (has_caller && walk->marks && next - kept > 1)
            peak_frames(context)[--next] =
                memprof_peak_frame(MEMPROF_KEY_TAIL_MARKS, walk->marks, 0, 0);
        if (record && bytes > 0)
            record->site |= MEMPROF_RECORD_IN_PEAK;
        if (!has_caller || next == kept)
            break;
        site = walk->site;
        flags = walk->flags;
        frame = (struct memprof_new_frame){NULL, walk->bottom, walk->frame_top};
        record = walk->may_write ? walk->record : NULL;
    }
    context->stack_use.growth += growth_from(context, kept, count);
    context->record->stack_peak_frames = (uint32_t)count;
    context->peak_base = context->stack_base;
}

/* The frames inside the innermost that is in the peak already. */
struct change {
    size_t frames, growth;
    bool has_old_frame; /* the walk is at it */
};

/* Also finds the base. */
static struct change find_change(struct memprof_context *context, struct memprof_new_frame frame)
{
    const struct memprof_walk *walk = &context->peak_walk;
    struct change change = {
        1, memprof_frame_growth(memprof_function_shape(frame.counters).counters), false};
    for (bool has_caller = find_caller(context, frame);; has_caller = step_outwards(context)) {
        if (!has_caller && memprof_link_address(walk->link))
            return (struct change){0};
        change.has_old_frame = has_caller && is_in_peak(context, walk);
        if (!has_caller || change.has_old_frame)
            context->stack_base =
                has_caller ? context->peak_base : memprof_stack_base(context, frame.top);
        change.frames += is_gap_above(context, has_caller, frame.bottom, frame.top);
        change.frames += has_caller && walk->marks;
        if (!has_caller || change.has_old_frame)
            return change;
        change.frames++;
        change.growth += memprof_frame_growth(walk->flags);
        frame = (struct memprof_new_frame){NULL, walk->bottom, walk->frame_top};
    }
}

/* Unless the plain build would need less than it does already, and the frame is no DEEPER. */
static bool move_peak(struct memprof_context *context, struct memprof_new_frame frame,
                      struct change change, bool is_deeper)
{
    size_t kept =
        change.has_old_frame ? count_outer_frames(context, context->peak_walk.position) : 0;
    size_t count = kept + change.has_old_frame + change.frames;
    size_t old_count = context->record->stack_peak_frames;
    size_t old_peak = (size_t)context->record->stack_peak_bytes,
           peak = context->stack_base - frame.bottom;
    size_t old_growth = context->stack_use.growth;
    size_t growth =
        old_growth - growth_from(context, kept + change.has_old_frame, old_count) + change.growth;
    if (!is_deeper && peak <= memprof_peak_bytes(context) + growth)
        return false;
    /* The plain build's need may fall, if the path has more frames. A small fall is not worth
       a copy of them all. */
    if (peak + old_growth + old_peak / 64 < old_peak + growth)
        memprof_peak_keep(context);
    if (memprof_table_ensure(&context->stack_peak, count * sizeof(struct memprof_stack_frame)))
        copy_peak(context, frame, kept, count);
    else
        memprof_lose(MEMPROF_LOST_STORAGE);
    return true;
}

/* A path of fewer frames may need more in the plain build, though it is not as deep here. Checks
   that find no such path are paid for, the more the longer the peak's path is. */
static void note(struct memprof_context *context, struct memprof_new_frame frame)
{
    enum { FRAMES_IN_CHECK = 128 };
    struct change change = find_change(context, frame);
    context->has_strays |= context->peak_walk.met_stray;
    if (change.frames == 0)
        return;
    unsigned *spare = &context->stack_use.spare_checks;
    uintptr_t base = context->stack_base, peak = (uintptr_t)context->record->stack_peak_bytes;
    uintptr_t limit = base > peak ? base - peak : 0;
    bool is_rival = *spare > 0 && frame.bottom + memprof_peak_bytes(context) < base;
    if ((frame.bottom < limit || is_rival) &&
        move_peak(context, frame, change, frame.bottom < limit)) {
        limit = frame.bottom;
    } else if (is_rival) {
        unsigned cost = 1 + context->record->stack_peak_frames / FRAMES_IN_CHECK;
        *spare -= cost < *spare ? cost : *spare;
    }
    memprof_stack_use_reached(context, limit);
    context->stack_limit = *spare > 0 && memprof_peak_may_hide_another(context)
                               ? base - memprof_peak_bytes(context)
                               : limit;
    memprof_thread_state_update();
}

/* No signal comes on the runtime's stack. */
static uintptr_t look_and_note(uintptr_t address, uintptr_t unused)
{
    (void)unused;
    struct memprof_context *context = (struct memprof_context *)address;
    const struct memprof_new_frame frame = context->new_frame;
    context->noting_stack = false;
    if (!memprof_on_own_stack(context, frame.bottom)) {
        context->has_strays |= context->counters.level == 0;
        memprof_stack_use_end_watch(context);
        return (uintptr_t)frame.counters;
    }
    memprof_lock();
    bool wants_watch = memprof_stack_use_before_check(context, frame);
    note(context, frame);
    memprof_stack_use_after_check(context, frame, wants_watch);
    memprof_unlock();
    return (uintptr_t)frame.counters;
}

/* A deep recursion comes here at every level, and cannot afford to change stacks each time. */
MEMPROF_INLINE bool is_deep_with_room(const struct memprof_context *context,
                                      uintptr_t stack_pointer)
{
    enum { DEEP = 64 << 10, ROOM = 4096 };
    return context->stack_base > stack_pointer + DEEP && stack_pointer >= context->stack.floor &&
           stack_pointer - context->stack_use.paint.floor > ROOM;
}

static __attribute__((noinline)) char *note_in_place(struct memprof_context *context)
{
    const struct memprof_new_frame frame = context->new_frame;
    memprof_stack_use_reached(context, frame.bottom - 2 * MEMPROF_ARCH_RUNTIME_BYTES);
    context->stack_use.follows_peak = false;
    note(context, frame);
    memprof_keep_order();
    context->noting_stack = false;
    return frame.counters;
}

char *memprof_stack_note(char *counters, uintptr_t stack_pointer, uintptr_t frame_top)
{
    struct memprof_context *context = memprof_running_context;
    if (stack_pointer >= MEMPROF_ABI(thread).stack_limit || context == &memprof_no_context ||
        context->noting_stack)
        return counters;
    const struct memprof_stack_bounds *stack = &context->stack;
    if (stack->ceiling
            ? stack_pointer > stack->ceiling || (stack_pointer < stack->floor && !stack->may_grow)
            : context->counters.level > 0) {
        context->has_strays |= context->counters.level == 0;
        memprof_stack_use_end_watch(context);
        return counters;
    }
    context->noting_stack = true;
    memprof_keep_order();
    context->new_frame = (struct memprof_new_frame){counters, stack_pointer, frame_top};
    if (is_deep_with_room(context, stack_pointer) &&
        memprof_stack_use_is_quiet(context, stack_pointer))
        return note_in_place(context);
    return (char *)memprof_on_runtime_stack(look_and_note, (uintptr_t)context, 0);
}
