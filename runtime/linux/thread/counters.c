/* SPDX-License-Identifier: 0BSD */
#include "thread/counters.h"

#include "thread/context.h"
#include "thread/overflow.h"

/* No function owns the first counters: they stand for a lost site. */
uint32_t memprof_counter_bytes_in_use = 64;
/* The bytes at the start of every area that probes may use without asking. */
static atomic_size_t admitted;

void memprof_counters_start(void)
{
    enum { LARGEST = 128 << 20 };
    memprof_header->site_mask =
        (uint32_t)(memprof_affordable(LARGEST) - 1) & -(uint32_t)MEMPROF_COUNTER_SIZE;
}

#define FOR_EACH_AREA(area)                                                                        \
    FOR_EACH_CONTEXT (context)                                                                     \
        for (struct memprof_table *area = context->counters.areas;                                 \
             area < context->counters.areas + MEMPROF_COUNTER_LEVELS; area++)                      \
            if (area->base)

/* Each area in the file takes disk space for all the counters, whether or not they count there. */
static bool grow(struct memprof_table *area, size_t size)
{
    enum { MOST_BYTES_IN_FILE = 1 << 30 };
    if (size > MOST_BYTES_IN_FILE / memprof_contexts->index)
        memprof_overflow_adopt(area);
    return memprof_table_ensure(area, size);
}

bool memprof_counters_admit(size_t size)
{
    if (size <= admitted)
        return true;
    size = memprof_whole_pages(size + admitted / 4);
    size = MIN(size, memprof_counters_size());
    bool done = true;
    FOR_EACH_AREA (area)
        done = done && grow(area, size);
    if (done)
        admitted = size;
    return done;
}

void memprof_counters_shrink(size_t divisor)
{
    size_t old_size = memprof_counters_size(), size = old_size;
    /* An area is ready for up to twice the counters in use. */
    while (size > old_size / divisor &&
           size / 4 > memprof_whole_pages(memprof_counter_bytes_in_use))
        size /= 2;
    if (size == old_size)
        return;
    memprof_header->site_mask &= (uint32_t)(size - 1);
    FOR_EACH_AREA (area)
        if (!area->is_private)
            memprof_table_shrink(area, size);
}

void memprof_counters_after_fork(struct memprof_context *context)
{
    for (struct memprof_table *area = context->counters.areas;
         area < context->counters.areas + MEMPROF_COUNTER_LEVELS; area++) {
        if (!area->base)
            continue;
        if (context->is_abandoned) {
            if (!context->is_overflow)
                munmap(area->base, area->capacity);
            *area = (struct memprof_table){0};
            continue;
        }
        if (area->is_private && madvise(area->base, area->capacity, MADV_DONTNEED) != 0)
            memprof_lose(MEMPROF_LOST_CALLS);
        grow(area, admitted);
    }
}

/* Aligned to its size, so that a counter's address gives its offset. */
static char *reserve(size_t size)
{
    char *start = memprof_map(2 * size, PROT_NONE);
    if (!start)
        return NULL;
    size_t before = -(uintptr_t)start & (size - 1);
    if (before > 0)
        munmap(start, before);
    munmap(start + before + size, size - before);
    return start + before;
}

void memprof_counters_make(struct memprof_context *context)
{
    struct memprof_table *area = &context->counters.areas[context->counters.level];
    size_t size = memprof_counters_size();
    memprof_lock();
    if (!area->base) {
        char *base = context->is_overflow ? memprof_overflow_take(size, size) : reserve(size);
        *area =
            (struct memprof_table){base, size, .owner = context->index, .kind = MEMPROF_COUNTERS,
                                   .is_private = context->is_overflow};
    }
    if (area->base)
        grow(area, admitted);
    memprof_counters_return(context, context->counters.level);
    memprof_unlock();
}

void memprof_counters_return(struct memprof_context *context, unsigned level)
{
    if (context == &memprof_no_context)
        return;
    context->counters.level = level;
    memprof_keep_order();
    const struct memprof_table *area = &context->counters.areas[level];
    bool is_usable = area->base && memprof_table_has(area, admitted);
    context->counters.in_use = is_usable ? area->base : MEMPROF_NO_COUNTERS;
    memprof_thread_state_update();
}

unsigned memprof_counters_interrupt(struct memprof_context *context, uintptr_t frame,
                                    uintptr_t address, const ucontext_t *saved)
{
    unsigned level = context->counters.level;
    if (context != &memprof_no_context && level + 1 < MEMPROF_COUNTER_LEVELS) {
        memprof_counters_return(context, level + 1);
        context->counters.handler_frames[level + 1] = frame;
        context->counters.interruptions[level + 1] =
            (struct memprof_interruption){MEMPROF_ABI(thread).top, address, saved};
    } else if (context != &memprof_no_context) {
        memprof_lose(MEMPROF_LOST_CALLS);
    }
    return level;
}

unsigned memprof_counters_level_at(const struct memprof_context *context, uintptr_t stack_pointer)
{
    struct memprof_range alternate = memprof_alternate_stack();
    unsigned level = context->counters.level;
    for (; level > 0; level--) {
        uintptr_t frame = context->counters.handler_frames[level];
        bool is_on_alternate = memprof_range_holds(alternate, frame);
        bool is_same_stack = is_on_alternate == memprof_range_holds(alternate, stack_pointer);
        if (is_same_stack ? stack_pointer < frame : !is_on_alternate)
            break;
    }
    return level;
}
