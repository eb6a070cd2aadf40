/* SPDX-License-Identifier: 0BSD */
#include "trace/trace_blocks.h"

#include "capture/storage.h"

#include <string.h>

/* Blocks come in whole units. Large ones cost the kernel a third less for each byte. */
enum {
    UNIT_BYTES = 64 << 10,
    UNITS_A_MEBIBYTE = (1 << 20) / UNIT_BYTES,
    LARGEST_BLOCK = UNITS_A_MEBIBYTE,
    /* A ring loses a block at a time, so that must be little of a writer's share. */
    BLOCKS_A_SHARE = 32,
    DEFAULT_MEBIBYTES = 32,
    MOST_MEBIBYTES = 200, /* the reader keeps a ring in memory */
    MOST_BLOCKS = MOST_MEBIBYTES * UNITS_A_MEBIBYTE
};

static bool is_streamed;
static uint32_t ring_units = DEFAULT_MEBIBYTES * UNITS_A_MEBIBYTE, units_made, writers;
/* A queue. */
static struct memprof_trace_block *full_blocks[MOST_BLOCKS];
static size_t blocks_filled, blocks_reused;

#define QUEUED(count) full_blocks[(count) % MOST_BLOCKS]

void memprof_trace_choose(const char *mebibytes)
{
    unsigned number;
    if (strcmp(mebibytes, "all") == 0)
        is_streamed = true;
    else if (memprof_parse_number(mebibytes, MOST_MEBIBYTES, &number))
        ring_units = number * UNITS_A_MEBIBYTE;
    else if (*mebibytes)
        memprof_say((const char *[]){"MEMPROF_TRACE_MB is '", mebibytes,
                                     "', not a number from 0 to 200 or all: using 32", NULL});
}

bool memprof_trace_is_wanted(void)
{
    return ring_units > 0;
}

static struct memprof_trace_block *make_block(unsigned kind, uint32_t owner, uint32_t units)
{
    return memprof_storage_block((enum memprof_chunk_kind)kind, owner,
                                 (size_t)units * UNIT_BYTES - sizeof(struct memprof_chunk));
}

/* A writer's blocks start small and double, so that a short run or a quiet thread takes little. */
static uint32_t units_after(const struct memprof_trace_block *full)
{
    uint32_t units = full ? 2 * (memprof_trace_room(full) / UNIT_BYTES + 1) : 1;
    units = MIN(units, LARGEST_BLOCK);
    units = MIN(units, ring_units / BLOCKS_A_SHARE / writers);
    if (!is_streamed)
        units = MIN(units, ring_units - MIN(units_made, ring_units));
    return MAX(units, 1);
}

struct memprof_trace_block *memprof_trace_exchange(struct memprof_trace_block *full)
{
    struct memprof_trace_block *block = NULL;
    writers += !full;
    uint32_t units = units_after(full);
    if (is_streamed) {
        block = make_block(MEMPROF_TRACE_STREAM_BLOCK, 0, units);
        if (block && full)
            memprof_storage_retire(full);
        return block;
    }
    if (full)
        QUEUED(blocks_filled++) = full;
    /* With more contexts than blocks, each still gets one. */
    if (units_made < ring_units || blocks_reused == blocks_filled) {
        block = make_block(MEMPROF_TRACE_BLOCK, units_made, units);
        units_made += units;
    }
    return !block && blocks_reused < blocks_filled ? QUEUED(blocks_reused++) : block;
}

void memprof_trace_forget_blocks(void)
{
    units_made = writers = 0;
    blocks_filled = blocks_reused = 0;
}
