/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "receive/recording.h"

#include "cli/output.h"
#include "failure.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>

enum { MOST_CHUNKS_IN_A_FLUSH = 1 << 20 };

static bool is_header(const struct chunk *chunk)
{
    return chunk->kind == MEMPROF_HEADER && chunk->offset == 0 &&
           cursor_left(&chunk->payload) >= sizeof(struct memprof_header);
}

/* The chunk and its payload, in one block. */
static struct chunk *copy_chunk(const struct chunk *chunk)
{
    size_t length = cursor_left(&chunk->payload);
    struct chunk *copy = g_malloc(sizeof *copy + length);
    *copy = *chunk;
    copy->payload.next = memcpy(copy + 1, chunk->payload.next, length);
    copy->payload.end = copy->payload.next + length;
    return copy;
}

static void write_chunk(FILE *file, const struct chunk *chunk, uint32_t first_sequence)
{
    g_autofree struct chunk *copy = copy_chunk(chunk);
    copy->sequence -= first_sequence;
    if (is_header(copy)) {
        uint32_t chunks = copy->sequence + 1;
        chunks = copy->payload.big_endian ? GUINT32_TO_BE(chunks) : GUINT32_TO_LE(chunks);
        memcpy((uint8_t *)(copy + 1) + offsetof(struct memprof_header, chunks), &chunks,
               sizeof chunks);
    }
    g_autoptr(GByteArray) frame = g_byte_array_new();
    chunk_put_frame(frame, copy);
    (void)fwrite(frame->data, 1, frame->len, file);
    (void)fwrite(copy->payload.next, 1, cursor_left(&copy->payload), file);
}

static bool write_flush(FILE *file, void *data, GError **error G_GNUC_UNUSED)
{
    const struct recording *recording = data;
    for (guint i = 0; recording->flush && i < recording->flush->len; i++)
        write_chunk(file, recording->flush->pdata[i], recording->first_sequence);
    return true;
}

/* Replaces the file with the flush in hand, if there is one. */
static bool rewrite(struct recording *recording, GError **error)
{
    g_clear_pointer(&recording->file, fclose);
    recording->lost_chunks = 0;
    if (!output_write(recording->file_name, write_flush, recording, error))
        return false;
    recording->file = fopen(recording->file_name, "abe");
    return recording->file ||
           FAIL(error, "cannot write %s: %s", recording->file_name, g_strerror(errno));
}

static bool begin_run(struct recording *recording, GError **error)
{
    recording_close(recording);
    recording->file_name = ++recording->runs == 1
                               ? g_strdup(recording->name)
                               : g_strdup_printf("%s.%u", recording->name, recording->runs);
    recording->next_sequence = recording->first_sequence = 0;
    return rewrite(recording, error);
}

static void forget_flush(struct recording *recording)
{
    g_clear_pointer(&recording->flush, g_ptr_array_unref);
}

/* Returns whether CHUNK ends a whole flush of totals. */
static bool follow_flush(struct recording *recording, const struct chunk *chunk)
{
    bool closes = false;
    if (is_header(chunk)) {
        uint8_t flags = chunk->payload.next[offsetof(struct memprof_header, flags)];
        closes = chunk->payload.next[offsetof(struct memprof_header, state)] != MEMPROF_RUNNING;
        recording->flushes += closes;
        if (!closes) {
            forget_flush(recording);
            if (!(flags & (MEMPROF_HAS_EVENTS | MEMPROF_STREAMS_TRACE)))
                recording->flush = g_ptr_array_new_with_free_func(g_free);
        }
    }
    if (recording->flush && recording->flush->len == MOST_CHUNKS_IN_A_FLUSH)
        forget_flush(recording);
    if (recording->flush)
        g_ptr_array_add(recording->flush, copy_chunk(chunk));
    return closes && recording->flush;
}

bool recording_add(struct recording *recording, const struct chunk *chunk, GError **error)
{
    if (chunk->damaged && !recording->file_name)
        return true;
    if (chunk->mends && recording->file_name) {
        recording->lost_chunks--;
        recording->next_sequence--;
    }
    if ((!recording->file_name || chunk->sequence < recording->next_sequence) &&
        !begin_run(recording, error))
        return false;
    uint64_t lost = (uint64_t)chunk->sequence - recording->next_sequence + chunk->damaged;
    recording->lost_chunks += lost;
    recording->next_sequence = chunk->sequence + 1;
    if (lost)
        forget_flush(recording);
    if (chunk->damaged)
        return true;

    if (follow_flush(recording, chunk)) {
        recording->first_sequence = ((struct chunk *)recording->flush->pdata[0])->sequence;
        bool written = rewrite(recording, error);
        forget_flush(recording);
        return written;
    }
    write_chunk(recording->file, chunk, recording->first_sequence);
    return (fflush(recording->file) == 0 && !ferror(recording->file)) ||
           FAIL(error, "cannot write %s: %s", recording->file_name, g_strerror(errno));
}

void recording_close(struct recording *recording)
{
    if (recording->file && recording->lost_chunks)
        g_printerr("memprof receive: wrote %s; chunks lost or damaged: %" PRIu64 "\n",
                   recording->file_name, recording->lost_chunks);
    else if (recording->file)
        g_printerr("memprof receive: wrote %s\n", recording->file_name);
    g_clear_pointer(&recording->file, fclose);
    g_clear_pointer(&recording->file_name, g_free);
    forget_flush(recording);
}
