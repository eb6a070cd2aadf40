/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "receive/splitter.h"

enum {
    FRAME_SIZE = sizeof(struct memprof_chunk),
    MAGIC_SIZE = sizeof MEMPROF_CHUNK_MAGIC - 1,
    LONGEST_PAYLOAD = 9 << 20, /* above the largest buffer of events */
    ESCAPE = 0x1b
};

void splitter_feed(struct splitter *splitter, const uint8_t *bytes, size_t length)
{
    g_byte_array_remove_range(splitter->pending, 0, (guint)splitter->next);
    g_byte_array_append(splitter->pending, bytes, (guint)length);
    splitter->next = 0;
}

/* The remains of a chunk look like any other bytes, and must not drive a terminal. */
static void pass_byte(struct splitter *splitter)
{
    uint8_t byte = splitter->pending->data[splitter->next++];
    if (splitter->debris > 0)
        splitter->debris--;
    else if (!g_ascii_iscntrl(byte) || g_ascii_isspace(byte) ||
             (byte == ESCAPE && !splitter->console_is_terminal))
        (void)fputc(byte, splitter->console);
}

enum finding { TEXT, TOO_SHORT, COPY, CHUNK };

static enum finding examine(struct splitter *splitter, const uint8_t *bytes, size_t available)
{
    if (memcmp(bytes, MEMPROF_CHUNK_MAGIC, MIN(available, MAGIC_SIZE)) != 0)
        return TEXT;
    if (available < FRAME_SIZE)
        return splitter->ended ? TEXT : TOO_SHORT;
    struct chunk *chunk = &splitter->chunk;
    struct chunk_frame frame;
    *chunk = (struct chunk){0};
    if (!chunk_decode_frame(bytes, &frame, chunk) || frame.version > MEMPROF_FORMAT_VERSION ||
        frame.length > LONGEST_PAYLOAD) {
        splitter->debris = MAX(splitter->debris, FRAME_SIZE);
        return TEXT;
    }
    size_t length = frame.length;
    bool is_cut = available < FRAME_SIZE + length;
    if (is_cut && !splitter->ended)
        return TOO_SHORT;

    const uint8_t *payload = bytes + FRAME_SIZE;
    chunk->damaged = is_cut || chunk_checksum(payload, length) != frame.payload_checksum;
    /* If bytes were lost, the next chunk starts inside this one. */
    size_t size = chunk->damaged ? SURE_FRAME_SIZE : FRAME_SIZE + length;
    splitter->debris = FRAME_SIZE + length - size;
    splitter->next += size;
    chunk->payload.next = payload;
    chunk->payload.end = chunk->damaged ? payload : payload + length;
    return chunk_is_news(chunk, &frame, &splitter->previous) ? CHUNK : COPY;
}

const struct chunk *splitter_next(struct splitter *splitter)
{
    enum finding finding = TEXT;
    while ((finding == TEXT || finding == COPY) && splitter->next < splitter->pending->len) {
        finding = examine(splitter, splitter->pending->data + splitter->next,
                          splitter->pending->len - splitter->next);
        if (finding == TEXT)
            pass_byte(splitter);
    }
    return finding == CHUNK ? &splitter->chunk : NULL;
}
