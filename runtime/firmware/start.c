/* SPDX-License-Identifier: 0BSD */
/* Begins the capture, in RAM, in the form in which the host reads it.

   Probes cannot tell when .data and .bss are ready, so none of them begins it.
   That is left to whatever comes first of a constructor, main, an allocation
   and a call of the API. */
#include "chunks.h"

#ifndef MEMPROF_TARGET
#define MEMPROF_TARGET "none"
#endif
#ifndef MEMPROF_TOOLCHAIN
#define MEMPROF_TOOLCHAIN "gcc " __VERSION__
#endif

/* The linker script may define this at the start of .note.gnu.build-id. */
extern const struct build_id_note {
    uint32_t name_size, id_size, type;
    char name[4];
    uint8_t id[];
} memprof_build_id __attribute__((weak));

void memprof_frame_live_chunk(struct memprof_chunk *chunk, uint32_t length)
{
    chunk->flags = MEMPROF_CHUNK_LIVE;
    chunk->sequence = memprof_layout.header->chunks++;
    chunk->length = length;
#if MEMPROF_MINIMAL
    memprof_complete_frame(chunk);
#else
    /* This sum is too short to overflow, and a firmware without a transport needs no other. */
    uint32_t low = MEMPROF_CHECKSUM_START, high = 0;
    memprof_pause();
    memprof_chunk_stamp(chunk);
    for (const uint8_t *byte = chunk->magic; byte < (uint8_t *)&chunk->frame_checksum; byte++) {
        memprof_pause_soon();
        high += low += *byte;
    }
    chunk->frame_checksum = memprof_checksum_remainder(high) << 16 | low;
    memprof_pause();
#endif
}

void *memprof_add_table(unsigned kind, unsigned owner, uint32_t bytes)
{
    struct memprof_chunk *chunk = (void *)(memprof_layout.capture + memprof_state.capture_bytes);
    chunk->kind = (uint16_t)kind;
    chunk->owner = owner;
    memprof_state.capture_bytes += memprof_table_span(bytes);
    memprof_frame_live_chunk(chunk, bytes);
    return chunk + 1;
}

#if MEMPROF_MINIMAL
static void add_tables(void)
{
    memprof_add_table(MEMPROF_HEADER, 0, sizeof(struct memprof_header));
    memprof_events_start();
}
#else
unsigned memprof_name(const char *name)
{
    unsigned length = 0;
    uint32_t hash = 0;
    memprof_pause();
    for (; name[length] && length + 1 < memprof_state.slab_bytes; memprof_pause_soon())
        hash = hash * 31 + (uint8_t)name[length++];
    char *copy = memprof_take(TABLE_NAMES, length + 1);
    const struct memprof_table *table = &memprof_state.tables[TABLE_NAMES];
    unsigned end = table->slab->offset + table->used;
    if (!copy || end > UINT16_MAX) {
        memprof_want(hash, length + 1, MEMPROF_LOST_STORAGE);
        return 0;
    }
    memprof_pause();
    for (unsigned at = 0; at < length; at++, memprof_pause_soon())
        copy[at] = name[at];
    memprof_pause();
    return end - length - 1;
}

/* default/no-clock.c replaces this. */
__attribute__((weak)) void memprof_read_clock(void)
{
    if (HAS_CLOCK) {
        memprof_pause();
        uint32_t now = memprof_port_clock();
        memprof_state.header->duration += now - memprof_state.clock;
        memprof_state.clock = now;
    }
}

static void identify_program(void)
{
    struct memprof_module *module = &memprof_first_tables()->module;
    memprof_name("");
    uint32_t target = memprof_name(MEMPROF_TARGET), toolchain = memprof_name(MEMPROF_TOOLCHAIN);
    memprof_state.header->target = target;
    memprof_state.header->toolchain = toolchain;
    module->start = (uintptr_t)&memprof_layout;
    if (&memprof_build_id && memprof_build_id.id_size <= sizeof module->build_id)
        for (uint32_t i = module->build_id_size = memprof_build_id.id_size; i-- > 0;
             memprof_pause_soon())
            module->build_id[i] = memprof_build_id.id[i];
}

void memprof_start_slabs(void)
{
    /* A reader takes private records for stray bytes, which do no harm before a chunk. */
    uint8_t *end = memprof_layout.capture + memprof_layout.capture_bytes;
    struct memprof_chunk *last = (struct memprof_chunk *)end - 1;
    last->kind = MEMPROF_PRIVATE;
    memprof_frame_live_chunk(last, 0);
    uintptr_t *below_stack = (uintptr_t *)last;
    if (memprof_layout.stack)
        below_stack -= MEMPROF_OWN_STACK_WORDS;
    memprof_state.private_records = (uint8_t *)below_stack;
    /* The trace has what lies between. */
    uint8_t *slabs = end - (memprof_layout.ram_bytes & ~15U) + memprof_state.capture_bytes;
    memprof_state.first_slab = memprof_state.unused_slab = (struct memprof_chunk *)slabs;
    memprof_state.shared_bytes = (uint32_t)(memprof_state.private_records - slabs);
}

static void add_tables(void)
{
    memprof_state.header = memprof_layout.header;
    memprof_state.slab_bytes = memprof_layout.slab_bytes;
    memprof_state.slab_span = (uint16_t)(sizeof(struct memprof_chunk) + memprof_layout.slab_bytes);
    memprof_add_table(MEMPROF_HEADER, 0, sizeof(struct memprof_header));
    memprof_add_table(MEMPROF_MODULES, 0, sizeof(struct memprof_module));
    memprof_add_table(MEMPROF_ROOM, 0, sizeof(struct memprof_room));
    memprof_room()->ram_bytes = memprof_layout.ram_bytes;
    memprof_add_table(MEMPROF_CALL_COUNTS, 0, 4 * (uint32_t)memprof_layout.arc_mask + 16);
    memprof_state.has_clock = memprof_port_clock != memprof_no_clock;
    memprof_recorder_start();
    memprof_state.header->flags |= MEMPROF_SHORT_RECORDS;
    memprof_state.system_heap.record = memprof_take(TABLE_HEAPS, sizeof(struct memprof_heap));
    identify_program();
    if (HAS_CLOCK)
        memprof_state.clock = memprof_port_clock();
    memprof_state.task = memprof_add_context(MEMPROF_THREAD, NULL, 0);
    if (!memprof_state.is_streaming)
        memprof_state.shared_bytes = (uint32_t)memprof_private_room();
}
#endif

void memprof_begin_capture(void)
{
    add_tables();
    memprof_layout.header->word_size = sizeof(uintptr_t);
    memprof_layout.header->count_size = sizeof(memprof_count);
    MEMPROF_ABI(top) = NOWHERE;
    memprof_state.self = &memprof_state;
}

/* The priority puts it before any of the program's own. GCC ignores a priority that is given
   after a function's first declaration, so this is a function of its own. */
#pragma GCC diagnostic ignored "-Wpragmas"
// NOLINTNEXTLINE(clang-diagnostic-unknown-warning-option): GCC has it
#pragma GCC diagnostic ignored "-Wprio-ctor-dtor"
__attribute__((constructor(100))) static void begin_early(void)
{
    MEMPROF_ABI(begin)();
}
