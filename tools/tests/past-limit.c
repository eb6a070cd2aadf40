/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Usage: past-limit NAME
   Writes a capture that is just past one limit of doc/capture-format.md, and within the others.
   Its records differ as much as they can, to take the most memory. */
#include "config.h"

#include "capture/chunks.h"
#include "tests/writer.h"

#include <memprof/sites.h>
#include <memprof/trace.h>
#include <zlib.h>

enum { MEGA = 1 << 20, FIRST_ADDRESS = 0x1000, PACKED_END = 0xff };

/* A table of zeros but for its last byte. */
static void write_blank(struct writer *writer, unsigned kind, uint32_t owner, uint32_t size)
{
    WRITE(writer, "1", 1);
    write_chunk_at(writer, kind, owner, size - 1);
}

static void write_text(struct writer *writer, size_t length)
{
    while (length--)
        WRITE(writer, "1", 'a');
    WRITE(writer, "1", 0);
}

/* The payload is the unit, after its length. */
static void write_site_table(struct writer *writer)
{
    g_autoptr(GByteArray) unit = writer->payload;
    writer->payload = g_byte_array_new();
    g_byte_array_append(writer->payload, (const uint8_t *)MEMPROF_SITES_MAGIC, 4);
    WRITE(writer, "u", unit->len);
    g_byte_array_append(writer->payload, unit->data, unit->len);
    WRITE(writer, "1", PACKED_END);
    write_chunk_at(writer, HOST_SITES, 0, 0);
}

static void end_symbols(struct writer *writer)
{
    WRITE(writer, "1", PACKED_END);
    write_chunk_at(writer, HOST_SYMBOLS, 0, 0);
    WRITE(writer, "uu", 0, 0);
    write_site_table(writer);
}

static void write_no_symbols(struct writer *writer)
{
    WRITE(writer, "u1", 0, PACKED_END);
    write_chunk_at(writer, HOST_SYMBOLS, 0, 0);
}

static void table_bytes(struct writer *writer)
{
    write_blank(writer, MEMPROF_TOTALS, 0, 4000000000);
}

/* Each of the first two tables is just past a power of two. The third comes in columns. */
static void packed_table_bytes(struct writer *writer)
{
    write_blank(writer, MEMPROF_NAMES, 0, 128 * MEGA + 1);
    write_blank(writer, MEMPROF_ARCS, 0, 64 * MEGA + 1);
    g_byte_array_set_size(writer->payload, 256 * MEGA);
    memset(writer->payload->data, 1, writer->payload->len);
    write_chunk_at(writer, MEMPROF_TOTALS + HOST_IN_COLUMNS, 0, 4);
}

static void chunk_bytes(struct writer *writer)
{
    WRITE(writer, "11111124444", 0x89, 'M', 'P', 'F', 1, 0, MEMPROF_EVENTS, 1, 256 * MEGA + 1, 0,
          0);
    WRITE(writer, "44", adler32(1, writer->payload->data, writer->payload->len), 0);
    fwrite(writer->payload->data, 1, writer->payload->len, writer->stream);
}

static void tables(struct writer *writer)
{
    for (uint32_t owner = 0; owner < MEGA; owner++)
        write_blank(writer, MEMPROF_SLOTS, owner, 1);
}

static void steps(struct writer *writer)
{
    write_blank(writer, MEMPROF_PATHS, 0, (4 * MEGA + 1) * sizeof(struct memprof_path));
}

static void write_paths(struct writer *writer, uint32_t count, uint32_t functions)
{
    write_zeros(writer, sizeof(struct memprof_path));
    for (uint32_t i = 1; i <= count; i++)
        WRITE(writer, "4422", i - 1, FIRST_ADDRESS + i % functions, 0, MEMPROF_KEY_FUNCTION);
    write_chunk_at(writer, MEMPROF_PATHS, 0, 0);
}

/* Half of them are a path's, and half a stack's. */
static void frames(struct writer *writer)
{
    write_paths(writer, 4 * MEGA - 1, 2);
    write_zeros(writer, offsetof(struct memprof_context_record, stack_peak_frames));
    WRITE(writer, "44441", 4 * MEGA + 1, 0, 1, 1, MEMPROF_THREAD);
    write_chunk_at(writer, MEMPROF_CONTEXTS, 0, sizeof(struct memprof_context_record));
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "4224", FIRST_ADDRESS, 0, MEMPROF_KEY_FUNCTION, 16);
    write_chunk_at(writer, MEMPROF_STACK_PEAK, 1, 0);
}

/* With as many steps and bytes of tables as there may be. */
static void paths(struct writer *writer)
{
    write_paths(writer, 4 * MEGA - 1, 1000);
    for (uint32_t i = 1; i <= 1500000; i++)
        WRITE(writer, "44ccccccc", i, 0, 1, 0, 1, 1, 0, 0, 0);
    write_chunk_at(writer, MEMPROF_TOTALS, 0, 0);
    write_blank(writer, MEMPROF_NAMES, 0, 156 * MEGA);
}

static void write_contexts(struct writer *writer, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        write_zeros(writer, offsetof(struct memprof_context_record, system_id));
        WRITE(writer, "4411", i, 1, MEMPROF_THREAD, 1);
        write_zeros(writer, sizeof((struct memprof_context_record *)0)->name);
    }
    write_chunk_at(writer, MEMPROF_CONTEXTS, 0, sizeof(struct memprof_context_record));
}

static void totals(struct writer *writer)
{
    write_paths(writer, 4 * 1024, 1000);
    write_contexts(writer, 1025);
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "44ccccccc", 1 + i % 4096, 1 + i / 4096, 1, 0, 1, 1, 0, 0, 0);
    write_chunk_at(writer, MEMPROF_TOTALS, 0, 0);
}

static void functions(struct writer *writer)
{
    write_paths(writer, 4 * MEGA - 1, 4 * MEGA);
}

static void contexts(struct writer *writer)
{
    write_contexts(writer, MEGA + 1);
}

/* All lie in one function. */
static void source_lines(struct writer *writer)
{
    WRITE(writer, "u111uuu", 1, 'f', 0, 0, 0, UINT32_MAX, 0);
    end_symbols(writer);
    write_paths(writer, 4 * MEGA - 1, 4 * MEGA);
    for (uint32_t i = 0; i < 2; i++)
        WRITE(writer, "444", 8 + 4 * i, 8, 1);
    write_chunk_at(writer, MEMPROF_CALL_COUNTS, 0, 0);
}

static void arcs(struct writer *writer)
{
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "42242244c", FIRST_ADDRESS + i / 2048, 0, MEMPROF_KEY_FUNCTION,
              FIRST_ADDRESS + i % 2048, 0, MEMPROF_KEY_FUNCTION, MEMPROF_ARC_INDIRECT, 0, 1);
    write_chunk_at(writer, MEMPROF_ARCS, 0, 0);
}

static void call_counts(struct writer *writer)
{
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "444", FIRST_ADDRESS + i / 2048, FIRST_ADDRESS + i % 2048, 1);
    write_chunk_at(writer, MEMPROF_CALL_COUNTS, 0, 0);
}

static void markers(struct writer *writer)
{
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "88844", i, 0, 0, 0, MEMPROF_MARK);
    write_chunk_at(writer, MEMPROF_MARKERS, 0, 0);
}

static void snapshot_entries(struct writer *writer)
{
    WRITE(writer, "88844", 0, 0, 0, 0, MEMPROF_MARK_SNAPSHOT);
    write_chunk_at(writer, MEMPROF_MARKERS, 0, 0);
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "8cc", 0, 1, 1);
    write_chunk_at(writer, MEMPROF_SNAPSHOT, 0, 0);
}

static void samples(struct writer *writer)
{
    WRITE(writer, "44", 1000, 0);
    write_chunk_at(writer, MEMPROF_SAMPLES, 0, 0);
    write_blank(writer, MEMPROF_SAMPLES, 0, 8 + (4 * MEGA + 1) * 20);
}

static void modules(struct writer *writer)
{
    write_blank(writer, MEMPROF_MODULES, 0, 65537 * sizeof(struct memprof_module));
}

static void heaps(struct writer *writer)
{
    write_blank(writer, MEMPROF_HEAPS, 0, 200 * MEGA);
}

/* Each marker's name starts one byte later in the same text. */
static void text_bytes(struct writer *writer)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t i = 0; i < 40000; i++)
        WRITE(writer, "1", (uint64_t)g_rand_int_range(random, 'a', 'z'));
    write_chunk_at(writer, MEMPROF_NAMES, 0, 0);
    for (uint32_t i = 1; i <= 32768; i++)
        WRITE(writer, "884444", 0, 0, i, 0, 0, MEMPROF_MARK);
    write_chunk_at(writer, MEMPROF_MARKERS, 0, 0);
}

static void symbol_bytes(struct writer *writer)
{
    WRITE(writer, "u", 1);
    write_text(writer, MEGA + 1);
    WRITE(writer, "1uuu", 0, 0, 1, 0);
    end_symbols(writer);
}

static void symbols(struct writer *writer)
{
    WRITE(writer, "u", 4 * MEGA + 1);
    write_zeros(writer, (size_t)5 * (4 * MEGA + 1));
    end_symbols(writer);
}

static void packed_lines(struct writer *writer)
{
    WRITE(writer, "u", 0);
    for (uint32_t i = 0; i <= 4 * MEGA; i++)
        WRITE(writer, "uu", i, 0);
    end_symbols(writer);
}

static void packed_functions(struct writer *writer)
{
    write_no_symbols(writer);
    WRITE(writer, "u1u", 1, 0, 2 * MEGA + 1);
    for (uint32_t i = 0; i <= 2 * MEGA; i++)
        WRITE(writer, "8uuu4u", i, 0, 0, 1, 0, 0);
    write_site_table(writer);
}

static void inline_depth(struct writer *writer)
{
    write_no_symbols(writer);
    WRITE(writer, "u1u8uuu", 1, 0, 1, 1, 0, 0, 1026);
    for (uint32_t i = 0; i < 1026; i++)
        WRITE(writer, "uuuu", i ? i - 1 : 0, 0, 0, 1);
    WRITE(writer, "u", 0);
    write_site_table(writer);
}

static void write_trace(struct writer *writer, uint32_t calls, uint32_t functions, bool they_end)
{
    WRITE(writer, "84444uuu", 0, 1, 1, UINT32_MAX, 0, 1, MEMPROF_TRACE_RUN, 1);
    for (uint32_t i = 0; i < calls; i++)
        WRITE(writer, they_end ? "uuu" : "uu", 3, FIRST_ADDRESS + i % functions, 2);
    write_chunk_at(writer, MEMPROF_TRACE_BLOCK, 0, 0);
}

static void timed_functions(struct writer *writer)
{
    write_trace(writer, 65537, 65537, true);
}

static void open_calls(struct writer *writer)
{
    write_trace(writer, 4 * MEGA + 1, 1000, false);
}

static void redefined_paths(struct writer *writer)
{
    WRITE(writer, "1uuuu", MEMPROF_EVENT_PATH, 4 * MEGA, 0, MEMPROF_KEY_CUT, 0);
    write_events(writer);
}

int main(int argc, char **argv)
{
#define SHAPE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*write)(struct writer *writer);
    } shapes[] = {SHAPE(table_bytes),
                  SHAPE(packed_table_bytes),
                  SHAPE(chunk_bytes),
                  SHAPE(tables),
                  SHAPE(steps),
                  SHAPE(frames),
                  SHAPE(paths),
                  SHAPE(totals),
                  SHAPE(functions),
                  SHAPE(contexts),
                  SHAPE(source_lines),
                  SHAPE(arcs),
                  SHAPE(call_counts),
                  SHAPE(markers),
                  SHAPE(snapshot_entries),
                  SHAPE(samples),
                  SHAPE(modules),
                  SHAPE(heaps),
                  SHAPE(text_bytes),
                  SHAPE(symbol_bytes),
                  SHAPE(symbols),
                  SHAPE(packed_lines),
                  SHAPE(packed_functions),
                  SHAPE(inline_depth),
                  SHAPE(timed_functions),
                  SHAPE(open_calls),
                  SHAPE(redefined_paths)};
    for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(shapes); i++) {
        if (strcmp(argv[1], shapes[i].name) != 0)
            continue;
        struct writer writer = {stdout, 4, 4, .payload = g_byte_array_new()};
        bool has_events = shapes[i].write == redefined_paths;
        write_header(&writer, MEMPROF_EXITED, has_events ? MEMPROF_HAS_EVENTS : MEMPROF_HAS_TOTALS,
                     0);
        shapes[i].write(&writer);
        g_byte_array_unref(writer.payload);
        return 0;
    }
    g_error("unknown limit; see " __FILE__);
}
