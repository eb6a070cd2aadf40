/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each context's deepest stack, as the plain build would have it, and the size of the stack. */
#include "config.h"

#include "load/stacks.h"

#include "load/firmware.h"
#include "load/firmware/plain-graph.h"
#include "load/tail-calls.h"

static const struct node *node_at(const struct reading *reading, uint32_t index)
{
    return ITEM(reading->builder, LIST_NODES, struct node, index);
}

GHashTable *read_stack_uses(struct reading *reading)
{
    GHashTable *uses = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct cursor table = run_table(reading->run, MEMPROF_STACKS, 0);
    while (more_records(reading, &table)) {
        struct stack_use use = {.record = record_stack_use(&table)};
        use.frames = table;
        table.next += MIN(cursor_left(&table),
                          (uint64_t)use.record.frame_room * sizeof(struct memprof_stack_frame));
        use.frames.end = table.next;
        if (use.record.context > 0 && use.record.context <= UINT16_MAX)
            g_hash_table_insert(uses, GUINT_TO_POINTER(use.record.context),
                                g_memdup2(&use, sizeof use));
    }
    return uses;
}

bool next_short_frame(struct frame_list *list, struct memprof_short_frame *frame)
{
    if (list->repeats > 0) {
        list->repeats--;
        return true;
    }
    if (list->records == 0 || cursor_left(&list->table) == 0)
        return false;
    list->records--;
    frame->function = cursor_u32(&list->table);
    frame->bytes = cursor_u32(&list->table);
    list->repeats = frame->bytes >> MEMPROF_FRAME_REPEATS_SHIFT;
    frame->bytes -= list->repeats << MEMPROF_FRAME_REPEATS_SHIFT;
    return true;
}

/* FRAME holds the one before. */
static bool next_frame(struct reading *reading, struct frame_list *list,
                       struct memprof_stack_frame *frame)
{
    struct memprof_short_frame found = {frame->frame_key.key, frame->bytes};
    if (!list->is_short) {
        if (list->records == 0 || cursor_left(&list->table) == 0)
            return false;
        list->records--;
        *frame = record_stack_frame(&list->table);
        return true;
    }
    if (!next_short_frame(list, &found))
        return false;
    *frame = (struct memprof_stack_frame){.frame_key = {found.function, 0, MEMPROF_KEY_FUNCTION},
                                          .bytes = found.bytes};
    if (found.function == 0) {
        frame->frame_key.kind = MEMPROF_KEY_SITE; /* an unknown frame */
        builder_say(reading->builder, LIST_NOTES,
                    "The inner frames of a deepest stack are shown as one; its depth is exact. "
                    "To name them, raise MEMPROF_RAM.");
    }
    return true;
}

static uint32_t location_named(struct reading *reading, const char *name)
{
    return builder_location(
        reading->builder,
        (struct location){.file = builder_string(reading->builder, ""),
                          .function = function_named(reading, name, NULL, "", NULL)});
}

/* They go by the name of the function that was called, if that is known. */
static void enter_unprobed(struct reading *reading, struct resolved_stack *stack)
{
    struct builder *builder = reading->builder;
    uint32_t callee = stack->site && !stack->site->callee_counted ? stack->site->callee : 0;
    uint32_t location =
        callee && !ITEM(builder, LIST_FUNCTIONS, struct function, callee)->probed
            ? builder_location(builder, (struct location){.file = builder_string(builder, ""),
                                                          .function = callee})
            : location_named(reading, "(other code)");
    struct resolved_stack inner = resolved_stack_start(reading);
    inner.base = stack->node;
    inner.node = builder_node(builder, stack->node, location);
    *stack = inner;
}

/* Returns a list of stack_frame, innermost first, and takes what probes added from *PEAK. */
static GArray *read_frames(struct reading *reading, struct frame_list list, uint32_t most,
                           bool knows_growth, uint64_t *peak)
{
    g_autoptr(GArray) by_depth = g_array_new(FALSE, TRUE, sizeof(struct stack_frame));
    struct resolved_stack stack = resolved_stack_start(reading);
    for (struct memprof_stack_frame next = {0};
         most-- > 0 && !reading_failed(reading) && next_frame(reading, &list, &next);) {
        struct memprof_stack_frame frame = next;
        int64_t found = knows_growth ? frame_growth_at(reading, key_address(frame.frame_key)) : 0;
        uint32_t growth = (uint32_t)CLAMP(found, 0, frame.bytes);
        if (frame.frame_key.kind == MEMPROF_KEY_SITE) {
            growth = MIN(frame.growth, frame.bytes);
            frame.growth = 0;
        }
        frame.bytes -= growth;
        *peak -= MIN(*peak, growth);
        bool is_unprobed = frame.frame_key.kind == MEMPROF_KEY_UNPROBED;
        if (stack.tail_marks)
            add_tail_callers(reading, &stack,
                             is_unprobed ? 0 : key_frames(reading, frame.frame_key)->function);
        if (is_unprobed)
            enter_unprobed(reading, &stack);
        else
            resolved_stack_extend(reading, &stack, frame.frame_key);
        uint32_t depth = node_at(reading, stack.base)->depth;
        g_array_set_size(by_depth, MAX(by_depth->len, depth + 1));
        g_array_index(by_depth, struct stack_frame, depth).bytes += frame.bytes;
        g_array_index(by_depth, struct stack_frame, depth).is_unprobed = is_unprobed;
    }

    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct stack_frame));
    for (const struct node *node = node_at(reading, stack.node); node->depth > 0;
         node = node_at(reading, node->parent)) {
        struct stack_frame frame = {0};
        if (node->depth <= by_depth->len)
            frame = g_array_index(by_depth, struct stack_frame, node->depth - 1);
        frame.location = node->location;
        g_array_append_val(frames, frame);
    }
    return frames;
}

static uint64_t sum_of(const GArray *frames)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < frames->len; i++)
        bytes += g_array_index(frames, struct stack_frame, i).bytes;
    return bytes;
}

static uint32_t location_of_callee(struct reading *reading, uint64_t address)
{
    struct memprof_frame_key key = {(uint32_t)address, 0, MEMPROF_KEY_FUNCTION};
    return builder_location(reading->builder,
                            (struct location){.file = builder_string(reading->builder, ""),
                                              .function = key_function(reading, key, NULL)});
}

void read_stack(struct reading *reading, struct thread *thread, struct cursor table,
                uint32_t frame_count, const struct stack_use *use)
{
    const struct frame_list list = {table, frame_count, .is_short = has_short_records(reading)};
    GArray *frames =
        read_frames(reading, list, UINT32_MAX, use && use->knows_growth, &thread->stack_peak_bytes);
    uint64_t peak = use ? use->record.peak_bytes : 0, ignored = 0;
    if (peak > thread->stack_peak_bytes) {
        if (use->record.frames > 0) {
            g_array_unref(frames);
            frames = read_frames(reading,
                                 (struct frame_list){use->frames, .records = use->record.frames},
                                 UINT32_MAX, false, &ignored);
        } else if (use->calling_frames > 0) {
            g_array_unref(frames);
            frames = read_frames(reading, list, use->calling_frames, true, &ignored);
            struct stack_frame rest = {location_of_callee(reading, use->callee), true,
                                       peak - MIN(peak, sum_of(frames))};
            g_array_prepend_val(frames, rest);
        } else {
            struct stack_frame rest = {location_named(reading, "(other code, from any call)"), true,
                                       peak - thread->stack_peak_bytes};
            g_array_prepend_val(frames, rest);
        }
        thread->stack_peak_bytes = peak;
    } else if (use && use->knows_growth && frames->len > 0) {
        /* The innermost frame stands for those that had no room, and has their probes' bytes. */
        struct stack_frame *innermost = &g_array_index(frames, struct stack_frame, 0);
        uint64_t growth = MIN(thread->stack_peak_bytes - peak, innermost->bytes);
        innermost->bytes -= growth;
        thread->stack_peak_bytes -= growth;
    }
    if (use) {
        thread->stack_size_bytes = use->record.size;
        thread->stack_reserved_bytes = use->record.outside_bytes;
    }
    thread->stack_peak_frames = builder_keep(reading->builder, frames);
    thread->stack_peak_frame_count = thread->stack_peak_frames ? frames->len : 0;
    g_array_unref(frames);
}
