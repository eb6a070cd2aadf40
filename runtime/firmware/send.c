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
    if (memprof_port_emit) {
        memprof_send_events();
        header->chunks = memprof_state.sequence + 1;
        memprof_send_chunk((const struct memprof_chunk *)header - 1, 0, header, sizeof *header);
        if (state != MEMPROF_RUNNING)
            memprof_forget_paths();
    }
    memprof_port_unlock(lock);
}
#else
/* Only firmware that asks for these has them. */
#pragma weak memprof_forget_paths
#pragma weak memprof_send_events
#pragma weak memprof_send_samples
__typeof__(MEMPROF_ABI(send_coverage)) MEMPROF_ABI(send_coverage) __attribute__((weak));

/* Only a timeline has records that can go back to zero. */
void memprof_send_table(const struct memprof_chunk *table, enum memprof_run_state state)
{
    uint8_t *piece = memprof_layout.piece;
    for (uint32_t offset = 0, length; offset < table->length; offset += length) {
        const uint8_t *bytes = (const uint8_t *)(table + 1) + offset;
        unsigned is_due = table->kind == MEMPROF_TIMELINE && memprof_port_clock;
        uintptr_t lock = memprof_port_lock();
        for (length = 0; length < MEMPROF_PIECE_BYTES && offset + length < table->length; length++)
            is_due |= piece[length] = bytes[length];
        memprof_port_unlock(lock);
        if (table->kind == MEMPROF_HEADER) {
            struct memprof_header *header = (void *)piece;
            header->state = (uint8_t)state;
            header->chunks = memprof_state.sequence + 1;
        }
        if (is_due)
            memprof_send_chunk(table, offset, piece, length);
    }
}

static void send_tables(int is_flush)
{
    for (uint32_t at = 0; at < memprof_state.capture_bytes;) {
        const struct memprof_chunk *table = (const void *)(memprof_layout.capture + at);
        if (table->kind == MEMPROF_EVENTS) {
            if (is_flush)
                memprof_forget_paths();
            memprof_send_events();
        } else if (is_flush || table->kind <= MEMPROF_MODULES) {
            memprof_send_table(table, MEMPROF_RUNNING);
        }
        at += memprof_table_span(table->length);
    }
}

/* Shares of the peak add up only if the peak stood still while they were sent,
   and a count agrees with its carries only if it did not wrap meanwhile. */
MEMPROF_INLINE memprof_count changes(void)
{
    return memprof_layout.heaps->peak_bytes + memprof_state.carries;
}

void memprof_send(enum memprof_run_state state)
{
    /* Asked each time: a board may set its clock up after recording has begun. */
    struct memprof_header *header = memprof_layout.header;
    uintptr_t lock = memprof_begin_and_lock();
    if (memprof_port_clock_rate)
        header->clock_rate = memprof_port_clock_rate();
    memprof_read_clock();
    header->state = (uint8_t)state;
    uint8_t was_sending = memprof_state.sending;
    memprof_state.sending = memprof_port_emit != NULL;
    memprof_port_unlock(lock);
    if (was_sending || !memprof_port_emit)
        return;

    memprof_count before = changes();
    send_tables((int)state);
    if (state != MEMPROF_RUNNING) {
        if (memprof_send_samples)
            memprof_send_samples();
        if (MEMPROF_ABI(send_coverage))
            MEMPROF_ABI(send_coverage)();
        memprof_send_table((const void *)memprof_layout.capture,
                           before == changes() ? state : MEMPROF_RUNNING);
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
