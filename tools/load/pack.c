/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A packed capture keeps the run's own tables, known or not, and adds the answers that
   its binaries gave while it was loaded. So it reads exactly as the original does. */
#include "config.h"

#include "load/pack.h"

#include "load/reading.h"

#include <inttypes.h>
#include <memprof/trace.h>

/* Tables are small and worth the effort; events are many and compress little more for it. */
enum { THOROUGH_LEVEL = 16, QUICK_LEVEL = 3, THOROUGH_UP_TO = 2 << 20 };

struct packer {
    const struct pack_options *options;
    FILE *stream;
    ZSTD_CCtx *compressor;
    struct chunk_reader events, trace;
    uint32_t sequence;
};

struct piece {
    uint64_t key; /* to sort by */
    uint32_t kind, owner, offset;
    GByteArray *bytes;
};

static void compress_bytes(struct packer *packer, const void *bytes, size_t size,
                           ZSTD_EndDirective then)
{
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t pending;
    do {
        char buffer[1 << 16];
        ZSTD_outBuffer output = {buffer, sizeof buffer, 0};
        pending = ZSTD_compressStream2(packer->compressor, &output, &input, then);
        if (ZSTD_isError(pending))
            g_error("%s", ZSTD_getErrorName(pending)); /* only for want of memory */
        fwrite(buffer, 1, output.pos, packer->stream);
    } while (input.pos < input.size || (then != ZSTD_e_continue && pending > 0));
}

static void write_chunk(struct packer *packer, const struct piece *table, bool big_endian,
                        ZSTD_EndDirective then)
{
    const uint8_t *payload = table->bytes->len ? table->bytes->data : (const uint8_t *)"";
    struct chunk chunk = {.kind = table->kind,
                          .sequence = packer->sequence++,
                          .owner = table->owner,
                          .offset = table->offset,
                          .payload = {payload, payload + table->bytes->len, big_endian, false}};
    g_autoptr(GByteArray) frame = g_byte_array_new();
    chunk_put_frame(frame, &chunk);
    compress_bytes(packer, frame->data, frame->len, ZSTD_e_continue);
    compress_bytes(packer, payload, table->bytes->len, then);
}

static void clear_table(gpointer table)
{
    g_byte_array_unref(((struct piece *)table)->bytes);
}

static GByteArray *add_table(GArray *tables, uint32_t kind, uint32_t owner)
{
    struct piece table = {(uint64_t)kind << 32 | owner, kind, owner, 0, g_byte_array_new()};
    g_array_append_val(tables, table);
    return table.bytes;
}

static int compare_tables(gconstpointer left, gconstpointer right)
{
    const struct piece *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void add_own_tables(GArray *tables, const struct run *run)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->tables);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const struct table *table = value;
        bool made_afresh = table->kind <= MEMPROF_HEADER || table->kind == MEMPROF_FUNCTIONS ||
                           (table->kind >= HOST_DAMAGE && table->kind <= HOST_SYMBOLS);
        if (!made_afresh && table->bytes->len > 0)
            g_byte_array_append(add_table(tables, table->kind, table->owner), table->bytes->data,
                                table->bytes->len);
    }
}

/* Keys are hashes, which do not compress, so functions are numbered instead, unless their
   binary is yet to be found. */
static void add_functions(GArray *tables, const struct reading *reading)
{
    GByteArray *bytes = add_table(tables, MEMPROF_FUNCTIONS, 0);
    for (uint32_t i = 0; i < reading->counter_owners->len; i++) {
        const struct counter_owner *owner =
            &g_array_index(reading->counter_owners, struct counter_owner, i);
        struct memprof_function record = owner->record;
        if (!reading_module(reading, owner->module)->binary->keeps_keys)
            record =
                (struct memprof_function){owner->function ? owner->function->number : UINT32_MAX, 0,
                                          owner->module, owner->offset};
        const uint32_t fields[] = {record.key_low, record.key_high, record.module, record.offset};
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            put_number(bytes, fields[field], sizeof *fields, reading->run->big_endian);
    }
}

static void add_host_tables(GArray *tables, const struct reading *reading)
{
    const struct damage *damage = &reading->run->damage;
    if (run_is_damaged(reading->run)) {
        GByteArray *bytes = add_table(tables, HOST_DAMAGE, 0);
        put_uleb(bytes, damage->missing_chunks);
        put_uleb(bytes, damage->damaged_chunks);
        put_uleb(bytes, damage->stray_bytes);
        put_uleb(bytes, damage->cut);
    }
    for (uint32_t i = 0; i < reading->modules->len; i++) {
        const struct binary *binary =
            g_array_index(reading->modules, struct loaded_module, i).binary;
        if (binary && (binary->found || binary->sites.functions->len > 0))
            binary_pack(binary, add_table(tables, HOST_SITES, i),
                        add_table(tables, HOST_SYMBOLS, i));
    }
}

static void add_header(GArray *tables, const struct reading *reading, bool with_events)
{
    const struct run *run = reading->run;
    uint32_t chunks = tables->len + 1 + run->trace_chunks + (with_events ? run->event_chunks : 0);
    GByteArray *bytes = add_table(tables, MEMPROF_HEADER, 0);
    struct cursor old = run_table(run, MEMPROF_HEADER, 0);
    put_number(bytes, cursor_number(&old, offsetof(struct memprof_header, state)),
               offsetof(struct memprof_header, state), run->big_endian);
    /* The copy of a running program's capture is whole up to this moment. */
    unsigned state = cursor_byte(&old);
    put_number(bytes, reading_is_running(reading) ? MEMPROF_FLUSHED : state, 1, false);
    put_number(bytes, cursor_byte(&old) & (with_events ? ~0U : ~(unsigned)MEMPROF_HAS_EVENTS), 1,
               false);
    cursor_u32(&old);
    put_number(bytes, chunks, sizeof chunks, run->big_endian);
    g_byte_array_append(bytes, old.next, (guint)cursor_left(&old));
}

/* Or 0 for a table that is better left in rows. */
static uint32_t record_size(const struct run *run, uint32_t kind)
{
    switch (kind) {
    case MEMPROF_FUNCTIONS:
        return sizeof(struct memprof_function);
    case MEMPROF_PATHS:
        return sizeof(struct memprof_path);
    case MEMPROF_TOTALS:
        return 2 * sizeof(uint32_t) + 7U * run->header.count_size;
    default:
        return 0;
    }
}

static void turn_into_columns(struct piece *table, uint32_t width)
{
    if (width == 0)
        return;
    g_autoptr(GByteArray) rows = table->bytes;
    size_t count = (rows->len + width - 1) / width;
    table->bytes = g_byte_array_set_size(g_byte_array_new(), (guint)(count * width));
    table->kind += HOST_IN_COLUMNS;
    table->offset = width;
    uint8_t *next = table->bytes->data;
    for (size_t column = 0; column < width; column++) {
        uint8_t before = 0;
        for (size_t at = column; at < count * width; at += width) {
            uint8_t byte = at < rows->len ? rows->data[at] : 0;
            *next++ = (uint8_t)(byte - before);
            before = byte;
        }
    }
}

static struct cursor cursor_of(const struct piece *table)
{
    return (struct cursor){.next = table->bytes->data,
                           .end = table->bytes->data + table->bytes->len};
}

/* The names that packing adds must not take a capture past what can be read. TABLES has each
   module's sites just before its symbols. */
static bool is_within_limits(const GArray *tables, GError **error)
{
    struct quota quota = {0};
    size_t size = 0;
    for (uint32_t i = 0; i < tables->len; i++) {
        const struct piece *table = &g_array_index(tables, struct piece, i);
        size += table->bytes->len + sizeof(struct memprof_totals); /* columns hold whole records */
        if (table->kind != HOST_SITES)
            continue;
        struct binary *binary = binary_new();
        binary_unpack(binary, table->owner, cursor_of(table), cursor_of(table + 1), &quota);
        binary_free(binary);
    }
    if (quota.passed)
        return FAIL(error, "packed, it would have more %s than the limit of %" PRIu64, quota.passed,
                    quota.limit);
    if (size > MAX_TABLE_BYTES || tables->len > MAX_TABLES)
        return FAIL(error, "packed, its tables would be over the limit of %d MiB or of %d tables",
                    MAX_TABLE_BYTES >> 20, MAX_TABLES);
    return true;
}

static bool write_tables(struct packer *packer, const struct reading *reading, bool with_events,
                         GError **error)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct piece));
    g_array_set_clear_func(list, clear_table);
    add_own_tables(list, reading->run);
    add_functions(list, reading);
    add_host_tables(list, reading);
    add_header(list, reading, with_events);
    if (!is_within_limits(list, error))
        return false;
    g_array_sort(list, compare_tables);

    struct piece *tables = (void *)list->data;
    size_t size = 0;
    for (uint32_t i = 0; i < list->len; i++) {
        turn_into_columns(&tables[i], record_size(reading->run, tables[i].kind));
        size += sizeof(struct memprof_chunk) + tables[i].bytes->len;
    }
    ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel,
                           size <= THOROUGH_UP_TO ? THOROUGH_LEVEL : QUICK_LEVEL);
    ZSTD_CCtx_setPledgedSrcSize(packer->compressor, size);
    /* A block for each kind compresses well, and leaves the start of a cut file readable. */
    for (uint32_t i = 0; i < list->len; i++)
        write_chunk(packer, &tables[i], reading->run->big_endian,
                    i + 1 == list->len                     ? ZSTD_e_end
                    : tables[i + 1].kind != tables[i].kind ? ZSTD_e_flush
                                                           : ZSTD_e_continue);
    return true;
}

static void begin_stream(struct packer *packer, struct chunk_reader *reader,
                         const struct reading *reading)
{
    if (!reader->source.file)
        source_open(&reader->source, &reading->builder->file);
    ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel, QUICK_LEVEL);
}

static bool end_stream(struct packer *packer, GError *failure, GError **error)
{
    compress_bytes(packer, "", 0, ZSTD_e_end);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static bool write_events(struct packer *packer, const struct reading *reading, GError **error)
{
    begin_stream(packer, &packer->events, reading);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct event_chunks chunks = {&packer->events, reading->run, 0};
    GError *failure = NULL;
    for (struct cursor events;
         !ferror(packer->stream) && event_chunks_next(&chunks, &events, &failure);) {
        g_byte_array_set_size(bytes, 0);
        put_number(bytes, cursor_left(&events), sizeof(uint32_t), reading->run->big_endian);
        g_byte_array_append(bytes, events.next, (guint)cursor_left(&events));
        write_chunk(packer, &(struct piece){.kind = MEMPROF_EVENTS, .bytes = bytes},
                    reading->run->big_endian, ZSTD_e_continue);
    }
    return end_stream(packer, failure, error);
}

static bool write_trace(struct packer *packer, const struct reading *reading, GError **error)
{
    begin_stream(packer, &packer->trace, reading);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct trace_chunks chunks = {&packer->trace, reading->run, 0};
    GError *failure = NULL;
    for (struct cursor block;
         !ferror(packer->stream) && trace_chunks_next(&chunks, &block, &failure);) {
        g_byte_array_append(g_byte_array_set_size(bytes, 0), block.next,
                            (guint)cursor_left(&block));
        write_chunk(packer, &(struct piece){.kind = MEMPROF_TRACE_STREAM_BLOCK, .bytes = bytes},
                    reading->run->big_endian, ZSTD_e_continue);
    }
    return end_stream(packer, failure, error);
}

static bool pack_run(struct reading *reading, void *data, GError **error)
{
    struct packer *packer = data;
    const struct run *run = reading->run;
    const struct capture_file *file = &reading->builder->file;
    if (packer->options->in_place && (file->is_running || file->has_running_guest))
        return FAIL(error, "process %u or a child may still be writing it, so it was not packed",
                    run->header.process);
    /* Firmware does not know its ELF file's name, so that was forgotten and is not lost. */
    const struct loaded_module *program = reading_module(reading, 0);
    if (!program->binary->found && !*program->identity.path)
        return FAIL(error, "its binaries were not found; give --elf FILE or --sysroot DIR");
    bool with_events = !packer->options->drop_events || reading->recounted;
    packer->sequence = 0;
    return write_tables(packer, reading, with_events, error) &&
           (!with_events || run->event_chunks == 0 || write_events(packer, reading, error)) &&
           (run->trace_chunks == 0 || write_trace(packer, reading, error));
}

bool pack_capture(const char *file, const struct pack_options *options, FILE *stream,
                  GError **error)
{
    struct packer packer = {.options = options, .stream = stream, .compressor = ZSTD_createCCtx()};
    ZSTD_CCtx_setParameter(packer.compressor, ZSTD_c_checksumFlag, 1);
    struct load_options load = options->load;
    load.c_library_frames = true;
    g_autoptr(Profile) profile = profile_load_runs(file, &load, pack_run, &packer, error);
    if (profile && profile->builder->lost_last_run) {
        /* Leave a run without a header in its place, so that the loss is still stated. */
        g_autoptr(GByteArray) nothing = g_byte_array_new();
        packer.sequence = 0;
        write_chunk(&packer, &(struct piece){.kind = MEMPROF_NAMES, .bytes = nothing}, false,
                    ZSTD_e_end);
    }
    if (profile && options->inspect)
        options->inspect(profile);
    if (!profile)
        packer.events.source.file = packer.trace.source.file = NULL; /* gone with the profile */
    source_close(&packer.events.source);
    source_close(&packer.trace.source);
    ZSTD_freeCCtx(packer.compressor);
    return profile != NULL;
}
