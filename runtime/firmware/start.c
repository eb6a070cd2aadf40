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
    uint32_t end = memprof_state.capture_bytes + memprof_table_span(bytes);
    if (end > memprof_layout.capture_bytes)
        return NULL;
    struct memprof_chunk *chunk = (void *)(memprof_layout.capture + memprof_state.capture_bytes);
    chunk->flags = MEMPROF_CHUNK_LIVE;
    chunk->kind = (uint16_t)kind;
    chunk->owner = owner;
    memprof_frame_chunk(chunk, memprof_layout.header->chunks++, bytes);
    memprof_state.capture_bytes = end;
    return chunk + 1;
}

#if MEMPROF_MINIMAL
static void add_tables(void)
{
    memprof_add_table(MEMPROF_HEADER, 0, sizeof(struct memprof_header));
    memprof_add_table(MEMPROF_EVENTS, 0, memprof_layout.event_bytes + 4);
    memprof_layout.header->flags = MEMPROF_HAS_EVENTS;
}
#else
unsigned memprof_name(const char *name)
{
    char *names = memprof_layout.names;
    unsigned start = memprof_state.names + 1U;
    for (unsigned at = start; at < memprof_layout.name_bytes; at++) {
        if (!(names[at] = *name++)) {
            memprof_state.names = (uint16_t)at;
            return start;
        }
    }
    memprof_lose(LOSS(STORAGE, FULL_NAMES));
    return 0;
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
    struct memprof_module *module = memprof_layout.module;
    memprof_layout.header->target = memprof_name(MEMPROF_TARGET);
    memprof_layout.header->toolchain = memprof_name(MEMPROF_TOOLCHAIN);
    module->start = (uintptr_t)&memprof_layout;
    if (&memprof_build_id && memprof_build_id.id_size <= sizeof module->build_id)
        for (uint32_t i = module->build_id_size = memprof_build_id.id_size; i-- > 0;)
            module->build_id[i] = memprof_build_id.id[i];
}

static void add_tables(void)
{
    for (const struct memprof_table_size *table = memprof_layout.tables; table->kind; table++)
        memprof_add_table(table->kind, 0, table->bytes);
    memprof_layout.header->flags =
        MEMPROF_SHORT_RECORDS | (memprof_layout.events ? MEMPROF_HAS_EVENTS : MEMPROF_HAS_TOTALS);
    identify_program();
    if (HAS_CLOCK)
        memprof_state.first_clock = memprof_state.clock = memprof_port_clock();
    memprof_state.totals = memprof_layout.max_heaps;
    memprof_state.task = memprof_add_context(MEMPROF_THREAD);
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

/* The priority puts it before the program's own constructors. */
__attribute__((constructor(101))) void MEMPROF_ABI(begin)(void)
{
    memprof_link_needs_specs_or_memprof_cc();
    uintptr_t lock = memprof_port_lock();
    if (!memprof_state.capture_bytes)
        begin_capture();
    memprof_port_unlock(lock);
}

uintptr_t memprof_begin_and_lock(void)
{
    MEMPROF_ABI(begin)();
    return memprof_port_lock();
}
