/* SPDX-License-Identifier: 0BSD */
#include "record/events.h"

#include "core/encode.h"

#include <string.h>

enum {
    SMALLEST_CHUNK = 16 << 10,
    LARGEST_CHUNK = 1 << 20,
    CHUNK_SHARE = 32, /* of those before it, so that the last one's unused end is small */
    LONGEST_EVENT = 6 + 6 * MEMPROF_LONGEST_NUMBER, /* with its time, context, heap and unit */
    LARGEST_UNIT_SHIFT = 4,
    EVENTS_BETWEEN_CLOCKS = 64
};

bool memprof_records_events;

/* Addresses are kept negated, so that the leak check takes none for a pointer. So are steps:
   a chunk's first is an address. */
struct step {
    uintptr_t negated_size, negated_end;
};

struct shape {
    uint32_t path_plus_one;
    size_t size;
    struct step step;
};

static uint64_t chunks_size;
static struct {
    uint32_t *used; /* the payload's first word */
    uint8_t *next, *end;
    uint64_t time, coarse_time;
    uint32_t context_index, heap, until_clock, unit_shift;
    struct step step, free_step;
    bool follows_allocation;
    struct shape shapes[MEMPROF_EVENT_SHAPES];
} chunk;

void memprof_events_after_fork(void)
{
    memset(&chunk, 0, sizeof chunk);
    chunks_size = 0;
}

static uint8_t *put(uint8_t *out, unsigned code, memprof_count operand)
{
    *out++ = (uint8_t)code;
    return memprof_encode_number(out, operand);
}

static MEMPROF_COLD bool start_chunk(void)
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
    chunk.next =
        put((uint8_t *)(chunk.used + 1), MEMPROF_EVENT_UNIT, chunk.unit_shift = LARGEST_UNIT_SHIFT);
    chunk.end = (uint8_t *)chunk.used + size;
    return true;
}

static uint8_t *put_setting(uint8_t *out, uint32_t context_index, uint32_t heap)
{
    uint64_t coarse_time = memprof_coarse_clock();
    if (chunk.until_clock-- == 0 || coarse_time != chunk.coarse_time) {
        uint64_t now = memprof_clock();
        out = put(out, MEMPROF_EVENT_TIME, now - chunk.time);
        /* A quiet program gets the exact time of every event. */
        bool is_busy =
            now - chunk.time < MEMPROF_CLOCK_RATE / 100000 && chunks_size > SMALLEST_CHUNK;
        chunk.until_clock = is_busy ? EVENTS_BETWEEN_CLOCKS : 0;
        chunk.time = now;
        chunk.coarse_time = coarse_time;
    }
    if (context_index != chunk.context_index)
        out = put(out, MEMPROF_EVENT_CONTEXT, chunk.context_index = context_index);
    if (heap != chunk.heap)
        out = put(out, MEMPROF_EVENT_HEAP, chunk.heap = heap);
    return out;
}

/* Moves on to BLOCK, and makes the unit divide that step. */
static uint8_t *take_step(uint8_t *out, const void *block)
{
    uintptr_t negated_end = -(uintptr_t)block;
    chunk.step = (struct step){negated_end - chunk.step.negated_end, negated_end};
    if (likely(chunk.step.negated_size % (1U << chunk.unit_shift) == 0))
        return out;
    chunk.unit_shift = (uint32_t)__builtin_ctzl(chunk.step.negated_size);
    return put(out, MEMPROF_EVENT_UNIT, chunk.unit_shift);
}

static uintptr_t coded_step(void)
{
    return memprof_zigzag((uintptr_t)((intptr_t)-chunk.step.negated_size >> chunk.unit_shift));
}

static uint8_t *put_allocation(uint8_t *out, uint32_t path, size_t size)
{
    unsigned number = memprof_hash_words(path, size) % MEMPROF_EVENT_SHAPES;
    struct shape old = chunk.shapes[number];
    chunk.shapes[number] = (struct shape){path + 1, size, chunk.step};
    if (old.path_plus_one != path + 1 || old.size != size) {
        out = memprof_encode_number(put(out, MEMPROF_EVENT_ALLOCATE + number, path), size);
        return memprof_encode_number(out, coded_step());
    }
    if (chunk.follows_allocation ? old.step.negated_size != chunk.step.negated_size
                                 : old.step.negated_end != chunk.step.negated_end)
        return put(out, MEMPROF_EVENT_ALLOCATE_AGAIN + number, coded_step());
    *out = (uint8_t)(MEMPROF_EVENT_ALLOCATE_AS_EXPECTED + number);
    return out + 1;
}

static uint8_t *put_free(uint8_t *out)
{
    bool is_in_step = chunk.step.negated_size == chunk.free_step.negated_size;
    chunk.free_step = chunk.step;
    /* Each of the two has as many codes as its first one's value. */
    uintptr_t step = coded_step();
    if (!is_in_step && step >= MEMPROF_EVENT_FREE_NEAR)
        return put(out, MEMPROF_EVENT_FREE_FAR + step % MEMPROF_EVENT_FREE_FAR,
                   step / MEMPROF_EVENT_FREE_FAR);
    *out = (uint8_t)(is_in_step ? MEMPROF_EVENT_FREE_IN_STEP : MEMPROF_EVENT_FREE_NEAR + step);
    return out + 1;
}

static uint8_t *put_event(uint8_t *out, struct memprof_event_record record)
{
    if (record.event == MEMPROF_EVENT_MARKER)
        return put(out, record.event, record.index);
    if (record.event == MEMPROF_EVENT_MOVED || record.event == MEMPROF_EVENT_UNMOVED) {
        *out = (uint8_t)record.event;
        return out + 1;
    }
    out = take_step(out, record.block);
    if (record.event == MEMPROF_EVENT_ALLOCATE) {
        out = put_allocation(out, record.index, record.size);
    } else if (record.event == MEMPROF_EVENT_FREE) {
        out = put_free(out);
    } else if (record.event == MEMPROF_EVENT_FAULT) {
        out = memprof_encode_number(put(out, record.event, record.index), coded_step());
        out = memprof_encode_number(out, record.size);
    } else {
        out = put(out, record.event, coded_step());
    }
    chunk.follows_allocation = record.event == MEMPROF_EVENT_ALLOCATE;
    return out;
}

void memprof_events_write(const struct memprof_context *context, struct memprof_event_record record)
{
    if (chunk.end - chunk.next < LONGEST_EVENT && !start_chunk()) {
        memprof_lose(MEMPROF_LOST_EVENTS);
        return;
    }
    uint8_t *out = put_event(put_setting(chunk.next, context->index, record.heap), record);
    chunk.next = out;
    memprof_keep_order();
    *chunk.used = (uint32_t)(out - (uint8_t *)(chunk.used + 1));
}
