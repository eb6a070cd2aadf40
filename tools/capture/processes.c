/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "capture/processes.h"

#include "capture/chunks.h"
#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FRAME_SIZE = sizeof(struct memprof_chunk) };

struct piece {
    uint32_t guest;
    uint64_t offset, length;
};

/* The kernel drops a lock when its process ends, however that comes about. */
bool capture_host_is_running(int descriptor)
{
    if (flock(descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    return false;
}

/* Guest 0 stands for any. */
static bool guest_is_running(int descriptor, uint32_t guest)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = guest, .l_len = guest != 0};
    return fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool has_guests(int descriptor)
{
    uint8_t bytes[FRAME_SIZE];
    struct chunk_frame frame;
    struct chunk chunk = {0};
    return pread(descriptor, bytes, sizeof bytes, MEMPROF_GUESTS_SIGN) == sizeof bytes &&
           chunk_decode_frame(bytes, &frame, &chunk) && chunk.kind == MEMPROF_GUEST;
}

static int compare_pieces(gconstpointer left, gconstpointer right)
{
    const struct piece *a = left, *b = right;
    return (a->guest > b->guest) - (a->guest < b->guest);
}

/* By guest, and for each in the order of the file. */
static GArray *list_pieces(int descriptor)
{
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    struct chunk_reader reader = {.gives_guests = true, .trusting = true};
    const struct capture_file file = {.descriptor = descriptor};
    source_open(&reader.source, &file);
    for (const struct chunk *chunk; (chunk = chunk_next(&reader, NULL));) {
        size_t length = cursor_left(&chunk->payload);
        struct piece piece = {chunk->owner, reader.source.position - length, length};
        if (chunk->kind == MEMPROF_GUEST && chunk->owner != 0 && length > 0)
            g_array_append_val(pieces, piece);
    }
    source_close(&reader.source);
    g_array_sort(pieces, compare_pieces);
    return pieces;
}

static bool copy_bytes(int from, uint64_t offset, uint64_t length, int to, GError **error)
{
    char buffer[1 << 16];
    for (ssize_t count; length > 0; offset += (uint64_t)count, length -= (uint64_t)count) {
        count = pread(from, buffer, MIN(length, sizeof buffer), (off_t)offset);
        if (count == 0)
            break;
        if (count < 0 || (count = write(to, buffer, (size_t)count)) < 0)
            return FAIL(error, "cannot copy a child's capture: %s", g_strerror(errno));
    }
    return true;
}

/* Copies the guest whose first piece is at *INDEX, and moves that on to the next guest's. */
static bool copy_guest(int from, const GArray *pieces, uint32_t *index, int to, GError **error)
{
    const struct piece *all = (const void *)pieces->data;
    for (uint32_t guest = all[*index].guest; *index < pieces->len && all[*index].guest == guest;
         ++*index)
        if (!copy_bytes(from, all[*index].offset, all[*index].length, to, error))
            return false;
    return true;
}

static void end_if_running(int descriptor, off_t start, uint8_t new_state)
{
    off_t place = start + FRAME_SIZE + (off_t)offsetof(struct memprof_header, state);
    uint8_t state;
    if (pread(descriptor, &state, 1, place) == 1 && state == MEMPROF_RUNNING)
        (void)!pwrite(descriptor, &new_state, 1, place);
}

static bool append_guests(struct capture_file *file, int original, GError **error)
{
    g_autoptr(GArray) pieces = list_pieces(original);
    if (!copy_bytes(original, 0, UINT64_MAX, file->descriptor, error))
        return false;
    for (uint32_t i = 0; i < pieces->len;) {
        off_t start = lseek(file->descriptor, 0, SEEK_CUR);
        bool is_running = guest_is_running(original, g_array_index(pieces, struct piece, i).guest);
        if (!copy_guest(original, pieces, &i, file->descriptor, error))
            return false;
        /* The copy is whole up to this moment. */
        if (is_running)
            end_if_running(file->descriptor, start, MEMPROF_FLUSHED);
        file->has_running_guest |= is_running;
    }
    file->size = (uint64_t)lseek(file->descriptor, 0, SEEK_CUR);
    return true;
}

bool capture_file_find_writers(struct capture_file *file, GError **error)
{
    int original = file->descriptor;
    file->is_running = capture_host_is_running(original);
    if (!has_guests(original))
        return true;
    bool done = capture_file_make_temporary(file, error) && append_guests(file, original, error);
    close(original);
    return done;
}

static uint64_t field_at(struct cursor record, size_t offset, unsigned size)
{
    record.next += MIN(offset, cursor_left(&record));
    return cursor_number(&record, size);
}

static bool read_origin_at(int descriptor, uint64_t offset, struct capture_origin *origin)
{
    const struct capture_file file = {.descriptor = descriptor};
    struct chunk_reader reader = {0};
    source_open(&reader.source, &file);
    reader.source.file_offset = offset;
    const struct chunk *chunk = chunk_next(&reader, NULL);
    bool is_header = chunk && chunk->kind == MEMPROF_HEADER && !chunk->damaged;
    if (is_header) {
        struct cursor header = chunk->payload;
        uint64_t date = field_at(header, offsetof(struct memprof_header, start_date), 8),
                 start = field_at(header, offsetof(struct memprof_process_header, run_start), 8);
        origin->process = (uint32_t)field_at(header, offsetof(struct memprof_header, process), 4);
        origin->is_preloaded =
            field_at(header, offsetof(struct memprof_process_header, flags), 4) & MEMPROF_PRELOADED;
        origin->run_start = start ? start : date * 1000000000;
    }
    source_close(&reader.source);
    return is_header;
}

bool capture_read_origin(const char *path, struct capture_origin *origin)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = descriptor >= 0 && read_origin_at(descriptor, 0, origin);
    if (descriptor >= 0)
        close(descriptor);
    return is_read;
}

void capture_note_exit(const char *path, uint32_t process)
{
    struct capture_origin origin;
    int descriptor = capture_read_origin(path, &origin) && origin.process == process
                         ? open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC)
                         : -1;
    if (descriptor < 0)
        return;
    if (!capture_host_is_running(descriptor))
        end_if_running(descriptor, 0, MEMPROF_EXITED);
    close(descriptor);
}

/* Names it as the runtime would have. */
static int create_for_guest(const char *path, uint32_t process, GPtrArray *files)
{
    for (unsigned collisions = 0;; collisions++) {
        g_autofree char *name = collisions ? g_strdup_printf("%s.%u.%u", path, process, collisions)
                                           : g_strdup_printf("%s.%u", path, process);
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (descriptor >= 0)
            g_ptr_array_add(files, g_steal_pointer(&name));
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

static bool move_guests_out(const char *path, int host, GPtrArray *files, GError **error)
{
    g_autoptr(GArray) pieces = list_pieces(host);
    for (uint32_t i = 0; i < pieces->len;) {
        struct capture_origin origin = {0};
        read_origin_at(host, g_array_index(pieces, struct piece, i).offset, &origin);
        int guest = create_for_guest(path, origin.process, files);
        if (guest < 0)
            return FAIL(error, "cannot write %s.%u: %s", path, origin.process, g_strerror(errno));
        bool is_copied = copy_guest(host, pieces, &i, guest, error);
        close(guest);
        if (!is_copied)
            return false;
    }
    static const uint8_t no_sign[FRAME_SIZE];
    return pwrite(host, no_sign, sizeof no_sign, MEMPROF_GUESTS_SIGN) == sizeof no_sign ||
           FAIL(error, "cannot write %s: %s", path, g_strerror(errno));
}

bool capture_move_guests_out(const char *path, GPtrArray *files, GError **error)
{
    int host = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (host < 0)
        return true;
    uint32_t known = files->len;
    bool done = !has_guests(host) || capture_host_is_running(host) || guest_is_running(host, 0) ||
                move_guests_out(path, host, files, error);
    close(host);
    /* They are still in the host's file, and must not count twice. */
    for (; !done && files->len > known; g_ptr_array_remove_index(files, known))
        unlink(files->pdata[known]);
    return done;
}
