/* SPDX-License-Identifier: 0BSD */
/* Sends the capture in RAM to the port, a piece at a time, with interrupts on.
   A header opens and closes each flush, so that a cut one is known. */
#include "state.h"

#include "core/chunk.h"

void memprof_frame_chunk(struct memprof_chunk *chunk, uint32_t sequence, uint32_t length)
{
    chunk->sequence = sequence;
    chunk->length = length;
    memprof_chunk_frame(chunk);
}

void memprof_send_chunk(const struct memprof_chunk *table, uint32_t offset, const void *bytes,
                        uint32_t length)
{
    struct memprof_chunk chunk;
    chunk.flags = 0;
    chunk.kind = table->kind;
    chunk.owner = table->owner;
    chunk.offset = offset;
    chunk.payload_checksum = memprof_checksum(MEMPROF_CHECKSUM_START, bytes, length);
    memprof_frame_chunk(&chunk, memprof_state.sequence++, length);
    memprof_port_emit(&chunk, sizeof chunk);
    memprof_port_emit(bytes, length);
}

#if MEMPROF_MINIMAL
/* With interrupts masked, nothing needs a copy. */
void memprof_send(enum memprof_run_state state)
{
    struct memprof_header *header = memprof_layout.header;
    uintptr_t lock = memprof_begin_and_lock();
    header->state = (uint8_t)state;
    if (HAS_TRANSPORT) {
        memprof_send_events();
        header->chunks = memprof_state.sequence + 1;
        memprof_send_chunk((const struct memprof_chunk *)header - 1, 0, header, sizeof *header);
        if (state != MEMPROF_RUNNING)
            memprof_forget_paths();
    }
    memprof_unlock(lock);
}
#else
/* Only firmware that asks for these has them. */
#pragma weak memprof_forget_paths
#pragma weak memprof_send_events
#pragma weak memprof_send_samples
__typeof__(MEMPROF_ABI(send_coverage)) MEMPROF_ABI(send_coverage) __attribute__((weak));

uint64_t memprof_piece[MEMPROF_PIECE_BYTES / 8];

/* Only a timeline has records that can go back to zero. */
void memprof_send_table(const struct memprof_chunk *table, enum memprof_run_state state)
{
    uint8_t *piece = (uint8_t *)memprof_piece;
    for (uint32_t offset = 0, length; offset < table->length; offset += length) {
        const uint8_t *bytes = (const uint8_t *)(table + 1) + offset;
        unsigned is_due = table->kind == MEMPROF_TIMELINE && memprof_port_clock;
        uintptr_t lock = memprof_lock();
        for (length = 0; length < MEMPROF_PIECE_BYTES && offset + length < table->length; length++)
            is_due |= piece[length] = bytes[length];
        memprof_unlock(lock);
        if (table->kind == MEMPROF_HEADER) {
            struct memprof_header *header = (void *)piece;
            header->state = (uint8_t)state;
            header->chunks = memprof_state.sequence + 1;
        }
        if (is_due)
            memprof_send_chunk(table, table->offset + offset, piece, length);
    }
}

/* The host needs these to read events that no flush follows. */
static void send_identity(void)
{
    memprof_send_table(&memprof_first_tables()->header_chunk, MEMPROF_RUNNING);
    memprof_send_table(&memprof_first_tables()->module_chunk, MEMPROF_RUNNING);
}

/* Paths and names go last, after all that may refer to them. */
static void send_slabs(bool is_flush, bool are_last)
{
    FOR_EACH_SLAB (slab) {
        bool is_path = slab->kind == MEMPROF_SHORT_PATHS;
        if (SLAB_STATE(slab) == SLAB_FINISHED && memprof_state.is_streaming) {
            memprof_send_chunk(slab, slab->offset, slab + 1, slab->length);
            uintptr_t lock = memprof_lock();
            SLAB_STATE(slab) = SLAB_FREE;
            memprof_state.free_slabs++;
            memprof_unlock(lock);
        } else if (is_flush && SLAB_STATE(slab) != SLAB_FREE && slab->kind != MEMPROF_PRIVATE &&
                   !(is_path && memprof_state.is_streaming) &&
                   are_last == (is_path || slab->kind == MEMPROF_NAMES)) {
            memprof_send_table(slab, MEMPROF_RUNNING);
        }
    }
}

static void send_tables(void)
{
    memprof_state.arcs_are_pinned = true;
    for (uint32_t at = offsetof(struct memprof_first_tables, room_chunk);
         at < memprof_state.capture_bytes;) {
        const struct memprof_chunk *table = (const void *)(memprof_layout.capture + at);
        if (table->kind != MEMPROF_EVENTS && table->kind != MEMPROF_PRIVATE)
            memprof_send_table(table, MEMPROF_RUNNING);
        at += memprof_table_span(table->length);
    }
    send_slabs(true, false);
    send_slabs(true, true);
    memprof_state.arcs_are_pinned = false;
}

void memprof_send(enum memprof_run_state state)
{
    if (state != MEMPROF_RUNNING && memprof_fail_open_call)
        memprof_fail_open_call();
    /* Asked each time: a board may set its clock up after recording has begun. */
    struct memprof_header *header = memprof_layout.header;
    uintptr_t lock = memprof_begin_and_lock();
    if (memprof_port_clock_rate)
        header->clock_rate = memprof_port_clock_rate();
    memprof_read_clock();
    header->state = (uint8_t)state;
    uint8_t was_sending = memprof_state.sending;
    memprof_state.sending = HAS_TRANSPORT;
    memprof_state.is_due = false;
    memprof_unlock(lock);
    if (was_sending || !HAS_TRANSPORT)
        return;

    uint32_t changes = memprof_state.changes;
    if (state != MEMPROF_RUNNING || memprof_state.sends++ % 32 == 0)
        send_identity();
    if (memprof_state.is_streaming) {
        if (state != MEMPROF_RUNNING)
            memprof_forget_paths();
        memprof_send_events();
        send_slabs(false, false);
    }
    if (state != MEMPROF_RUNNING) {
        memprof_state.sends = 0;
        send_tables();
        if (memprof_send_samples)
            memprof_send_samples();
        if (MEMPROF_ABI(send_coverage))
            MEMPROF_ABI(send_coverage)();
        memprof_send_table((const void *)memprof_layout.capture,
                           changes == memprof_state.changes ? state : MEMPROF_RUNNING);
    }
    memprof_state.sending = 0;
}
#endif

void memprof_flush(void)
{
    memprof_send(MEMPROF_FLUSHED);
}

void MEMPROF_ABI(end)(void)
{
    if (memprof_has_begun())
        memprof_send(MEMPROF_EXITED);
}
