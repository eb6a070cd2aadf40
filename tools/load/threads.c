/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Threads, fibers, tasks and interrupt handlers: where each was, and its deepest stack. */
#include "config.h"

#include "capture/limits.h"
#include "load/firmware/plain-peaks.h"

#include <inttypes.h>

static const char *const kinds[] = {[MEMPROF_THREAD] = "thread",
                                    [MEMPROF_FIBER] = "fiber",
                                    [MEMPROF_TASK] = "task",
                                    [MEMPROF_INTERRUPT] = "interrupt"};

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

static uint32_t add_thread(struct reading *reading, uint32_t context,
                           const struct memprof_context_record *record, struct cursor stack_peak,
                           const struct stack_use *use)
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
    read_stack(reading, &thread, stack_peak, record->stack_peak_frames, use);
    return builder_append(builder, LIST_THREADS, &thread);
}

static struct short_context record_short_context(struct reading *reading, struct cursor *table)
{
    enum { WORD = 4 };
    struct memprof_context_record record = {.stack_peak_bytes = cursor_u32(table)};
    struct cursor stack_words = *table;
    record.system_id = cursor_u32(table);
    record.lives = cursor_u32(table);
    const char *name = reading_name(reading, (uint32_t)cursor_number(table, sizeof(uint16_t)));
    uint64_t room = cursor_number(table, sizeof(uint16_t));
    uint64_t used = cursor_number(table, sizeof(uint16_t));
    record.stack_peak_frames = (uint32_t)MIN(used, room);
    record.kind = (uint8_t)cursor_byte(table);
    record.ended = (uint8_t)cursor_byte(table);
    g_strlcpy(record.name, record.kind == MEMPROF_THREAD ? "main" : name, sizeof record.name);
    struct short_context context = {record, .frames = *table};
    table->next += MIN(cursor_left(table), room * sizeof(struct memprof_short_frame));
    context.frames.end = table->next;
    if (record.kind != MEMPROF_INTERRUPT) {
        context.use.record.size = WORD * cursor_number(&stack_words, sizeof(uint16_t));
        context.worn_bytes = WORD * cursor_number(&stack_words, sizeof(uint16_t));
        context.record.system_id = 0;
    }
    return context;
}

/* FIRST is the thread that stands for an unused record. */
static void read_short_contexts(struct reading *reading, uint32_t first)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct short_context));
    struct cursor table = run_table(reading->run, MEMPROF_SHORT_CONTEXTS, 0);
    while (list->len < UINT16_MAX && more_records(reading, &table)) {
        struct short_context context = record_short_context(reading, &table);
        g_array_append_val(list, context);
    }
    struct short_context *contexts = (void *)list->data;
    if (list->len > 0)
        find_plain_peaks(reading, contexts, list->len);
    for (guint i = 0; i < list->len && !reading_failed(reading); i++) {
        uint32_t thread = contexts[i].record.kind ? add_thread(reading, 0, &contexts[i].record,
                                                               contexts[i].frames, &contexts[i].use)
                                                  : first;
        g_array_append_val(reading->threads, thread);
    }
}

void read_threads(struct reading *reading)
{
    struct cursor table = run_table(reading->run, MEMPROF_CONTEXTS, 0);
    uint32_t first = COUNT(reading->builder, LIST_THREADS);
    g_autoptr(GHashTable) uses = read_stack_uses(reading);
    record_context(reading->run, &table);
    g_array_append_val(reading->threads, first);
    for (uint32_t context = 1; more_records(reading, &table); context++) {
        struct memprof_context_record record = record_context(reading->run, &table);
        struct cursor stack_peak = run_table(reading->run, MEMPROF_STACK_PEAK, context);
        const struct stack_use *use = g_hash_table_lookup(uses, GUINT_TO_POINTER(context));
        uint32_t thread =
            record.kind ? add_thread(reading, context, &record, stack_peak, use) : first;
        g_array_append_val(reading->threads, thread);
    }
    read_short_contexts(reading, first);
    if (COUNT(reading->builder, LIST_THREADS) == first)
        add_thread(reading, 0,
                   &(struct memprof_context_record){.kind = MEMPROF_THREAD, .name = "main"}, table,
                   NULL);
}

uint32_t reading_thread(const struct reading *reading, uint64_t context)
{
    return g_array_index(reading->threads, uint32_t, context < reading->threads->len ? context : 0);
}
