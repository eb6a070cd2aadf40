/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "capture/run.h"

#include "capture/limits.h"
#include "capture/records.h"
#include "failure.h"

#include <memprof/resident.h>
#include <memprof/trace.h>

static uint64_t table_key(uint32_t kind, uint32_t owner)
{
    return (uint64_t)kind << 48 | owner;
}

static void table_free(gpointer data)
{
    struct table *table = data;
    g_byte_array_unref(table->bytes);
    g_free(table);
}

static struct table *table_for(struct run *run, const struct chunk *chunk)
{
    uint64_t key = table_key(chunk->kind, chunk->owner);
    struct table *table = g_hash_table_lookup(run->tables, &key);
    if (!table) {
        table = g_new(struct table, 1);
        *table = (struct table){key, chunk->kind, chunk->owner, g_byte_array_new()};
        g_hash_table_insert(run->tables, &table->key, table);
    }
    return table;
}

/* Mapped tables are mostly zeros, which need no memory. */
static size_t without_trailing_zeros(const uint8_t *bytes, size_t length)
{
    static const uint8_t zeros[256];
    while (length >= sizeof zeros && !memcmp(bytes + length - sizeof zeros, zeros, sizeof zeros))
        length -= sizeof zeros;
    while (length > 0 && bytes[length - 1] == 0)
        length--;
    return length;
}

/* The table that a chunk belongs to, with room for its bytes up to END; or null. */
static GByteArray *widen_table(struct run *run, const struct chunk *chunk, uint64_t end,
                               GError **error)
{
    GByteArray *bytes = table_for(run, chunk)->bytes;
    size_t old_size = bytes->len;
    if (g_hash_table_size(run->tables) > MAX_TABLES) {
        (void)FAIL(error, "it has more tables than the limit of %d", MAX_TABLES);
        return NULL;
    }
    if (end <= old_size)
        return bytes;
    if (run->table_bytes + end - old_size > MAX_TABLE_BYTES) {
        (void)FAIL(error, "its tables are over the limit of %d MiB", MAX_TABLE_BYTES >> 20);
        return NULL;
    }
    run->table_bytes += end - old_size;
    g_byte_array_set_size(bytes, (guint)end);
    memset(bytes->data + old_size, 0, end - old_size);
    return bytes;
}

static bool store_piece(struct run *run, const struct chunk *chunk, GError **error)
{
    size_t length = cursor_left(&chunk->payload);
    size_t used = without_trailing_zeros(chunk->payload.next, length);
    GByteArray *bytes = widen_table(run, chunk, used ? (uint64_t)chunk->offset + used : 0, error);
    if (bytes && chunk->offset < bytes->len)
        memcpy(bytes->data + chunk->offset, chunk->payload.next,
               MIN(length, bytes->len - chunk->offset));
    return bytes != NULL;
}

/* One table has the sum, as each of a thousand threads may have megabytes of them. */
static bool add_counters(struct run *run, const struct chunk *chunk, GError **error)
{
    enum { COUNTER = sizeof(uint64_t) };
    size_t used = without_trailing_zeros(chunk->payload.next, cursor_left(&chunk->payload));
    size_t counters = MIN((used + COUNTER - 1) / COUNTER, cursor_left(&chunk->payload) / COUNTER);
    GByteArray *bytes =
        widen_table(run, &(struct chunk){.kind = MEMPROF_COUNTERS},
                    counters ? (uint64_t)chunk->offset + counters * COUNTER : 0, error);
    for (size_t i = 0; bytes && i < counters; i++) {
        uint64_t sum, count;
        memcpy(&sum, bytes->data + chunk->offset + i * COUNTER, COUNTER);
        memcpy(&count, chunk->payload.next + i * COUNTER, COUNTER);
        sum = run->big_endian ? GUINT64_TO_BE(GUINT64_FROM_BE(sum) + GUINT64_FROM_BE(count))
                              : GUINT64_TO_LE(GUINT64_FROM_LE(sum) + GUINT64_FROM_LE(count));
        memcpy(bytes->data + chunk->offset + i * COUNTER, &sum, COUNTER);
    }
    return bytes != NULL;
}

static bool store_columns(struct run *run, const struct chunk *chunk, GError **error)
{
    size_t width = chunk->offset, count = width ? cursor_left(&chunk->payload) / width : 0;
    if (count == 0)
        return true;
    const struct chunk plain = {chunk->kind - HOST_IN_COLUMNS, .owner = chunk->owner};
    GByteArray *rows = widen_table(run, &plain, count * width, error);
    const uint8_t *next = chunk->payload.next;
    for (size_t column = 0; rows && column < width; column++)
        for (size_t row = 0, byte = 0; row < count; row++)
            rows->data[row * width + column] = (uint8_t)(byte += *next++);
    if (rows)
        g_byte_array_set_size(rows, (guint)without_trailing_zeros(rows->data, rows->len));
    return rows != NULL;
}

static bool store_chunk(struct run *run, const struct chunk *chunk, GError **error)
{
    run->damage.stray_bytes += chunk->stray_bytes_before;
    run->damage.damaged_chunks += chunk->damaged || chunk->suspect;
    run->damage.damaged_chunks -= chunk->mends;
    run->has_mended_chunks |= chunk->mends;
    if (chunk->damaged)
        return true;
    if (chunk->kind == MEMPROF_HEADER)
        run->big_endian = chunk->payload.big_endian;
    if (chunk->kind >= HOST_IN_COLUMNS)
        return store_columns(run, chunk, error);
    if (chunk->kind == MEMPROF_COUNTERS)
        return add_counters(run, chunk, error);
    if (chunk->kind == MEMPROF_TRACE_STREAM_BLOCK) {
        run->trace_chunks++;
        return true;
    }
    if (chunk->kind != MEMPROF_EVENTS)
        return store_piece(run, chunk, error);
    struct cursor events = chunk_events(chunk);
    run->event_bytes += cursor_left(&events);
    run->event_chunks += cursor_left(&events) > 0;
    return true;
}

/* An array grows in powers of two. */
static void drop_spare_room(G_GNUC_UNUSED gpointer key, gpointer value, G_GNUC_UNUSED gpointer data)
{
    struct table *table = value;
    size_t size = table->bytes->len;
    table->bytes =
        g_byte_array_new_take(g_realloc(g_byte_array_free(table->bytes, FALSE), size), size);
}

static bool has_header(struct run *run)
{
    run->header = record_header(run);
    unsigned word = run->header.word_size, count = run->header.count_size;
    return (word == 4 || word == 8) && (count == 4 || count == 8);
}

static void add_packed_damage(struct run *run)
{
    struct cursor packed = run_table(run, HOST_DAMAGE, 0);
    run->damage.missing_chunks += cursor_uleb(&packed);
    run->damage.damaged_chunks += cursor_uleb(&packed);
    run->damage.stray_bytes += cursor_uleb(&packed);
    run->damage.cut |= cursor_uleb(&packed) != 0;
}

static bool read_chunks(struct run *run, struct chunk_reader *reader, GError **error)
{
    uint64_t seen = 0, expected = 0;
    GError *failure = NULL;
    const struct chunk *chunk;
    while ((chunk = chunk_next(reader, &failure)) && (seen == 0 || chunk->run == run->index)) {
        run->index = chunk->run;
        if (chunk->sequence != MEMPROF_NO_SEQUENCE && !chunk->mends) {
            seen++;
            expected = MAX(expected, (uint64_t)chunk->sequence + 1);
        }
        if (!store_chunk(run, chunk, error))
            return false;
    }
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    reader->unread = chunk != NULL;
    if (has_header(run))
        expected = MAX(expected, run->header.chunks);
    run->damage.missing_chunks = expected > seen ? expected - seen : 0;
    if (!chunk) {
        source_trim(&reader->source);
        /* After a whole run, stray bytes are only console text. */
        run->damage.cut = reader->source.broken ||
                          (reader->stray_bytes > 0 && run->header.state != MEMPROF_EXITED);
        run->damage.stray_bytes += reader->stray_bytes;
    }
    add_packed_damage(run);
    g_hash_table_foreach(run->tables, drop_spare_room, NULL);
    return true;
}

static const char *why_unreadable(const struct chunk_reader *reader)
{
    const struct source *source = &reader->source;
    if (reader->chunks_seen > 0 || source->broken)
        return "the capture is cut short or damaged, and its header is lost";
    if (source->file->size == 0)
        return "the file is empty";
    if (source->position > MAX_LEADING_BYTES)
        return "not a memprof capture, or it starts past the limit of 64 MiB";
    return "not a memprof capture";
}

struct run *run_read(struct chunk_reader *reader, GError **error)
{
    bool first = reader->chunks_seen == 0;
    uint64_t lost_chunks = 0;
    while (first || reader->unread) {
        struct run *run = g_new0(struct run, 1);
        run->tables = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, table_free);
        bool readable = read_chunks(run, reader, error);
        run->damage.damaged_chunks += lost_chunks;
        if (readable && has_header(run))
            return run;
        run_free(run);
        if (!readable)
            return NULL;
        lost_chunks++;
        if (!reader->unread)
            break;
    }
    if (first)
        (void)FAIL(error, "%s", why_unreadable(reader));
    reader->lost_last_run = lost_chunks > 0;
    return NULL;
}

void run_free(struct run *run)
{
    g_hash_table_unref(run->tables);
    g_free(run);
}

bool run_is_damaged(const struct run *run)
{
    return run->damage.missing_chunks || run->damage.damaged_chunks || run->damage.cut;
}

struct cursor run_table(const struct run *run, uint32_t kind, uint32_t owner)
{
    static const uint8_t nothing[1];
    uint64_t key = table_key(kind, owner);
    const struct table *table = g_hash_table_lookup(run->tables, &key);
    struct cursor cursor = {nothing, nothing, run->big_endian, false};
    if (table && table->bytes->len > 0) {
        cursor.next = table->bytes->data;
        cursor.end = cursor.next + table->bytes->len;
    }
    return cursor;
}

GByteArray *run_add_table(struct run *run, uint32_t kind)
{
    return table_for(run, &(struct chunk){.kind = kind})->bytes;
}

static int compare_owners(gconstpointer left, gconstpointer right)
{
    const uint32_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

GArray *run_owners(const struct run *run, uint32_t kind)
{
    GArray *owners = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, run->tables);
    for (gpointer table; g_hash_table_iter_next(&tables, NULL, &table);)
        if (((struct table *)table)->kind == kind)
            g_array_append_val(owners, ((struct table *)table)->owner);
    g_array_sort(owners, compare_owners);
    return owners;
}

char *run_name(const struct run *run, uint32_t name)
{
    struct cursor names = run_table(run, MEMPROF_NAMES, 0);
    if (name == 0 || name >= cursor_left(&names))
        return g_strdup("");
    const char *text = (const char *)names.next + name;
    return g_strndup(text, strnlen(text, MIN(cursor_left(&names) - name, MAX_NAME_BYTES)));
}

/* The run's next chunk of KIND, or null. */
static const struct chunk *next_of_kind(struct chunk_reader *reader, const struct run *run,
                                        uint32_t kind, GError **error)
{
    reader->trusting = run->index == 0 && !run_is_damaged(run) && !run->has_mended_chunks;
    for (const struct chunk *chunk; (chunk = chunk_next(reader, error));) {
        reader->unread = chunk->run > run->index;
        if (reader->unread)
            break;
        if (chunk->run == run->index && chunk->kind == kind && !chunk->damaged)
            return chunk;
    }
    return NULL;
}

bool trace_chunks_next(struct trace_chunks *chunks, struct cursor *block, GError **error)
{
    if (chunks->done == chunks->run->trace_chunks)
        return false;
    const struct chunk *chunk =
        next_of_kind(chunks->reader, chunks->run, MEMPROF_TRACE_STREAM_BLOCK, error);
    if (!chunk)
        return false;
    chunks->done++;
    *block = chunk->payload;
    return true;
}

bool event_chunks_next(struct event_chunks *chunks, struct cursor *events, GError **error)
{
    const struct run *run = chunks->run;
    while (chunks->bytes_done < run->event_bytes) {
        const struct chunk *chunk = next_of_kind(chunks->reader, run, MEMPROF_EVENTS, error);
        if (!chunk)
            break;
        *events = chunk_events(chunk);
        size_t length = MIN(cursor_left(events), run->event_bytes - chunks->bytes_done);
        events->end = events->next + length;
        chunks->bytes_done += length;
        if (length > 0)
            return true;
    }
    return false;
}
