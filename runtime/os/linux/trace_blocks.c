/* SPDX-License-Identifier: 0BSD */
#include "trace_blocks.h"

#include "storage.h"

#include <string.h>

enum {
    BLOCKS_A_MEBIBYTE = (1 << 20) / MEMPROF_TRACE_CHUNK_BYTES,
    DEFAULT_MEBIBYTES = 32,
    MOST_MEBIBYTES = 200, /* the reader keeps a ring in memory */
    MOST_BLOCKS = MOST_MEBIBYTES * BLOCKS_A_MEBIBYTE
};

static bool is_streamed;
static uint32_t most_blocks = DEFAULT_MEBIBYTES * BLOCKS_A_MEBIBYTE, blocks_made;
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
        most_blocks = number * BLOCKS_A_MEBIBYTE;
    else if (*mebibytes)
        memprof_say((const char *[]){"MEMPROF_TRACE_MB is '", mebibytes,
                                     "', not a number from 0 to 200 or all: using 32", NULL});
}

bool memprof_trace_is_wanted(void)
{
    return most_blocks > 0;
}

static struct memprof_trace_block *make_block(unsigned kind, uint32_t owner)
{
    return memprof_storage_block((enum memprof_chunk_kind)kind, owner, MEMPROF_TRACE_BLOCK_BYTES);
}

struct memprof_trace_block *memprof_trace_exchange(struct memprof_trace_block *full)
{
    struct memprof_trace_block *block = NULL;
    if (is_streamed) {
        block = make_block(MEMPROF_TRACE_STREAM_BLOCK, 0);
        if (block && full)
            memprof_storage_retire(full);
        return block;
    }
    if (full)
        QUEUED(blocks_filled++) = full;
    /* With more strands than blocks, each still gets one. */
    if (blocks_made < most_blocks || blocks_reused == blocks_filled)
        block = make_block(MEMPROF_TRACE_BLOCK, blocks_made++);
    return !block && blocks_reused < blocks_filled ? QUEUED(blocks_reused++) : block;
}

void memprof_trace_forget_blocks(void)
{
    blocks_made = 0;
    blocks_filled = blocks_reused = 0;
}
