/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Threads, fibers, tasks and interrupt handlers: where each was, and its deepest stack. */
#include "config.h"

#include "capture/limits.h"
#include "load/firmware.h"

#include <inttypes.h>

static const char *const kinds[] = {[MEMPROF_THREAD] = "thread",
                                    [MEMPROF_FIBER] = "fiber",
                                    [MEMPROF_TASK] = "task",
                                    [MEMPROF_INTERRUPT] = "interrupt"};

static const struct node *node_at(const struct reading *reading, uint32_t index)
{
    return ITEM(reading->builder, LIST_NODES, struct node, index);
}

static struct resolved_stack last_resolved_stack(struct reading *reading, uint32_t context,
                                                 const struct memprof_context_record *record)
{
    const struct memprof_header *header = &reading->run->header;
    struct cursor slots = run_table(reading->run, MEMPROF_SLOTS, context);
    if (cursor_left(&slots) == 0)
        return *reading_resolved_stack(reading, record->last_path);
    struct resolved_stack stack = resolved_stack_start(reading);
    uint64_t top = record->probe_state[0];
    uint64_t used = top > record->slots ? top - record->slots : 0;
    for (used /= (uint64_t)header->word_size * MEMPROF_SLOT_WORDS;
         used > 0 && more_records(reading, &slots); used--) {
        uint64_t words[MEMPROF_SLOT_WORDS];
        for (size_t i = 0; i < MEMPROF_SLOT_WORDS; i++)
            words[i] = cursor_number(&slots, header->word_size);
        uint32_t offset = words[0] & header->site_mask & ~7U;
        if (offset != 0)
            resolved_stack_extend(reading, &stack,
                                  (struct memprof_frame_key){offset, 0, MEMPROF_KEY_SITE});
    }
    return stack;
}

static struct memprof_stack_frame record_short_frame(struct reading *reading, struct cursor *table)
{
    struct memprof_stack_frame frame = {{cursor_u32(table), 0, MEMPROF_KEY_FUNCTION}, 0};
    frame.bytes = cursor_u32(table);
    if (frame.frame_key.key == 0) {
        frame.frame_key.kind = MEMPROF_KEY_CUT;
        builder_say(reading->builder, LIST_NOTES,
                    "The inner frames of a deepest stack are shown as one; its depth is exact. "
                    "To name them, raise MEMPROF_RAM.");
    }
    return frame;
}

static void read_stack_peak(struct reading *reading, struct cursor table, uint32_t key_count,
                            struct thread *thread)
{
    g_autoptr(GArray) bytes_by_depth = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    struct resolved_stack stack = resolved_stack_start(reading);
    for (; key_count > 0 && more_records(reading, &table); key_count--) {
        struct memprof_stack_frame frame = has_short_records(reading)
                                               ? record_short_frame(reading, &table)
                                               : record_stack_frame(&table);
        if (frame.frame_key.kind == MEMPROF_KEY_CUT)
            frame.frame_key =
                (struct memprof_frame_key){.kind = MEMPROF_KEY_SITE}; /* an unknown frame */
        resolved_stack_extend(reading, &stack, frame.frame_key);
        uint32_t depth = node_at(reading, stack.base)->depth;
        g_array_set_size(bytes_by_depth, MAX(bytes_by_depth->len, depth + 1));
        g_array_index(bytes_by_depth, uint64_t, depth) += frame.bytes;
    }

    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct stack_frame));
    for (const struct node *node = node_at(reading, stack.node); node->depth > 0;
         node = node_at(reading, node->parent)) {
        struct stack_frame frame = {.location = node->location};
        if (node->depth <= bytes_by_depth->len)
            frame.bytes = g_array_index(bytes_by_depth, uint64_t, node->depth - 1);
        g_array_append_val(frames, frame);
    }
    thread->stack_peak_frames = builder_keep(reading->builder, frames);
    thread->stack_peak_frame_count = thread->stack_peak_frames ? frames->len : 0;
}

static uint32_t add_thread(struct reading *reading, uint32_t context,
                           const struct memprof_context_record *record, struct cursor stack_peak)
{
    struct builder *builder = reading->builder;
    const char *kind = kinds[record->kind < G_N_ELEMENTS(kinds) ? record->kind : MEMPROF_THREAD];
    struct resolved_stack last = record->ended ? resolved_stack_start(reading)
                                               : last_resolved_stack(reading, context, record);
    struct thread thread = {
        .name = *record->name ? builder_string(builder, record->name)
                              : builder_take_string(builder, g_strdup_printf("%s %" PRIu32, kind,
                                                                             record->system_id)),
        .kind = builder_string(builder, kind),
        .system_id = record->system_id,
        .lives = MAX(record->lives, 1),
        .ended = record->ended,
        .last_node = last.node,
        .last_callee = last.allocator,
        .stack_peak_bytes = record->stack_peak_bytes};
    read_stack_peak(reading, stack_peak, record->stack_peak_frames, &thread);
    return builder_append(builder, LIST_THREADS, &thread);
}

/* Returns the thread, or FIRST for an unused record. */
static uint32_t add_short_context(struct reading *reading, struct cursor *table, uint32_t first)
{
    struct memprof_context_record record = {.stack_peak_bytes = cursor_u32(table)};
    record.system_id = cursor_u32(table);
    record.lives = cursor_u32(table);
    const char *name = reading_name(reading, (uint32_t)cursor_number(table, sizeof(uint16_t)));
    uint64_t room = cursor_number(table, sizeof(uint16_t));
    uint64_t used = cursor_number(table, sizeof(uint16_t));
    record.stack_peak_frames = (uint32_t)MIN(used, room);
    record.kind = (uint8_t)cursor_byte(table);
    record.ended = (uint8_t)cursor_byte(table);
    g_strlcpy(record.name, record.kind == MEMPROF_THREAD ? "main" : name, sizeof record.name);
    struct cursor stack_peak = *table;
    table->next += MIN(cursor_left(table), room * sizeof(struct memprof_short_frame));
    return record.kind ? add_thread(reading, 0, &record, stack_peak) : first;
}

void read_threads(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_CONTEXTS, 0);
    uint32_t first = COUNT(reading->builder, LIST_THREADS);
    record_context(reading->run, &table);
    g_array_append_val(reading->threads, first);
    for (uint32_t context = 1; more_records(reading, &table); context++) {
        struct memprof_context_record record = record_context(reading->run, &table);
        struct cursor stack_peak = run_table(reading->run, MEMPROF_STACK_PEAK, context);
        uint32_t thread = record.kind ? add_thread(reading, context, &record, stack_peak) : first;
        g_array_append_val(reading->threads, thread);
    }
    table = run_table(reading->run, MEMPROF_SHORT_CONTEXTS, 0);
    for (uint32_t left = UINT16_MAX; left > 0 && more_records(reading, &table); left--) {
        uint32_t thread = add_short_context(reading, &table, first);
        g_array_append_val(reading->threads, thread);
    }
    if (COUNT(reading->builder, LIST_THREADS) == first)
        add_thread(reading, 0,
                   &(struct memprof_context_record){.kind = MEMPROF_THREAD, .name = "main"}, table);
}

uint32_t reading_thread(const struct reading *reading, uint64_t context)
{
    return g_array_index(reading->threads, uint32_t, context < reading->threads->len ? context : 0);
}
