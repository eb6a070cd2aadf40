/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each context's deepest stack, as the plain build would have it, and the size of the stack. */
#include "config.h"

#include "load/stacks.h"

#include "load/firmware.h"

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

/* The probes' calls wear the paint too, so a little wear below the deepest frame that has them
   tells nothing. A task is then given room to be switched out there. */
struct stack_use painted_stack_use(struct reading *reading, struct cursor *words,
                                   const struct memprof_context_record *record)
{
    enum {
        WORD = 4,
        THUMB_PROBE_BYTES = 96,
        OTHER_PROBE_BYTES = 176,
        SWITCH_BYTES = 64,
        THUMB_GROWTH = 8
    };
    struct stack_use use = {.record.size = WORD * cursor_number(words, sizeof(uint16_t))};
    uint64_t worn = WORD * cursor_number(words, sizeof(uint16_t)),
             probed = record->stack_peak_bytes;
    bool is_arm = g_str_has_prefix(reading_name(reading, reading->run->header.target), "arm");
    use.frame_growth = is_arm && worn > 0 ? THUMB_GROWTH : 0;
    if (probed == 0 || worn > probed + (is_arm ? THUMB_PROBE_BYTES : OTHER_PROBE_BYTES) ||
        (record->kind == MEMPROF_TASK && !is_arm))
        use.record.peak_bytes = worn;
    else if (record->kind == MEMPROF_TASK && worn > probed)
        use.switch_bytes = (uint32_t)MIN(worn - probed, SWITCH_BYTES);
    return use;
}

static struct memprof_stack_frame record_short_frame(struct reading *reading, struct cursor *table)
{
    struct memprof_stack_frame frame = {{cursor_u32(table), 0, MEMPROF_KEY_FUNCTION}, 0};
    frame.bytes = cursor_u32(table);
    if (frame.frame_key.key == 0) {
        frame.frame_key.kind = MEMPROF_KEY_SITE; /* an unknown frame */
        builder_say(reading->builder, LIST_NOTES,
                    "The inner frames of a deepest stack are shown as one; its depth is exact. "
                    "To name them, raise MEMPROF_RAM.");
    }
    return frame;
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
static GArray *read_frames(struct reading *reading, struct cursor table, uint32_t key_count,
                           bool is_short, uint32_t frame_growth, uint64_t *peak)
{
    g_autoptr(GArray) by_depth = g_array_new(FALSE, TRUE, sizeof(struct stack_frame));
    struct resolved_stack stack = resolved_stack_start(reading);
    for (; key_count > 0 && more_records(reading, &table); key_count--) {
        struct memprof_stack_frame frame =
            is_short ? record_short_frame(reading, &table) : record_stack_frame(&table);
        uint32_t growth = frame.bytes >= 2 * frame_growth ? frame_growth : 0;
        if (frame.frame_key.kind == MEMPROF_KEY_SITE) {
            growth = MIN(frame.frame_key.module, frame.bytes);
            frame.frame_key.module = 0;
        }
        frame.bytes -= growth;
        *peak -= MIN(*peak, growth);
        bool is_unprobed = frame.frame_key.kind == MEMPROF_KEY_UNPROBED;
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

void read_stack(struct reading *reading, struct thread *thread, struct cursor table,
                uint32_t frame_count, const struct stack_use *use)
{
    GArray *frames = read_frames(reading, table, frame_count, has_short_records(reading),
                                 use ? use->frame_growth : 0, &thread->stack_peak_bytes);
    uint64_t peak =
        use ? MAX(use->record.peak_bytes, thread->stack_peak_bytes + use->switch_bytes) : 0;
    if (peak > thread->stack_peak_bytes) {
        if (use->record.frames > 0) {
            g_array_unref(frames);
            frames =
                read_frames(reading, use->frames, use->record.frames, false, 0, &(uint64_t){0});
        } else {
            struct stack_frame rest = {location_named(reading, "(other code, from any call)"), true,
                                       peak - thread->stack_peak_bytes};
            g_array_prepend_val(frames, rest);
        }
        thread->stack_peak_bytes = peak;
    }
    if (use) {
        thread->stack_size_bytes = use->record.size;
        thread->stack_reserved_bytes = use->record.outside_bytes;
    }
    thread->stack_peak_frames = builder_keep(reading->builder, frames);
    thread->stack_peak_frame_count = thread->stack_peak_frames ? frames->len : 0;
    g_array_unref(frames);
}
