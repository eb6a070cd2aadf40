/* SPDX-License-Identifier: 0BSD */
#include "heap/events.h"

#include "core/events.h"
#include "sys/runtime_stack.h"

#include <string.h>

enum {
    SMALLEST_CHUNK = 16 << 10,
    LARGEST_CHUNK = 1 << 20,
    CHUNK_SHARE = 32, /* of those before it, so that the last one's unused end is small */
    LARGEST_UNIT_SHIFT = 4,
    EVENTS_BETWEEN_CLOCKS = 64
};

bool memprof_records_events;

static uint64_t chunks_size;
static struct {
    uint32_t *used; /* the payload's first word */
    uint8_t *next, *end;
    uint64_t coarse_time;
    uint32_t until_clock;
    struct memprof_encoder encoder;
} chunk;

void memprof_events_after_fork(void)
{
    memset(&chunk, 0, sizeof chunk);
    chunks_size = 0;
}

static uintptr_t start_chunk(MEMPROF_UNUSED uintptr_t first, MEMPROF_UNUSED uintptr_t second)
{
    if (chunk.used)
        memprof_storage_retire(chunk.used);
    memset(&chunk, 0, sizeof chunk);
    uint64_t share = chunks_size / CHUNK_SHARE;
    size_t size = share < SMALLEST_CHUNK  ? SMALLEST_CHUNK
                  : share < LARGEST_CHUNK ? (size_t)share
                                          : LARGEST_CHUNK;
    chunks_size += size;
    size = memprof_whole_pages(size) - sizeof(struct memprof_chunk);
    /* Events that cannot reach the file are of no use. */
    if (!memprof_header->lost[MEMPROF_LOST_STORAGE])
        chunk.used = memprof_storage_block(MEMPROF_EVENTS, 0, size);
    if (!chunk.used)
        return false;
    chunk.encoder.unit_shift = LARGEST_UNIT_SHIFT;
    chunk.next =
        memprof_encode((uint8_t *)(chunk.used + 1), MEMPROF_EVENT_UNIT, LARGEST_UNIT_SHIFT);
    chunk.end = (uint8_t *)chunk.used + size;
    return true;
}

static uint8_t *put_time(uint8_t *out)
{
    uint64_t coarse_time = memprof_coarse_clock();
    if (chunk.until_clock-- > 0 && coarse_time == chunk.coarse_time)
        return out;
    uint64_t now = memprof_clock();
    /* A quiet program gets the exact time of every event. */
    bool is_busy =
        now - chunk.encoder.time < MEMPROF_CLOCK_RATE / 100000 && chunks_size > SMALLEST_CHUNK;
    chunk.until_clock = is_busy ? EVENTS_BETWEEN_CLOCKS : 0;
    chunk.coarse_time = coarse_time;
    return memprof_encode_time(out, &chunk.encoder, now);
}

void memprof_events_write(const struct memprof_context *context, struct memprof_event_record record)
{
    if (chunk.end - chunk.next < MEMPROF_LONGEST_EVENT &&
        !memprof_on_runtime_stack(start_chunk, 0, 0)) {
        memprof_lose(MEMPROF_LOST_EVENTS);
        return;
    }
    uint8_t *out =
        memprof_encode_owner(put_time(chunk.next), &chunk.encoder, context->index, record.heap);
    if (record.event == MEMPROF_EVENT_MARKER)
        out = memprof_encode(out, record.event, record.index);
    else
        out = memprof_encode_event(out, &chunk.encoder, record.event, record.index,
                                   (uintptr_t)record.block, record.size);
    chunk.next = out;
    memprof_keep_order();
    *chunk.used = (uint32_t)(out - (uint8_t *)(chunk.used + 1));
}
