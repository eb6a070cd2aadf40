/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "capture/source.h"

#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

bool capture_file_make_temporary(struct capture_file *file, GError **error)
{
    g_autofree char *name = NULL;
    file->descriptor = g_file_open_tmp("memprof-XXXXXX", &name, error);
    if (file->descriptor >= 0)
        unlink(name);
    return file->descriptor >= 0;
}

/* Events are read more than once, which a pipe does not allow. */
static bool spool(struct capture_file *file, GError **error)
{
    g_autoptr(GInputStream) input = g_unix_input_stream_new(file->descriptor, TRUE);
    if (!capture_file_make_temporary(file, error))
        return false;
    g_autoptr(GOutputStream) output = g_unix_output_stream_new(file->descriptor, FALSE);
    gssize size = g_output_stream_splice(output, input, G_OUTPUT_STREAM_SPLICE_NONE, NULL, error);
    file->size = (uint64_t)size;
    return size >= 0;
}

bool capture_file_open(struct capture_file *file, const char *path, GError **error)
{
    file->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return FAIL(error, "%s", g_strerror(errno));
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return spool(file, error);
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "is a %s, not a capture",
                    S_ISDIR(status.st_mode) ? "directory" : "device");
    file->size = (uint64_t)status.st_size;
    return true;
}

static size_t read_file(struct source *source, uint8_t *into, size_t room)
{
    const struct capture_file *file = source->file;
    ssize_t count =
        TEMP_FAILURE_RETRY(pread(file->descriptor, into, room, (off_t)source->file_offset));
    if (count < 0) {
        source->read_error = errno;
        return 0;
    }
    source->file_offset += (uint64_t)count;
    if (file->progress && source->file_offset < file->size)
        file->progress(source->file_offset, file->size);
    return (size_t)count;
}

static size_t decompress(struct source *source, void *into, size_t room)
{
    ZSTD_outBuffer output = {into, room, 0};
    ZSTD_inBuffer *input = &source->compressed;
    while (output.pos == 0) {
        if (input->pos == input->size) {
            size_t count = read_file(source, source->compressed_bytes, READ_SIZE);
            *input = (ZSTD_inBuffer){source->compressed_bytes, count, 0};
        }
        bool starved = input->size == 0;
        if (starved && source->next_input == 0)
            break;
        /* A block at a time: an error would discard the sound blocks of the same call. */
        ZSTD_inBuffer block = *input;
        block.size = MIN(input->size, input->pos + MAX(source->next_input, 1));
        size_t result = ZSTD_decompressStream(source->decompressor, &output, &block);
        input->pos = block.pos;
        source->next_input = MIN(result, READ_SIZE);
        if (ZSTD_isError(result) || (starved && output.pos == 0 && result != 0)) {
            source->broken = source->ended = true;
            break;
        }
    }
    return output.pos;
}

void source_open(struct source *source, const struct capture_file *file)
{
    *source = (struct source){.file = file, .buffer = g_malloc(READ_SIZE), .capacity = READ_SIZE};
    uint32_t magic = 0;
    if (pread(file->descriptor, &magic, sizeof magic, 0) == sizeof magic &&
        GUINT32_FROM_LE(magic) == ZSTD_MAGICNUMBER) {
        source->decompressor = ZSTD_createDCtx();
        source->compressed_bytes = g_malloc(READ_SIZE);
    }
}

void source_close(struct source *source)
{
    if (source->file && source->file->progress)
        source->file->progress(source->file->size, source->file->size);
    ZSTD_freeDCtx(source->decompressor);
    g_free(source->compressed_bytes);
    g_free(source->buffer);
    *source = (struct source){0};
}

/* The buffer grows only as bytes arrive, whatever length a chunk claims. */
static void make_room(struct source *source, size_t wanted)
{
    if (source->start > 0) {
        source->end -= source->start;
        memmove(source->buffer, source_window(source), source->end);
        source->start = 0;
    }
    if (source->end == source->capacity) {
        source->capacity = MIN(2 * source->capacity, wanted + READ_SIZE);
        source->buffer = g_realloc(source->buffer, source->capacity);
    }
}

void source_trim(struct source *source)
{
    if (source->capacity == READ_SIZE)
        return;
    make_room(source, 0);
    source->capacity = source->end + READ_SIZE;
    source->buffer = g_realloc(source->buffer, source->capacity);
}

size_t source_fill(struct source *source, size_t wanted)
{
    while (source->end - source->start < wanted && !source->ended) {
        make_room(source, wanted);
        uint8_t *into = source->buffer + source->end;
        size_t room = MIN(source->capacity - source->end, READ_SIZE);
        size_t count =
            source->decompressor ? decompress(source, into, room) : read_file(source, into, room);
        source->end += count;
        source->ended |= count == 0;
    }
    return source->end - source->start;
}
