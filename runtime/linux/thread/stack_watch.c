/* SPDX-License-Identifier: 0BSD */
#include "thread/stack_watch.h"

enum { MOST_FRAMES = 128, MOST_COUNTERS = 512, WATCHES = 4 };

/* The sum of a function's counters, and the same with each weighed by its number. If only one
   has changed, the quotient of the changes is its number. */
struct calls {
    uint32_t sum, weighted;
};

/* Innermost last: they are filled from the end. */
static struct watch {
    const struct memprof_context *context;
    size_t first;
    struct memprof_stack_frame frames[MOST_FRAMES];
    struct {
        const char *counters; /* null for frames without probes */
        uintptr_t bottom;
        struct calls calls;
    } details[MOST_FRAMES];
} watches[WATCHES];

static struct calls calls_of(const char *counters)
{
    struct calls calls = {0};
    uint32_t count = memprof_function_shape(counters).counters & MEMPROF_DESCRIPTOR_COUNT_MASK;
    for (uint32_t number = MEMPROF_COUNTER_FIRST_SITE; number < count; number++) {
        uint32_t value = (uint32_t)((const volatile uint64_t *)counters)[number];
        calls.sum += value;
        calls.weighted += value * number;
    }
    return calls;
}

static bool add_outer_frame(struct watch *watch, const char *counters, uint32_t site,
                            uintptr_t bottom, uintptr_t top)
{
    uint32_t flags = counters ? memprof_function_shape(counters).counters : 0;
    if (watch->first == 0 || top < bottom ||
        (flags & MEMPROF_DESCRIPTOR_COUNT_MASK) > MOST_COUNTERS)
        return false;
    size_t index = --watch->first;
    watch->frames[index] = memprof_peak_frame(
        counters ? (unsigned)MEMPROF_KEY_SITE : MEMPROF_KEY_UNPROBED, site, flags, top - bottom);
    bool counts = counters && !(flags & MEMPROF_DESCRIPTOR_HEAP_ONLY);
    watch->details[index].counters = counts ? counters : NULL;
    watch->details[index].bottom = bottom;
    watch->details[index].calls = counts ? calls_of(counters) : (struct calls){0};
    return true;
}

static struct memprof_stack_path path_to(const struct watch *watch, size_t last)
{
    struct memprof_stack_path path = {&watch->frames[watch->first], last + 1 - watch->first,
                                      .bottom = watch->details[last].bottom};
    for (size_t i = 0; i < path.count; i++)
        path.growth += path.frames[i].growth;
    return path;
}

static struct memprof_stack_path take_down(struct watch *watch, struct memprof_context *context,
                                           struct memprof_new_frame frame)
{
    watch->context = NULL;
    watch->first = MOST_FRAMES;
    struct memprof_walk walk;
    uintptr_t link = MEMPROF_ABI(thread).top;
    memprof_walk_begin(&walk, context, link, frame.bottom);
    walk.frame_top = frame.top;
    uint32_t site = frame.counters ? memprof_counter_offset(frame.counters) : 0;
    for (bool has_caller = true; has_caller;) {
        has_caller = memprof_walk_step(&walk, context);
        /* After alloca, the new frame has a record already. */
        if (has_caller && walk.position < frame.top)
            continue;
        uintptr_t top = has_caller ? walk.bottom : context->stack_use.extent.entry;
        bool has_gap = has_caller
                           ? memprof_has_unprobed_caller(&walk, link, frame.bottom, frame.top)
                           : memprof_has_unprobed_entry(top, frame.bottom, frame.top);
        if ((!has_caller && memprof_link_address(walk.link)) ||
            (frame.counters && (!add_outer_frame(watch, frame.counters, site, frame.bottom,
                                                 has_gap ? frame.top : top) ||
                                (has_gap && !add_outer_frame(watch, NULL, 0, frame.top, top)))))
            return (struct memprof_stack_path){0};
        if (has_caller && frame.counters && walk.marks &&
            add_outer_frame(watch, NULL, walk.marks, top, top))
            watch->frames[watch->first].frame_key.kind = MEMPROF_KEY_TAIL_MARKS;
        if (has_caller)
            frame = (struct memprof_new_frame){walk.record->counters, walk.bottom, walk.frame_top};
        site = walk.site;
        link = walk.link;
    }
    if (watch->first == MOST_FRAMES)
        return (struct memprof_stack_path){0};
    watch->context = context;
    return path_to(watch, MOST_FRAMES - 1);
}

struct memprof_stack_path memprof_watch_begin(struct memprof_context *context,
                                              struct memprof_new_frame frame)
{
    return take_down(&watches[context->index % WATCHES], context, frame);
}

struct memprof_stack_path memprof_running_path(struct memprof_context *context,
                                               uintptr_t stack_pointer)
{
    static struct watch scratch;
    return take_down(&scratch, context,
                     (struct memprof_new_frame){NULL, stack_pointer, stack_pointer});
}

struct memprof_stack_path memprof_watched_path(const struct memprof_context *context)
{
    const struct watch *watch = &watches[context->index % WATCHES];
    return watch->context == context ? path_to(watch, MOST_FRAMES - 1)
                                     : (struct memprof_stack_path){0};
}

static bool recurs_inside(const struct watch *watch, size_t index)
{
    for (size_t inner = index + 1; inner < MOST_FRAMES; inner++)
        if (watch->details[inner].counters == watch->details[index].counters)
            return true;
    return false;
}

struct memprof_stack_path memprof_watch_verdict(const struct memprof_context *context,
                                                const struct memprof_frame_record *top)
{
    const struct watch *watch = &watches[context->index % WATCHES];
    struct memprof_stack_path path = {0};
    for (size_t i = watch->first; watch->context == context && i < MOST_FRAMES; i++) {
        const char *counters = watch->details[i].counters;
        if (!counters || recurs_inside(watch, i))
            continue;
        struct calls calls = calls_of(counters);
        calls.sum -= watch->details[i].calls.sum;
        calls.weighted -= watch->details[i].calls.weighted;
        if (calls.sum > 0 && top && top->counters == counters) {
            calls.sum--;
            calls.weighted -= top->site & MEMPROF_RECORD_SITE_MASK;
        }
        if (calls.sum == 0)
            continue;
        if (path.count > 0)
            return (struct memprof_stack_path){0};
        path = path_to(watch, i);
        uint32_t number = calls.weighted / calls.sum;
        bool is_site =
            calls.weighted % calls.sum == 0 && number < MOST_COUNTERS &&
            number < (memprof_function_shape(counters).counters & MEMPROF_DESCRIPTOR_COUNT_MASK) &&
            ((const volatile uint64_t *)counters)[number] >= calls.sum;
        path.last_site =
            memprof_counter_offset(counters + (is_site ? number * MEMPROF_COUNTER_SIZE : 0));
    }
    return path;
}
