/* SPDX-License-Identifier: 0BSD */
/* Begins the capture, in RAM, in the form in which the host reads it.

   Probes cannot tell when .data and .bss are ready, so none of them begins it.
   That is left to whatever comes first of a constructor, main, an allocation
   and a call of the API. */
#include "state.h"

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

void *memprof_add_table(unsigned kind, unsigned owner, uint32_t bytes)
{
    struct memprof_chunk *chunk = (void *)(memprof_layout.capture + memprof_state.capture_bytes);
    chunk->flags = MEMPROF_CHUNK_LIVE;
    chunk->kind = (uint16_t)kind;
    chunk->owner = owner;
    memprof_frame_chunk(chunk, memprof_layout.header->chunks++, bytes);
    memprof_state.capture_bytes += memprof_table_span(bytes);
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
    while (name[length] && length + 1 < memprof_layout.slab_bytes)
        hash = hash * 31 + (uint8_t)name[length++];
    char *copy = memprof_take(TABLE_NAMES, length + 1);
    const struct memprof_table *table = &memprof_state.tables[TABLE_NAMES];
    unsigned end = table->slab->offset + table->used;
    if (!copy || end > UINT16_MAX) {
        memprof_want(hash, length + 1, MEMPROF_LOST_STORAGE);
        return 0;
    }
    for (unsigned at = 0; at < length; at++)
        copy[at] = name[at];
    return end - length - 1;
}

void memprof_read_clock(void)
{
    if (HAS_CLOCK) {
        uint32_t now = memprof_port_clock();
        memprof_layout.header->duration += now - memprof_state.clock;
        memprof_state.clock = now;
    }
}

static void identify_program(void)
{
    struct memprof_module *module = &memprof_first_tables()->module;
    memprof_name("");
    memprof_layout.header->target = memprof_name(MEMPROF_TARGET);
    memprof_layout.header->toolchain = memprof_name(MEMPROF_TOOLCHAIN);
    module->start = (uintptr_t)&memprof_layout;
    if (&memprof_build_id && memprof_build_id.id_size <= sizeof module->build_id)
        for (uint32_t i = module->build_id_size = memprof_build_id.id_size; i-- > 0;)
            module->build_id[i] = memprof_build_id.id[i];
}

void memprof_start_slabs(void)
{
    memprof_state.path_buckets = memprof_add_table(
        MEMPROF_PRIVATE, 0, (memprof_layout.bucket_mask + 1U) * (uint32_t)sizeof(uint16_t));
    /* The trace has what lies between. */
    uint32_t bytes = (memprof_layout.ram_bytes & ~7U) - memprof_state.capture_bytes;
    memprof_state.first_slab = memprof_state.unused_slab =
        (struct memprof_chunk *)(memprof_layout.capture + memprof_layout.capture_bytes - bytes);
    uint32_t span = memprof_table_span(memprof_layout.slab_bytes);
    for (; bytes >= span; bytes -= span)
        memprof_state.free_slabs++;
    memprof_state.few_slabs = memprof_state.free_slabs / 8 + 1;
}

static void add_tables(void)
{
    memprof_add_table(MEMPROF_HEADER, 0, sizeof(struct memprof_header));
    memprof_add_table(MEMPROF_MODULES, 0, sizeof(struct memprof_module));
    memprof_add_table(MEMPROF_ROOM, 0, sizeof(struct memprof_room));
    memprof_room()->ram_bytes = memprof_layout.ram_bytes;
    memprof_add_table(MEMPROF_CALL_COUNTS, 0, 4 * (uint32_t)memprof_layout.arc_mask + 16);
    memprof_recorder_start();
    memprof_layout.header->flags |= MEMPROF_SHORT_RECORDS;
    memprof_state.system_heap.record = memprof_take(TABLE_HEAPS, sizeof(struct memprof_heap));
    identify_program();
    if (HAS_CLOCK)
        memprof_state.first_clock = memprof_state.clock = memprof_port_clock();
    memprof_state.task = memprof_add_context(MEMPROF_THREAD, NULL, 0);
}
#endif

static void begin_capture(void)
{
    add_tables();
    memprof_layout.header->word_size = sizeof(uintptr_t);
    memprof_layout.header->count_size = sizeof(memprof_count);
    MEMPROF_ABI(top) = NOWHERE;
    memprof_state.self = &memprof_state;
}

void MEMPROF_ABI(begin)(void)
{
    memprof_link_needs_specs_or_memprof_cc();
    uintptr_t lock = memprof_lock();
    if (!memprof_state.capture_bytes)
        begin_capture();
    memprof_unlock(lock);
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

uintptr_t memprof_begin_and_lock(void)
{
    MEMPROF_ABI(begin)();
    return memprof_lock();
}
