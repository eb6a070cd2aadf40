/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "config.h"

#include "tests/simulation.h"

#include "core/ledger.h"
#include "tests/writer.h"

#include <string.h>

enum { THREADS = 3, ADDRESSES = 40, RECORDS = SIMULATED_HEAPS * SIMULATED_PATHS };

struct simulated_block {
    uint32_t path; /* 0 if it is free */
    uint64_t size;
};

struct simulation {
    GRand *random;
    struct writer writer;
    struct truth *truth;
    bool keeps_totals;
    uint64_t addresses[ADDRESSES]; /* the same in both heaps, as when one is carved from another */
    struct simulated_block blocks[SIMULATED_HEAPS][ADDRESSES];
    uint64_t live[SIMULATED_HEAPS], peak[SIMULATED_HEAPS];
    struct memprof_heap heaps[SIMULATED_HEAPS];
    struct memprof_totals totals[THREADS][RECORDS];
    uint32_t thread, heap;
    struct simulated_block shapes[MEMPROF_EVENT_SHAPES];
};

static uint32_t below(struct simulation *simulation, uint32_t limit)
{
    return g_rand_int(simulation->random) % limit;
}

/* The second half of PATHS repeats the first with a HEAP step. */
static uint32_t record_of(const struct simulation *simulation, uint32_t path)
{
    return simulation->heap * SIMULATED_PATHS + path;
}

static void write_paths(struct simulation *simulation)
{
    struct writer *writer = &simulation->writer;
    if (simulation->keeps_totals)
        write_zeros(writer, sizeof(struct memprof_path));
    for (uint32_t i = 1; i < RECORDS; i++) {
        bool frame = i < SIMULATED_PATHS;
        uint32_t parent = frame ? below(simulation, i) : i - SIMULATED_PATHS;
        uint32_t kind = frame ? MEMPROF_KEY_FUNCTION : MEMPROF_KEY_HEAP;
        uint32_t key = frame ? FIRST_ADDRESS + i : 1;
        if (frame)
            simulation->truth->parents[i] = parent;
        if (simulation->keeps_totals)
            WRITE(writer, "4422", parent, key, 0, kind);
        else
            WRITE(writer, "1uuuu", MEMPROF_EVENT_PATH, i, parent, kind, key);
    }
    if (simulation->keeps_totals)
        write_chunk_at(writer, MEMPROF_PATHS, 0, 0);
}

static void allocate(struct simulation *simulation, uint32_t slot)
{
    uint32_t heap = simulation->heap, path = 1 + below(simulation, SIMULATED_PATHS - 1);
    uint64_t size = below(simulation, 4) ? 50 * below(simulation, 4) : below(simulation, 1 << 20);
    if (simulation->writer.count_size == 8 && below(simulation, 50) == 0)
        size += UINT64_C(1) << 33;
    simulation->blocks[heap][slot] = (struct simulated_block){path, size};

    uint32_t record = record_of(simulation, path), number = record % MEMPROF_EVENT_SHAPES;
    struct simulated_block *shape = &simulation->shapes[number];
    if (shape->path == record && shape->size == size)
        WRITE(&simulation->writer, "1", MEMPROF_EVENT_ALLOCATE_AGAIN + number);
    else
        WRITE(&simulation->writer, "1uu", MEMPROF_EVENT_ALLOCATE + number, record, size);
    *shape = (struct simulated_block){record, size};
    write_address(&simulation->writer, simulation->addresses[slot]);
    memprof_ledger_allocate(&simulation->heaps[heap], &simulation->heaps[heap].headroom,
                            &simulation->totals[simulation->thread][record], size);

    uint64_t(*metrics)[METRIC_COUNT] = simulation->truth->metrics[heap];
    metrics[path][METRIC_ALLOCATIONS]++;
    metrics[path][METRIC_LIVE_BLOCKS]++;
    metrics[path][METRIC_BYTES_ALLOCATED] += size;
    metrics[path][METRIC_LIVE_BYTES] += size;
    simulation->truth->large_allocations += heap == 0 && size >= LARGE_BLOCK;
    simulation->live[heap] += size;
    if (simulation->live[heap] > simulation->peak[heap]) {
        simulation->peak[heap] = simulation->live[heap];
        for (uint32_t i = 0; i < SIMULATED_PATHS; i++)
            metrics[i][METRIC_PEAK_BYTES] = metrics[i][METRIC_LIVE_BYTES];
    }
}

static void release(struct simulation *simulation, uint32_t slot)
{
    uint32_t heap = simulation->heap;
    struct simulated_block *block = &simulation->blocks[heap][slot];
    memprof_ledger_free(&simulation->heaps[heap], &simulation->heaps[heap].headroom,
                        &simulation->totals[simulation->thread][record_of(simulation, block->path)],
                        block->size);
    uint64_t *metrics = simulation->truth->metrics[heap][block->path];
    metrics[METRIC_FREES]++;
    metrics[METRIC_LIVE_BLOCKS]--;
    metrics[METRIC_LIVE_BYTES] -= block->size;
    simulation->live[heap] -= block->size;
    block->path = 0;
}

static void write_whereabouts(struct simulation *simulation)
{
    WRITE(&simulation->writer, "1u1u", MEMPROF_EVENT_CONTEXT, simulation->thread + 1,
          MEMPROF_EVENT_HEAP, simulation->heap);
}

static void maybe_start_chunk(struct simulation *simulation)
{
    if (below(simulation, 30) != 0)
        return;
    write_events(&simulation->writer);
    memset(simulation->shapes, 0, sizeof simulation->shapes);
    for (uint32_t zeros = below(simulation, 9); zeros > 0; zeros--)
        fputc(0, simulation->writer.stream);
    write_whereabouts(simulation);
}

static void operate(struct simulation *simulation)
{
    struct writer *writer = &simulation->writer;
    if (below(simulation, 5) == 0) {
        simulation->thread = below(simulation, THREADS);
        simulation->heap = below(simulation, SIMULATED_HEAPS);
        write_whereabouts(simulation);
        WRITE(writer, "1u", MEMPROF_EVENT_TIME, below(simulation, 1000));
    }
    maybe_start_chunk(simulation);
    uint32_t slot = below(simulation, ADDRESSES), other = below(simulation, ADDRESSES);
    const struct simulated_block *blocks = simulation->blocks[simulation->heap];
    if (blocks[slot].path == 0) {
        allocate(simulation, slot);
        return;
    }
    bool reallocating = below(simulation, 3) == 0,
         fails = reallocating && below(simulation, 4) == 0;
    WRITE(writer, "1", reallocating ? MEMPROF_EVENT_MOVING : MEMPROF_EVENT_FREE);
    write_address(writer, simulation->addresses[slot]);
    maybe_start_chunk(simulation);
    if (reallocating)
        WRITE(writer, "1", fails ? MEMPROF_EVENT_UNMOVED : MEMPROF_EVENT_MOVED);
    if (!fails)
        release(simulation, slot);
    if (reallocating && !fails) {
        maybe_start_chunk(simulation);
        allocate(simulation, blocks[other].path ? slot : other);
        simulation->truth->reallocations++;
    }
}

static void take_snapshot(struct simulation *simulation)
{
    struct writer *writer = &simulation->writer;
    WRITE(writer, "1u", MEMPROF_EVENT_MARKER, 0);
    write_events(writer);
    memset(simulation->shapes, 0, sizeof simulation->shapes);
    for (uint32_t i = 0; i < RECORDS; i++) {
        uint32_t heap = i / SIMULATED_PATHS, path = i % SIMULATED_PATHS;
        simulation->truth->at_snapshot[heap][path] =
            simulation->truth->metrics[heap][path][METRIC_LIVE_BYTES];
        for (uint32_t thread = 0; thread < THREADS && simulation->keeps_totals; thread++) {
            const struct memprof_totals *totals = &simulation->totals[thread][i];
            WRITE(writer, "44cc", i, 0, totals->live_bytes, totals->allocations - totals->frees);
        }
    }
    write_chunk_at(writer, MEMPROF_SNAPSHOT, 0, 0);
    WRITE(writer, "884444", 0, simulation->live[0], 1, 0, 1, MEMPROF_MARK_SNAPSHOT);
    write_chunk_at(writer, MEMPROF_MARKERS, 0, 0);
    write_whereabouts(simulation);
}

/* Each thread's records are a piece of the table, and the pieces come last first. */
static void write_totals(struct simulation *simulation)
{
    struct writer *writer = &simulation->writer;
    for (uint32_t i = 0; i < SIMULATED_HEAPS; i++)
        WRITE(writer, "448cc", i, 0, 0, simulation->heaps[i].peak_bytes, 0);
    write_chunk_at(writer, MEMPROF_HEAPS, 0, 0);
    for (uint32_t thread = THREADS; simulation->keeps_totals && thread-- > 0;) {
        for (uint32_t i = 0; i < RECORDS; i++) {
            const struct memprof_totals *totals = &simulation->totals[thread][i];
            WRITE(writer, "44ccccccc", i, thread + 1, totals->allocations, totals->frees,
                  totals->bytes_allocated, totals->live_bytes, 0, totals->bytes_at_peak,
                  totals->peak_stamp);
        }
        write_chunk_at(writer, MEMPROF_TOTALS, 0, thread * writer->payload->len);
    }
}

static void write_names_and_threads(struct writer *writer)
{
    g_byte_array_append(writer->payload, (const uint8_t *)"\0pool", sizeof "\0pool");
    write_chunk_at(writer, MEMPROF_NAMES, 0, 0);
    for (uint32_t i = 1; i <= THREADS; i++) {
        write_zeros(writer, offsetof(struct memprof_context_record, system_id));
        WRITE(writer, "4411", i, 1, MEMPROF_THREAD, 1);
        write_zeros(writer, sizeof((struct memprof_context_record *)0)->name);
    }
    write_chunk_at(writer, MEMPROF_CONTEXTS, 0, sizeof(struct memprof_context_record));
}

void simulate(uint32_t seed, unsigned operations, FILE *stream, struct truth *truth)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct simulation simulation = {
        .random = random,
        .writer = {stream, .word_size = seed & 1 ? 4 : 8, .count_size = seed & 2 ? 4 : 8,
                   .big_endian = seed & 4, .payload = g_byte_array_new()},
        .truth = memset(truth, 0, sizeof *truth),
        .keeps_totals = !(seed & 8)};
    struct writer *writer = &simulation.writer;
    /* Around both ends of the address space, so that differences wrap. */
    for (uint32_t i = 0; i < ADDRESSES; i++)
        simulation.addresses[i] = ((uint64_t)i - ADDRESSES / 2) * 24 + 8;
    unsigned flags = MEMPROF_HAS_EVENTS | (simulation.keeps_totals ? MEMPROF_HAS_TOTALS : 0);
    write_header(writer, MEMPROF_RUNNING, flags, 0);
    write_names_and_threads(writer);
    write_totals(&simulation);
    write_paths(&simulation);
    write_whereabouts(&simulation);
    for (unsigned i = 0; i < operations; i++) {
        if (i == operations / 2)
            take_snapshot(&simulation);
        operate(&simulation);
    }
    write_events(writer);
    write_totals(&simulation);
    write_header(writer, MEMPROF_EXITED, flags, 0);
    g_byte_array_unref(writer->payload);
}
