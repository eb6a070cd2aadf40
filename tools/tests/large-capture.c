/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes a capture of a given size to stdout.

   large-capture events N    N events over 100,000 live blocks and 64 paths, after one that
                             defines a path with a high index
   large-capture deep N      a recursion N deep that allocates one byte at each level
   large-capture wide N      N paths, each about 12 frames deep */
#include "config.h"

#include "tests/writer.h"

#include <stdlib.h>
#include <string.h>

enum { LIVE_BLOCKS = 100000, CHUNK_SIZE = 1 << 20, FUNCTIONS = 1000, FIRST_ADDRESS = 0x1000 };

static void write_paths(struct writer *writer, uint64_t count, bool deep, bool with_totals)
{
    write_zeros(writer, sizeof(struct memprof_path));
    for (uint64_t i = 1; i <= count; i++)
        WRITE(writer, "4422", deep ? i - 1 : i / 3, FIRST_ADDRESS + i % (deep ? 2 : FUNCTIONS), 0,
              MEMPROF_KEY_FUNCTION);
    write_chunk_at(writer, MEMPROF_PATHS, 0, 0);
    for (uint64_t i = 1; with_totals && i <= count; i++)
        WRITE(writer, "44ccccccc", i, 0, 1, 0, 1, 1, 0, 0, 0);
    write_chunk_at(writer, MEMPROF_TOTALS, 0, 0);
    WRITE(writer, "448cc", 0, 0, 0, count, 0);
    write_chunk_at(writer, MEMPROF_HEAPS, 0, 0);
}

/* Blocks are freed and allocated again in an order that defeats the cache. */
static void write_churn(struct writer *writer, uint64_t events)
{
    for (uint64_t done = 0, i = 0; done < events; i++) {
        uint64_t address = 0x10000000 + i * 7919 % LIVE_BLOCKS * 96;
        uint64_t shape = i % MEMPROF_EVENT_SHAPES;
        if (i >= LIVE_BLOCKS) {
            WRITE(writer, "1", MEMPROF_EVENT_FREE);
            write_address(writer, address);
            done++;
        }
        if (writer->payload->len < 20 * MEMPROF_EVENT_SHAPES)
            WRITE(writer, "1uu", MEMPROF_EVENT_ALLOCATE + shape, shape + 1, shape + 16);
        else
            WRITE(writer, "1", MEMPROF_EVENT_ALLOCATE_AGAIN + shape);
        write_address(writer, address);
        if (++done >= events || writer->payload->len >= CHUNK_SIZE)
            write_events(writer);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        g_error("unknown shape; see " __FILE__);
    uint64_t count = strtoull(argv[2], NULL, 10);
    bool events = strcmp(argv[1], "events") == 0;
    struct writer writer = {stdout, 8, events ? 8 : 4, .payload = g_byte_array_new()};
    write_header(&writer, MEMPROF_EXITED, events ? MEMPROF_HAS_EVENTS : MEMPROF_HAS_TOTALS, 0);
    write_paths(&writer, events ? MEMPROF_EVENT_SHAPES : count, !strcmp(argv[1], "deep"), !events);
    if (events)
        WRITE(&writer, "1uuuu", MEMPROF_EVENT_PATH, 4000000, 0, MEMPROF_KEY_CUT, 0);
    if (events)
        write_churn(&writer, count);
    g_byte_array_unref(writer.payload);
    return 0;
}
