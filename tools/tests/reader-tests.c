/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tests of the reader that need thousands of captures. Each aborts if it fails.

   reader-tests properties SEEDS     simulated runs read as they happened
   reader-tests simulate SEED        writes one of them to stdout
   reader-tests damage FILE STRIDE   cuts and flips are noticed, or change nothing
   reader-tests loosen FILE          writes it without checksums, for mutation
   reader-tests spell FILE           writes its first run with each table whole and plain
   reader-tests mutate FILE ROUNDS   random changes to a loosened capture do no harm */
#include "config.h"

#include "capture/run.h"
#include "load/pack.h"
#include "model/events.h"
#include "tests/exercise.h"
#include "tests/simulation.h"
#include "tests/writer.h"

#include <stdlib.h>

enum { OPERATIONS = 400, FEW_OPERATIONS = 60 };

static uint32_t simulated_path(const struct profile *profile, uint32_t node)
{
    return node ? (uint32_t)profile_node_location(profile, node)->address - FIRST_ADDRESS : 0;
}

static void check_totals(const struct profile *profile, const struct truth *truth, uint64_t runs)
{
    g_assert_true(profile->complete);
    uint64_t found[SIMULATED_HEAPS][SIMULATED_PATHS][METRIC_COUNT] = {0};
    for (uint32_t i = 0; i < profile->path_count; i++) {
        const struct path *path = &profile->paths[i];
        uint32_t number = simulated_path(profile, path->node);
        g_assert_cmpuint(simulated_path(profile, profile->nodes[path->node].parent), ==,
                         truth->parents[number]);
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
            found[path->heap][number][metric] += path->metrics[metric];
    }
    g_assert_cmpstr(profile->heaps[1].name, ==, "pool");
    for (uint32_t heap = 0; heap < SIMULATED_HEAPS; heap++) {
        for (enum metric metric = 0; metric <= METRIC_LIVE_BLOCKS; metric++) {
            uint64_t sum = 0;
            for (uint32_t path = 0; path < SIMULATED_PATHS; path++) {
                g_assert_cmpuint(found[heap][path][metric], ==,
                                 runs * truth->metrics[heap][path][metric]);
                sum += found[heap][path][metric];
            }
            g_assert_cmpuint(profile->heaps[heap].metrics[metric], ==, sum);
        }
    }
}

static void check_snapshot(const struct profile *profile, const struct truth *truth)
{
    uint64_t found[SIMULATED_HEAPS][SIMULATED_PATHS] = {0};
    g_assert_cmpuint(profile->marker_count, ==, profile->run_count);
    for (uint32_t i = 0; i < profile->markers->holding_count; i++) {
        const struct holding *holding = &profile->markers->holdings[i];
        const struct path *path = &profile->paths[holding->path];
        found[path->heap][simulated_path(profile, path->node)] = holding->live_bytes;
    }
    g_assert_true(memcmp(found, truth->at_snapshot, sizeof found) == 0);
}

static bool count_reallocation(const struct event *event, void *count)
{
    *(uint64_t *)count += event->reallocation;
    return true;
}

static struct profile *must_load(const char *file, const struct load_options *options)
{
    GError *error = NULL;
    struct profile *profile = profile_load(file, options, &error);
    g_assert_no_error(error);
    return profile;
}

static void check_capture(const char *file, const struct truth *truth, uint64_t runs)
{
    for (int from_events = 0; from_events <= 1; from_events++) {
        const struct load_options options = {.from_events = from_events};
        g_autoptr(Profile) profile = must_load(file, &options);
        check_totals(profile, truth, runs);
        check_snapshot(profile, truth);
        uint64_t halves = 0;
        g_assert_true(profile_replay(profile, count_reallocation, &halves, NULL) == (runs == 1));
        g_assert_cmpuint(halves, ==, runs == 1 ? 2 * truth->reallocations : 0);
    }
    const struct load_options large_only = {.filter.min_size = LARGE_BLOCK};
    g_autoptr(Profile) large = must_load(file, &large_only);
    g_assert_cmpuint(large->heaps->metrics[METRIC_ALLOCATIONS], ==,
                     runs * truth->large_allocations);

    const struct load_options first_half = {.filter.until = "pool"};
    g_autoptr(Profile) half = runs == 1 ? must_load(file, &first_half) : NULL;
    for (uint32_t i = 0; half && i < half->path_count; i++)
        g_assert_cmpuint(
            half->paths[i].metrics[METRIC_LIVE_BYTES], ==,
            truth->at_snapshot[half->paths[i].heap][simulated_path(half, half->paths[i].node)]);
}

static void check_properties(uint32_t seeds)
{
    for (uint32_t seed = 0; seed < seeds; seed++) {
        struct truth truth;
        g_autofree char *bytes = NULL;
        size_t size;
        FILE *stream = open_memstream(&bytes, &size);
        for (uint64_t runs = 1; runs <= 2; runs++) {
            simulate(seed, OPERATIONS, stream, &truth);
            fputs("console text\n", stream);
            fflush(stream);
            check_capture(file_holding(bytes, size), &truth, runs);
        }
        fclose(stream);
    }
}

static void check_damage(char *bytes, size_t size, size_t stride)
{
    bool complete;
    g_autofree char *whole = json_of(bytes, size, &complete);
    g_assert_true(complete);
    size_t readable = 0, tries = 0;
    for (size_t offset = 0; offset < size; offset += stride, tries++) {
        g_autofree char *cut = json_of(bytes, offset, &complete);
        if (complete && strcmp(cut, whole) != 0)
            g_error("a cut at %zu went unnoticed", offset);
        bytes[offset] ^= (char)(1 << tries % 8);
        g_autofree char *flipped = json_of(bytes, size, &complete);
        bytes[offset] ^= (char)(1 << tries % 8);
        if (complete && strcmp(flipped, whole) != 0)
            g_error("a flip at %zu went unnoticed", offset);
        readable += (size_t)(cut != NULL) + (flipped != NULL);
    }
    /* Only the loss of the header leaves nothing to report. */
    g_assert_cmpuint(readable, >, tries * 3 / 2);
}

static void loosen(const char *name)
{
    struct capture_file file = {0};
    g_assert_true(capture_file_open(&file, name, NULL));
    struct chunk_reader reader = {0};
    source_open(&reader.source, &file);
    struct writer writer = {stdout, .live = true, .payload = g_byte_array_new()};
    for (const struct chunk *chunk; (chunk = chunk_next(&reader, NULL));) {
        writer.big_endian = chunk->payload.big_endian;
        g_byte_array_append(writer.payload, chunk->payload.next,
                            (guint)cursor_left(&chunk->payload));
        if (chunk->kind == MEMPROF_HEADER)
            writer.payload->data[offsetof(struct memprof_header, flags)] &=
                (uint8_t)~MEMPROF_SEALED;
        write_chunk_at(&writer, chunk->kind, chunk->owner, chunk->offset);
    }
    g_byte_array_unref(writer.payload);
    source_close(&reader.source);
}

static void write_table(struct writer *writer, const struct run *run, uint32_t kind, uint32_t owner)
{
    struct cursor table = run_table(run, kind, owner);
    g_byte_array_append(writer->payload, table.next, (guint)cursor_left(&table));
    write_chunk_at(writer, kind, owner, 0);
}

static void spell_out(const char *name)
{
    struct capture_file file = {0};
    g_assert_true(capture_file_open(&file, name, NULL));
    struct chunk_reader tables = {0}, events = {0};
    source_open(&tables.source, &file);
    source_open(&events.source, &file);
    struct run *run = run_read(&tables, NULL);
    g_assert_nonnull(run);
    struct writer writer = {stdout, .big_endian = run->big_endian, .payload = g_byte_array_new()};
    write_table(&writer, run, MEMPROF_HEADER, 0);
    g_autoptr(GList) all = g_hash_table_get_values(run->tables);
    for (const GList *link = all; link; link = link->next) {
        const struct table *table = link->data;
        if (table->kind != MEMPROF_HEADER)
            write_table(&writer, run, table->kind, table->owner);
    }
    struct event_chunks chunks = {&events, run, 0};
    for (struct cursor piece; event_chunks_next(&chunks, &piece, NULL); write_events(&writer))
        g_byte_array_append(writer.payload, piece.next, (guint)cursor_left(&piece));
    g_byte_array_unref(writer.payload);
    run_free(run);
    source_close(&events.source);
    source_close(&tables.source);
}

static void mutate(const char *bytes, size_t size, uint32_t rounds)
{
    for (uint32_t seed = 0; seed < rounds; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree uint8_t *copy = g_memdup2(bytes, size);
        for (uint32_t changes = 1U << seed % 6; changes > 0; changes--)
            copy[g_rand_int(random) % size] = (uint8_t)(g_rand_int(random) >> (seed & 1 ? 0 : 29));
        exercise(copy, size);
    }
}

int main(int argc, char **argv)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const char *test = argc > 2 ? argv[1] : "";
    uint32_t number = (uint32_t)strtoul(argv[argc - 1], NULL, 10);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (argc == 4)
        g_assert_true(g_file_get_contents(argv[2], &bytes, &size, NULL));
    if (strcmp(test, "properties") == 0)
        check_properties(number);
    else if (strcmp(test, "simulate") == 0)
        simulate(number, FEW_OPERATIONS, stdout, &(struct truth){0});
    else if (strcmp(test, "loosen") == 0)
        loosen(argv[2]);
    else if (strcmp(test, "spell") == 0)
        spell_out(argv[2]);
    else if (strcmp(test, "damage") == 0 && size > 0)
        check_damage(bytes, size, number);
    else if (strcmp(test, "mutate") == 0 && size > 0)
        mutate(bytes, size, number);
    else
        g_error("unknown test; see " __FILE__);
    return 0;
}
