/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "load/trace/trace-blocks.h"

static struct trace_block decode_block(struct cursor payload)
{
    struct trace_block block = {.events = payload};
    block.header.ticks = cursor_number(&block.events, sizeof block.header.ticks);
    block.header.writer = cursor_u32(&block.events);
    block.header.sequence = cursor_u32(&block.events);
    block.header.used = cursor_u32(&block.events);
    cursor_u32(&block.events);
    return block;
}

static int compare_blocks(gconstpointer left, gconstpointer right)
{
    const struct memprof_trace_block *a = left, *b = right;
    if (a->writer != b->writer)
        return a->writer < b->writer ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

struct trace_blocks trace_blocks_open(const struct run *run, struct chunk_reader *reader)
{
    GArray *ring = g_array_new(FALSE, FALSE, sizeof(struct trace_block));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->tables);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct table *table = value;
        if (table->kind != MEMPROF_TRACE_BLOCK)
            continue;
        struct trace_block block = decode_block(run_table(run, table->kind, table->owner));
        if (block.header.used > 0)
            g_array_append_val(ring, block);
    }
    g_array_sort(ring, compare_blocks);
    return (struct trace_blocks){ring, 0, {reader, run, 0}};
}

void trace_blocks_close(struct trace_blocks *blocks)
{
    g_array_unref(blocks->ring);
}

bool trace_blocks_exist(const struct trace_blocks *blocks)
{
    return blocks->ring->len > 0 || blocks->stream.run->trace_chunks > 0;
}

static bool follows_on(const GArray *blocks, uint32_t index)
{
    const struct trace_block *block = &g_array_index(blocks, struct trace_block, index);
    return index > 0 && block[-1].header.writer == block->header.writer &&
           block[-1].header.sequence + 1 == block->header.sequence;
}

bool trace_blocks_are_whole(const struct trace_blocks *blocks)
{
    for (uint32_t i = 0; i < blocks->ring->len; i++)
        if (!follows_on(blocks->ring, i) &&
            g_array_index(blocks->ring, struct trace_block, i).header.sequence != 1)
            return false;
    const struct run *run = blocks->stream.run;
    return run->trace_chunks == 0 ||
           !(run_is_damaged(run) || run->header.lost[MEMPROF_LOST_STORAGE]);
}

bool trace_blocks_next(struct trace_blocks *blocks, struct trace_block *block, GError **error)
{
    const GArray *ring = blocks->ring;
    if (blocks->next < ring->len) {
        *block = g_array_index(ring, struct trace_block, blocks->next++);
        block->ends_stretch = blocks->next == ring->len || !follows_on(ring, blocks->next);
        return true;
    }
    struct cursor payload;
    if (!trace_chunks_next(&blocks->stream, &payload, error))
        return false;
    *block = decode_block(payload);
    return true;
}
