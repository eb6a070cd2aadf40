/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Changes one chunk and mends its checksums, which blind changes would never get past. */
#include "config.h"

#include "tests/mutator.h"

#include "capture/chunks.h"

#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

enum { FRAME_SIZE = sizeof(struct memprof_chunk), MAGIC_SIZE = sizeof MEMPROF_CHUNK_MAGIC - 1 };

static unsigned below(unsigned *seed, size_t limit)
{
    return (unsigned)rand_r(seed) % (unsigned)limit;
}

/* Any of the frames in the bytes, or null. */
static const uint8_t *pick_frame(const uint8_t *next, const uint8_t *end, unsigned *seed)
{
    const uint8_t *picked = NULL;
    for (unsigned seen = 1;
         (next = memmem(next, (size_t)(end - next), MEMPROF_CHUNK_MAGIC, MAGIC_SIZE)) &&
         end - next >= FRAME_SIZE;
         next += FRAME_SIZE, seen++)
        picked = below(seed, seen) == 0 ? next : picked;
    return picked;
}

static struct chunk chunk_at(const uint8_t *frame, const uint8_t *end)
{
    struct chunk chunk = {0};
    struct chunk_frame fields;
    chunk_decode_frame(frame, &fields, &chunk);
    chunk.payload.next = frame + FRAME_SIZE;
    chunk.payload.end = chunk.payload.next + MIN(fields.length, end - chunk.payload.next);
    return chunk;
}

static void change_frame(struct chunk *chunk, unsigned *seed)
{
    enum { KINDS = 0x30 };
    uint32_t *fields[] = {&chunk->kind, &chunk->sequence, &chunk->owner, &chunk->offset};
    uint32_t *field = fields[below(seed, G_N_ELEMENTS(fields))];
    if (below(seed, 4) > 0)
        *field = below(seed, field == &chunk->kind ? KINDS : 4);
    else
        LLVMFuzzerMutate((uint8_t *)field, sizeof *field, sizeof *field);
}

/* Most changes keep the size, and so the records after them. */
static void change_payload(GByteArray *payload, const struct chunk *chunk, unsigned *seed)
{
    enum { WINDOW = 8, GROWTH = 64 };
    size_t size = payload->len;
    if (size > 0 && below(seed, 3) > 0) {
        size_t start = below(seed, size), width = 1 + below(seed, MIN(size - start, WINDOW));
        LLVMFuzzerMutate(payload->data + start, width, width);
        return;
    }
    g_byte_array_set_size(payload, (guint)size + GROWTH);
    g_byte_array_set_size(payload, (guint)LLVMFuzzerMutate(payload->data, size, payload->len));
    if (chunk->kind != MEMPROF_EVENTS || payload->len < sizeof(uint32_t))
        return;
    uint32_t used = payload->len - sizeof used;
    used = chunk->payload.big_endian ? GUINT32_TO_BE(used) : GUINT32_TO_LE(used);
    memcpy(payload->data, &used, sizeof used);
}

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed)
{
    enum { BLIND, CHOICE, OTHER_CHOICE, FRAME, REMOVE, COPY, WAYS = 20 };
    const uint8_t *end = input + size, *frame = pick_frame(input, end, &seed);
    unsigned way = below(&seed, WAYS);
    if ((way == CHOICE || way == OTHER_CHOICE) && size > sizeof(struct choice)) {
        input[below(&seed, sizeof(struct choice))] = (uint8_t)below(&seed, UINT8_MAX + 1);
        return size;
    }
    if (way == BLIND || !frame)
        return LLVMFuzzerMutate(input, size, room);

    struct chunk chunk = chunk_at(frame, end);
    const uint8_t *rest = way == COPY ? frame : chunk.payload.end;
    g_autoptr(GByteArray) payload = g_byte_array_sized_new(1);
    g_byte_array_append(payload, chunk.payload.next, (guint)cursor_left(&chunk.payload));
    if (way == FRAME || way == COPY)
        change_frame(&chunk, &seed);
    else
        change_payload(payload, &chunk, &seed);
    chunk.payload.next = payload->data;
    chunk.payload.end = payload->data + payload->len;

    g_autoptr(GByteArray) result = g_byte_array_sized_new((guint)size + 1);
    g_byte_array_append(result, input, (guint)(frame - input));
    if (way != REMOVE) {
        chunk_put_frame(result, &chunk);
        g_byte_array_append(result, payload->data, payload->len);
    }
    g_byte_array_append(result, rest, (guint)(end - rest));
    size = MIN(result->len, room);
    memcpy(input, result->data, size);
    return size;
}
