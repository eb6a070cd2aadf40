/* SPDX-License-Identifier: 0BSD */
#include "thread/frames.h"

#include "containers/directory.h"
#include "sys/runtime_stack.h"

#include <string.h>

enum {
    /* Arguments on the stack, or padding for alignment, may lie between a frame and the next. */
    BETWEEN_FRAMES = 64,
    /* Where a stack's ends are not known, more frames without probes than this are taken for the
       unused part of the next stack. */
    MOST_UNPROBED_BYTES = 10 << 10
};

uint64_t memprof_spill_counters[MEMPROF_MAX_FUNCTION_COUNTERS];

/* By the number of a function's first counter. */
static struct memprof_directory shapes;
static atomic_uint most_below;

bool memprof_frames_admit(const struct memprof_function_descriptor *descriptor, uint32_t offset)
{
    struct memprof_function_shape *shape =
        memprof_directory_get(&shapes, offset / MEMPROF_COUNTER_SIZE);
    if (!shape && !(shape = memprof_arena_take(&memprof_common_arena, sizeof *shape)))
        return false;
    *shape =
        (struct memprof_function_shape){descriptor->counters, descriptor->below, descriptor->above};
    if (shape->below > most_below)
        most_below = shape->below;
    return memprof_directory_set(&shapes, offset / MEMPROF_COUNTER_SIZE, shape);
}

uint32_t memprof_counter_offset(const char *counter)
{
    return memprof_is_spilled(counter) ? MEMPROF_COUNTER_SIZE
                                       : (uint32_t)(uintptr_t)counter & memprof_header->site_mask;
}

/* Null unless the record could be a function's. */
static const struct memprof_function_shape *shape_of(const struct memprof_frame_record *record)
{
    static const struct memprof_function_shape unknown = {MEMPROF_MAX_FUNCTION_COUNTERS, 0, 0};
    if (record->counters == (char *)memprof_spill_counters)
        return &unknown;
    uintptr_t offset = (uintptr_t)record->counters & memprof_header->site_mask;
    uintptr_t area = (uintptr_t)record->counters - offset;
    const struct memprof_function_shape *shape =
        memprof_directory_get(&shapes, offset / MEMPROF_COUNTER_SIZE);
    if (!shape || (record->site & MEMPROF_RECORD_SITE_MASK) >=
                      (shape->counters & MEMPROF_DESCRIPTOR_COUNT_MASK))
        return NULL;
    bool is_area = shape->counters & MEMPROF_DESCRIPTOR_HEAP_ONLY
                       ? area == MEMPROF_DESCRIPTOR_HEAP_ONLY
                       : area && area % MEMPROF_COUNTER_SIZE == 0;
    return is_area ? shape : NULL;
}

bool memprof_could_be_record(const struct memprof_frame_record *record)
{
    return shape_of(record);
}

struct memprof_function_shape memprof_function_shape(const char *counters)
{
    const struct memprof_function_shape *shape =
        memprof_directory_get(&shapes, memprof_counter_offset(counters) / MEMPROF_COUNTER_SIZE);
    return shape && !memprof_is_spilled(counters) ? *shape : (struct memprof_function_shape){0};
}

uint32_t memprof_function_of_site(uint32_t site, struct memprof_function_shape *shape)
{
    *shape = (struct memprof_function_shape){0};
    for (uint32_t counter = site / MEMPROF_COUNTER_SIZE; counter > 0; counter--) {
        const struct memprof_function_shape *found = memprof_directory_get(&shapes, counter);
        if (found && found->counters) {
            *shape = *found;
            return counter * MEMPROF_COUNTER_SIZE;
        }
    }
    return 0;
}

static uintptr_t ask_if_readable(uintptr_t start, uintptr_t end)
{
    return start >= MEMPROF_SMALLEST_PAGE &&
           memprof_access((const void *)start, end - start) == MEMPROF_READABLE;
}

static bool is_readable(uintptr_t start, uintptr_t end)
{
    return memprof_on_runtime_stack(ask_if_readable, start, end);
}

static bool is_own(const struct memprof_context *context, uintptr_t address)
{
    return address >= context->stack.floor && address < context->stack.ceiling;
}

static uintptr_t end_of_record(uintptr_t address)
{
    return address + sizeof(struct memprof_frame_record) + sizeof(uintptr_t);
}

static uintptr_t end_of_page(uintptr_t address)
{
    return (address | (MEMPROF_SMALLEST_PAGE - 1)) + 1;
}

void memprof_walk_begin(struct memprof_walk *walk, const struct memprof_context *context,
                        uintptr_t top, uintptr_t stack_pointer)
{
    walk->link = top;
    walk->floor = walk->frame_top = stack_pointer;
    walk->readable_end =
        is_own(context, stack_pointer) ? context->stack.ceiling : end_of_page(stack_pointer);
    walk->record = NULL;
    walk->segments = 0;
    walk->hooked_frames = context->hooked.count;
    walk->level = (uint8_t)context->counters.level;
    walk->is_unbroken = walk->is_straight = stack_pointer;
    walk->met_stray = stack_pointer && walk->level == 0 && !is_own(context, stack_pointer);
}

/* A signal handler may run on any stack, and knows which frame it interrupted. */
static bool leaves_handler(struct memprof_walk *walk, const struct memprof_context *context,
                           uintptr_t address)
{
    for (unsigned level = walk->level; level > 0; level--) {
        if (address == memprof_link_address(context->counters.interruptions[level].top)) {
            walk->level = (uint8_t)(level - 1);
            return true;
        }
    }
    return false;
}

static bool leaves_new_stack(const struct memprof_walk *walk, const struct memprof_context *context,
                             uintptr_t address)
{
    return address == context->top_on_old_stack && is_own(context, address) &&
           !is_own(context, walk->floor);
}

/* Such links lead up or down, so only a limit on their number rules out a circle of stale ones. */
static bool leaves_segment(struct memprof_walk *walk, const struct memprof_context *context)
{
    enum { MOST_SEGMENTS = 1 << 20 };
    return walk->record && walk->flags & MEMPROF_DESCRIPTOR_SPLITS_STACK &&
           !is_own(context, walk->floor) && walk->segments++ < MOST_SEGMENTS;
}

void memprof_frames_go_on_elsewhere(void)
{
    if (memprof_running_context != &memprof_no_context)
        memprof_running_context->top_on_old_stack = memprof_link_address(MEMPROF_ABI(thread).top);
}

static bool change_stacks(struct memprof_walk *walk, const struct memprof_context *context,
                          uintptr_t address)
{
    uintptr_t end = end_of_record(address);
    walk->is_straight = false;
    walk->floor = address;
    walk->record = NULL;
    walk->readable_end = is_own(context, address) ? context->stack.ceiling : end_of_page(end - 1);
    return is_readable(address, end);
}

/* A task's links are kept apart from the others', so they stay on its stack. */
static uintptr_t most_unprobed_bytes(const struct memprof_context *context)
{
    return context->record->kind == MEMPROF_TASK ? 1 << 20 : MOST_UNPROBED_BYTES;
}

/* On a stack whose ends are not known. A guard page is one of them. */
static bool climb_to(struct memprof_walk *walk, const struct memprof_context *context,
                     uintptr_t address)
{
    uintptr_t end = end_of_record(address);
    if (is_own(context, walk->floor) || is_own(context, address) ||
        (address > walk->frame_top &&
         address - walk->frame_top > most_unprobed_bytes(context) + most_below) ||
        !is_readable(walk->readable_end, end))
        return false;
    walk->readable_end = end_of_page(end - 1);
    return true;
}

static void arrive(struct memprof_walk *walk, struct memprof_frame_record *record, uintptr_t bottom,
                   uintptr_t frame_top)
{
    walk->is_unbroken &= bottom - walk->frame_top + BETWEEN_FRAMES <= 2 * BETWEEN_FRAMES;
    walk->record = record;
    walk->site = memprof_counter_offset(
        (char *)memprof_site_identity(record, record->site & MEMPROF_RECORD_SITE_MASK));
    walk->address = memprof_link_address(walk->link);
    walk->marks = memprof_link_marks(walk->link);
    walk->link = record->link;
    walk->bottom = bottom;
    walk->frame_top = frame_top;
}

/* Returns whether the frame is alive. */
static bool step_to_hooked(struct memprof_walk *walk, const struct memprof_context *context,
                           struct memprof_hooked_frame *frame)
{
    uintptr_t bottom = frame->stack_pointer;
    walk->is_straight = false;
    if (bottom < walk->floor && is_own(context, bottom) && is_own(context, walk->floor) &&
        walk->level == 0) {
        walk->link = frame->record.link;
        return false;
    }
    arrive(walk, &frame->record, bottom, bottom);
    walk->flags = 0;
    walk->position = walk->floor = bottom;
    walk->readable_end = is_own(context, bottom) ? context->stack.ceiling : 0;
    if (!walk->readable_end)
        walk->readable_end = bottom & -(uintptr_t)MEMPROF_SMALLEST_PAGE;
    walk->may_write = true;
    return true;
}

static bool step_to_record(struct memprof_walk *walk, const struct memprof_context *context,
                           uintptr_t address, bool is_trusted)
{
    struct memprof_frame_record *record = (struct memprof_frame_record *)address;
    const struct memprof_function_shape *shape = shape_of(record);
    if (!shape)
        return false;
    uintptr_t bottom = shape->counters & MEMPROF_DESCRIPTOR_MOVES_STACK
                           ? *(const uintptr_t *)(record + 1)
                           : address - shape->below;
    /* A helper's record is one more in its caller's frame, on either side of that one's own. */
    bool is_libcall = shape->counters & MEMPROF_DESCRIPTOR_LIBCALLS;
    /* Then the frame before belongs to a fiber whose stack is an array in this one. */
    if (walk->record && bottom + (is_libcall ? 0 : BETWEEN_FRAMES) < walk->floor)
        return false;
    if (!is_trusted && !is_own(context, address) && bottom > walk->frame_top &&
        bottom - walk->frame_top > most_unprobed_bytes(context))
        return false;
    arrive(walk, record, bottom, is_libcall ? bottom : address + shape->above);
    walk->flags = shape->counters;
    walk->position = is_libcall ? bottom : address;
    walk->floor = walk->position + 1;
    /* A dead record can look alive when only some of its bytes have found another use. One that
       frames lead up to without a gap is alive. */
    walk->may_write = walk->is_unbroken || !(walk->met_stray || context->has_strays);
    return true;
}

/* A jump that the runtime did not see has left such frames. They may still lead to live ones. */
static bool pass_dead_record(struct memprof_walk *walk, const struct memprof_context *context,
                             uintptr_t address)
{
    const struct memprof_frame_record *record = (const struct memprof_frame_record *)address;
    walk->met_stray = true;
    walk->is_straight = false;
    if (!is_own(context, address) || !is_own(context, walk->floor) ||
        !is_readable(address, end_of_record(address)) || !shape_of(record) ||
        (memprof_link_address(record->link) <= address && memprof_link_address(record->link)))
        return false;
    walk->link = record->link;
    return true;
}

bool memprof_walk_step(struct memprof_walk *walk, const struct memprof_context *context)
{
    for (uintptr_t address; (address = memprof_link_address(walk->link));) {
        if (memprof_without_marks(walk->link) & MEMPROF_LINK_HOOKED) {
            size_t count = address / (MEMPROF_LINK_FLAGS + 1);
            if (count > walk->hooked_frames)
                break;
            walk->hooked_frames = (uint32_t)count - 1;
            if (step_to_hooked(walk, context, &context->hooked.frames[count - 1]))
                return true;
            continue;
        }
        bool is_in_reach = address >= walk->floor && end_of_record(address) <= walk->readable_end;
        bool is_trusted = !walk->floor || leaves_handler(walk, context, address) ||
                          leaves_new_stack(walk, context, address) ||
                          (!is_in_reach && leaves_segment(walk, context));
        if (address % sizeof(void *) != 0 || end_of_record(address) < address)
            break;
        if (!is_trusted && address < walk->floor) {
            if (pass_dead_record(walk, context, address))
                continue;
        } else if (is_in_reach || (is_trusted ? change_stacks : climb_to)(walk, context, address)) {
            if (step_to_record(walk, context, address, is_trusted))
                return true;
        }
        break;
    }
    if (memprof_link_address(walk->link))
        walk->met_stray = true;
    return false;
}

static uintptr_t enlarge(uintptr_t address, uintptr_t unused)
{
    (void)unused;
    struct memprof_frame_list *list = (struct memprof_frame_list *)address;
    size_t size = list->capacity * sizeof *list->frames;
    struct memprof_listed_frame *frames =
        memprof_arena_enlarge(&list->arena, list->frames, size, 2 * size);
    if (!frames)
        return false;
    list->frames = frames;
    list->capacity *= 2;
    return true;
}

bool memprof_walk_list(struct memprof_walk *walk, const struct memprof_context *context,
                       struct memprof_frame_list *list,
                       bool (*is_last)(const struct memprof_frame_record *record))
{
    if (!list->frames) {
        list->frames = list->first_frames;
        list->capacity = sizeof list->first_frames / sizeof *list->frames;
    }
    list->count = list->up_to_last_gap = list->unwound_count = list->outermost_marks = 0;
    for (uintptr_t inner = walk->frame_top + MEMPROF_BELOW_CALLER; memprof_walk_step(walk, context);
         inner = walk->frame_top) {
        if (list->count == list->capacity && !memprof_on_runtime_stack(enlarge, (uintptr_t)list, 0))
            return false;
        list->frames[list->count++] = (struct memprof_listed_frame){
            walk->address, walk->may_write ? walk->record : NULL, walk->site, walk->marks, 0};
        if (walk->bottom > inner || !walk->is_straight)
            list->up_to_last_gap = list->count;
        if (is_last && is_last(walk->record))
            return true;
    }
    if (!memprof_link_address(walk->link))
        list->outermost_marks = memprof_link_marks(walk->link);
    return true;
}

uintptr_t memprof_top_of(const struct memprof_context *context)
{
    const volatile struct memprof_thread *thread = context->running_in;
    return thread ? thread->top : context->top;
}

uintptr_t memprof_innermost_frame(const struct memprof_context *context)
{
    struct memprof_walk walk;
    memprof_walk_begin(&walk, context, memprof_top_of(context), 0);
    return memprof_walk_step(&walk, context) ? walk.bottom : 0;
}
