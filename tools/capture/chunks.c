/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "capture/chunks.h"

#include "capture/limits.h"
#include "failure.h"

#include <inttypes.h>
#include <stddef.h>
#include <zlib.h>

enum {
    FRAME_SIZE = sizeof(struct memprof_chunk),
    MAGIC_SIZE = sizeof MEMPROF_CHUNK_MAGIC - 1,
    CHECKED_FRAME_SIZE = offsetof(struct memprof_chunk, frame_checksum),
    HEADER_FLAGS = offsetof(struct memprof_header, flags)
};

uint32_t chunk_checksum(const uint8_t *bytes, size_t length)
{
    return (uint32_t)adler32_z(1, bytes, length);
}

void chunk_put_frame(GByteArray *bytes, const struct chunk *chunk)
{
    bool big_endian = chunk->payload.big_endian;
    size_t start = bytes->len, length = cursor_left(&chunk->payload);
    g_byte_array_append(bytes, (const uint8_t *)MEMPROF_CHUNK_MAGIC, MAGIC_SIZE);
    put_number(bytes, MEMPROF_FORMAT_VERSION, 1, big_endian);
    put_number(bytes, big_endian ? MEMPROF_CHUNK_BIG_ENDIAN : 0, 1, big_endian);
    put_number(bytes, chunk->kind, 2, big_endian);
    put_number(bytes, chunk->sequence, 4, big_endian);
    put_number(bytes, length, 4, big_endian);
    put_number(bytes, chunk->owner, 4, big_endian);
    put_number(bytes, chunk->offset, 4, big_endian);
    put_number(bytes, chunk_checksum(bytes->data + start, CHECKED_FRAME_SIZE), 4, big_endian);
    put_number(bytes, chunk_checksum(chunk->payload.next, length), 4, big_endian);
}

bool chunk_decode_frame(const uint8_t *bytes, struct chunk_frame *frame, struct chunk *chunk)
{
    struct cursor cursor = {.next = bytes + MAGIC_SIZE, .end = bytes + FRAME_SIZE};
    frame->version = cursor_byte(&cursor);
    frame->flags = cursor_byte(&cursor);
    cursor.big_endian = chunk->payload.big_endian = frame->flags & MEMPROF_CHUNK_BIG_ENDIAN;
    chunk->kind = (uint32_t)cursor_number(&cursor, 2);
    chunk->sequence = cursor_u32(&cursor);
    frame->length = cursor_u32(&cursor);
    chunk->owner = cursor_u32(&cursor);
    chunk->offset = cursor_u32(&cursor);
    uint32_t checksum = cursor_u32(&cursor);
    frame->payload_checksum = cursor_u32(&cursor);
    return checksum == chunk_checksum(bytes, CHECKED_FRAME_SIZE);
}

bool chunk_is_news(struct chunk *chunk, const struct chunk_frame *frame,
                   struct previous_chunk *previous)
{
    bool repeats = frame->flags & MEMPROF_CHUNK_REPEATED && previous->exists &&
                   previous->sequence == chunk->sequence;
    if (repeats && (!previous->damaged || chunk->damaged))
        return false;
    chunk->mends = repeats;
    *previous = (struct previous_chunk){true, chunk->damaged, chunk->sequence};
    return true;
}

static void skip_stray(struct chunk_reader *reader, size_t count)
{
    const uint8_t *bytes = source_window(&reader->source);
    if (count > 0 && (bytes[0] != 0 || memcmp(bytes, bytes + 1, count - 1) != 0))
        for (size_t i = 0; i < count; i++)
            reader->stray_bytes += bytes[i] != 0;
    source_skip(&reader->source, count);
}

/* Moves to the next magic number that has a frame's worth of bytes. */
static bool find_magic(struct chunk_reader *reader)
{
    struct source *source = &reader->source;
    while (reader->chunks_seen > 0 || source->position <= MAX_LEADING_BYTES) {
        size_t size = source_fill(source, FRAME_SIZE);
        if (size < FRAME_SIZE) {
            skip_stray(reader, size);
            break;
        }
        const uint8_t *window = source_window(source);
        const uint8_t *magic = memmem(window, size, MEMPROF_CHUNK_MAGIC, MAGIC_SIZE);
        if (magic == window)
            return true;
        skip_stray(reader, magic ? (size_t)(magic - window) : size - (MAGIC_SIZE - 1));
    }
    return false;
}

/* Damage to the one bit that says so must not switch all checksums off. */
static bool lost_its_seal(const struct cursor *header, uint32_t checksum)
{
    g_autofree uint8_t *copy = g_memdup2(header->next, cursor_left(header));
    copy[HEADER_FLAGS] |= MEMPROF_SEALED;
    return chunk_checksum(copy, cursor_left(header)) == checksum;
}

static void judge_payload(struct chunk_reader *reader, const struct chunk_frame *frame)
{
    struct chunk *chunk = &reader->chunk;
    size_t length = cursor_left(&chunk->payload);
    bool live = frame->flags & MEMPROF_CHUNK_LIVE;
    bool header = chunk->kind == MEMPROF_HEADER && chunk->offset == 0 && length > HEADER_FLAGS;
    if (header && live)
        reader->sealed = chunk->payload.next[HEADER_FLAGS] & MEMPROF_SEALED ||
                         lost_its_seal(&chunk->payload, frame->payload_checksum);
    else if (header)
        reader->sealed = chunk->payload.next[HEADER_FLAGS] & MEMPROF_SEALED;

    bool cut = length < frame->length;
    if (!cut && ((live && !reader->sealed) || reader->trusting ||
                 chunk_checksum(chunk->payload.next, length) == frame->payload_checksum))
        return;
    /* Live chunks come from files, where a short one was cut rather than garbled. */
    chunk->suspect = live && (cut || header);
    chunk->damaged = !chunk->suspect;
}

/* Returns false if it is no news. */
static bool take_chunk(struct chunk_reader *reader, const struct chunk_frame *frame)
{
    struct source *source = &reader->source;
    struct chunk *chunk = &reader->chunk;
    size_t length = source_fill(source, FRAME_SIZE + (size_t)frame->length) - FRAME_SIZE;
    length = MIN(length, frame->length);
    chunk->payload.next = source_window(source) + FRAME_SIZE;
    chunk->payload.end = chunk->payload.next + length;
    judge_payload(reader, frame);

    size_t size = FRAME_SIZE + length;
    if (chunk->damaged) {
        chunk->payload.end = chunk->payload.next;
        /* If bytes were lost, the next chunk starts inside this one. Look there, unless
           so many chunks overlap that looking would take quadratic time. */
        reader->wasted_bytes += length;
        if (reader->wasted_bytes <= 4 * source->position + MAX_TABLE_BYTES)
            size = SURE_FRAME_SIZE;
    }
    source_skip(source, size);
    if (!chunk_is_news(chunk, frame, &reader->previous))
        return false;
    chunk->run += chunk->sequence == 0 && reader->chunks_seen > 0 && !chunk->mends;
    chunk->stray_bytes_before = reader->stray_bytes;
    reader->stray_bytes = 0;
    reader->chunks_seen++;
    return true;
}

static bool accept_frame(const struct chunk_frame *frame, uint64_t position, GError **error)
{
    if (frame->version > MEMPROF_FORMAT_VERSION)
        return FAIL(error,
                    "the capture's format is version %u, but this memprof reads versions up to %d; "
                    "use a newer memprof",
                    frame->version, MEMPROF_FORMAT_VERSION);
    if (frame->length > MAX_TABLE_BYTES)
        return FAIL(error, "the chunk at byte %" PRIu64 " is over the limit of %d MiB", position,
                    MAX_TABLE_BYTES >> 20);
    return true;
}

const struct chunk *chunk_next(struct chunk_reader *reader, GError **error)
{
    struct source *source = &reader->source;
    if (reader->unread) {
        reader->unread = false;
        return &reader->chunk;
    }
    while (find_magic(reader)) {
        struct chunk_frame frame;
        reader->chunk = (struct chunk){.run = reader->chunk.run};
        bool sound = chunk_decode_frame(source_window(source), &frame, &reader->chunk);
        if (sound && reader->chunk.kind == MEMPROF_GUEST && !reader->gives_guests &&
            frame.length <= MAX_TABLE_BYTES) {
            size_t size = FRAME_SIZE + (size_t)frame.length, there = source_fill(source, size);
            source_skip(source, MIN(size, there));
            continue;
        }
        /* A later version may check its frames in another way. */
        if (!sound && (source->position != 0 || frame.version <= MEMPROF_FORMAT_VERSION))
            skip_stray(reader, 1);
        else if (!accept_frame(&frame, source->position, error))
            return NULL;
        else if (take_chunk(reader, &frame))
            return &reader->chunk;
    }
    if (source->read_error)
        (void)FAIL(error, "%s", g_strerror(source->read_error));
    return NULL;
}

struct cursor chunk_events(const struct chunk *chunk)
{
    struct cursor events = chunk->payload;
    size_t used = cursor_u32(&events);
    events.end = events.next + MIN(used, cursor_left(&events));
    return events;
}
