/* SPDX-License-Identifier: 0BSD */
#include "thread/stack.h"

#include "sys/mappings.h"
#include "sys/runtime_stack.h"

#include <sys/auxv.h>

__thread struct memprof_stack_bounds memprof_thread_stack;

static uintptr_t find_floor(uintptr_t address, uintptr_t unused)
{
    (void)unused;
    struct memprof_stack_bounds *stack = (struct memprof_stack_bounds *)address;
    struct memprof_place place;
    memprof_lock();
    /* A stack may grow towards the mapping before it. */
    if (memprof_find_place(stack->ceiling - 1, &place))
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
}

bool memprof_on_own_stack(struct memprof_context *context, uintptr_t address)
{
    struct memprof_stack_bounds *stack = &context->stack;
    if (unlikely(stack->may_grow && address < stack->floor))
        memprof_on_runtime_stack(find_floor, (uintptr_t)stack, 0);
    /* A task's scheduler says when it runs, and not where. */
    return !stack->ceiling || (address >= stack->floor && address <= stack->ceiling);
}

/* Starts a walk of the frames outside the one that ends at FRAME_TOP. After alloca, that one has
   a record already. */
static bool find_caller(struct memprof_context *context, uintptr_t stack_pointer,
                        uintptr_t frame_top)
{
    struct memprof_walk *walk = &context->peak_walk;
    memprof_walk_begin(walk, context, MEMPROF_ABI(thread).top, stack_pointer);
    walk->frame_top = frame_top;
    while (memprof_walk_step(walk, context))
        if (walk->position >= frame_top)
            return true;
    return false;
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
    uintptr_t bottom = context->peak_base - (uintptr_t)context->record->stack_peak_bytes;
    while (count > 0 && bottom <= position)
        bottom += peak_frames(context)[--count].bytes;
    return count;
}

static uint32_t bytes_between(uintptr_t top, uintptr_t bottom)
{
    return top > bottom ? (uint32_t)(top - bottom) : 0;
}

/* Rewrites the frames from KEPT up to COUNT. Only those that changed since the last peak are
   among them, so a deep recursion costs the same at every level. */
static __attribute__((noinline)) void copy_peak(struct memprof_context *context, uint32_t site,
                                                uintptr_t bottom, uintptr_t frame_top, size_t kept,
                                                size_t count)
{
    struct memprof_walk *walk = &context->peak_walk;
    struct memprof_stack_frame *frame = &peak_frames(context)[count - 1];
    struct memprof_frame_record *record = NULL;
    context->record->stack_peak_bytes = context->stack_base - bottom;
    for (bool has_caller = find_caller(context, bottom, frame_top);; frame--) {
        uintptr_t top = has_caller ? walk->bottom : context->stack_base;
        *frame =
            (struct memprof_stack_frame){{site, 0, MEMPROF_KEY_SITE}, bytes_between(top, bottom)};
        if (record && frame->bytes > 0)
            record->site |= MEMPROF_RECORD_IN_PEAK;
        if (!has_caller || frame == &peak_frames(context)[kept])
            break;
        site = walk->site;
        bottom = walk->bottom;
        record = walk->may_write ? walk->record : NULL;
        has_caller = memprof_walk_step(walk, context);
    }
    context->record->stack_peak_frames = (uint32_t)count;
    context->peak_base = context->stack_base;
}

static void note(struct memprof_context *context, const char *counters, uintptr_t stack_pointer,
                 uintptr_t frame_top)
{
    struct memprof_walk *walk = &context->peak_walk;
    uintptr_t base = frame_top;
    size_t changed = 1;
    bool has_caller = find_caller(context, stack_pointer, frame_top);
    for (; has_caller && !is_in_peak(context, walk); changed++) {
        base = walk->frame_top;
        has_caller = memprof_walk_step(walk, context);
    }
    context->has_strays |= walk->met_stray;
    if (!has_caller && memprof_link_address(walk->link))
        return;
    context->stack_base = has_caller ? context->peak_base : base;
    uintptr_t peak = (uintptr_t)context->record->stack_peak_bytes;
    context->stack_limit = context->stack_base > peak ? context->stack_base - peak : 0;
    if (stack_pointer < context->stack_limit) {
        size_t kept = has_caller ? count_outer_frames(context, walk->position) : 0;
        size_t count = kept + has_caller + changed;
        if (memprof_table_ensure(&context->stack_peak, count * sizeof(struct memprof_stack_frame)))
            copy_peak(context, memprof_counter_offset(counters), stack_pointer, frame_top, kept,
                      count);
        else
            memprof_lose(MEMPROF_LOST_STORAGE);
        context->stack_limit = stack_pointer;
    }
    memprof_thread_state_update();
}

void memprof_stack_note(const char *counters, uintptr_t stack_pointer, uintptr_t frame_top)
{
    struct memprof_context *context = memprof_running_context;
    if (context == &memprof_no_context || context->noting_stack)
        return;
    if (!memprof_on_own_stack(context, stack_pointer) ||
        (!context->stack.ceiling && context->counters.level > 0)) {
        context->has_strays |= context->counters.level == 0;
        return;
    }
    context->noting_stack = true;
    memprof_keep_order();
    note(context, counters, stack_pointer, frame_top);
    memprof_keep_order();
    context->noting_stack = false;
}
