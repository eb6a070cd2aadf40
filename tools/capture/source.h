/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A window onto a capture's bytes, which may be compressed. It reads rather than
   maps, so a file that shrinks is no danger and a long one takes no memory. */
#ifndef MEMPROF_CAPTURE_SOURCE_H
#define MEMPROF_CAPTURE_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

struct capture_file {
    int descriptor; /* seekable */
    uint64_t size;
    void (*progress)(uint64_t done, uint64_t total); /* may be null */
    bool is_running, has_running_guest;              /* see processes.h */
};

/* PATH may be a pipe, or "-" for stdin. */
bool capture_file_open(struct capture_file *file, const char *path, GError **error);
/* Gives it an empty file that has no name. The old descriptor stays open. */
bool capture_file_make_temporary(struct capture_file *file, GError **error);

struct source {
    const struct capture_file *file;
    uint64_t file_offset;
    uint64_t position; /* of the window, in the uncompressed bytes */
    uint8_t *buffer;
    size_t start, end, capacity;
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer compressed;
    uint8_t *compressed_bytes;
    size_t next_input; /* what the decompressor asks for; 0 between frames */
    bool ended;
    bool broken;    /* the compressed stream is cut or damaged */
    int read_error; /* an errno, or 0 */
};

void source_open(struct source *source, const struct capture_file *file);
void source_close(struct source *source);

/* Widens the window to WANTED bytes, or to the end of the file, and returns its size. */
size_t source_fill(struct source *source, size_t wanted);

/* Gives back the memory that a long chunk took. It moves the window. */
void source_trim(struct source *source);

static inline const uint8_t *source_window(const struct source *source)
{
    return source->buffer + source->start;
}

static inline void source_skip(struct source *source, size_t count)
{
    source->start += count;
    source->position += count;
}

#endif
