/* SPDX-License-Identifier: 0BSD */
/* Sends the capture in RAM to the port, a piece at a time, with interrupts on.
   A header opens and closes each flush, so that a cut one is known.

   The port's function runs on the stack of whoever sends. There is only one sender at a time, so
   its variables are static, and its frames small. */
#include "state.h"

#include "core/chunk.h"

static struct {
    struct memprof_chunk frame;
    const void *volatile payload;
} outgoing;

MEMPROF_NOINLINE uint32_t memprof_sum(uint32_t so_far, const void *bytes, size_t length)
{
    return memprof_checksum(so_far, bytes, length);
}

MEMPROF_INLINE void complete_frame(struct memprof_chunk *chunk)
{
    memprof_chunk_stamp(chunk);
    chunk->frame_checksum =
        memprof_sum(MEMPROF_CHECKSUM_START, chunk, offsetof(struct memprof_chunk, frame_checksum));
}

void memprof_complete_frame(struct memprof_chunk *chunk)
{
    complete_frame(chunk);
}

void memprof_send_chunk(const struct memprof_chunk *table, const void *bytes, uint32_t length,
                        uint32_t offset)
{
    outgoing.payload = bytes;
    outgoing.frame.length = length;
    outgoing.frame.offset = table->offset + offset;
    outgoing.frame.kind = table->kind;
    outgoing.frame.owner = table->owner;
    outgoing.frame.payload_checksum = memprof_sum(MEMPROF_CHECKSUM_START, outgoing.payload, length);
    if (MEMPROF_MINIMAL)
        memprof_complete_frame(&outgoing.frame);
    else
        complete_frame(&outgoing.frame);
    memprof_port_emit(&outgoing.frame, sizeof outgoing.frame);
    outgoing.frame.sequence++;
    memprof_port_emit(outgoing.payload, outgoing.frame.length);
}

#if MEMPROF_MINIMAL
/* With interrupts masked, nothing needs a copy. */
void *memprof_send(void *result, enum memprof_run_state state)
{
    struct memprof_header *header = memprof_layout.header;
    MEMPROF_ABI(begin)();
    uintptr_t lock = memprof_lock();
    header->state = (uint8_t)state;
    if (HAS_TRANSPORT) {
        memprof_send_events();
        header->chunks = outgoing.frame.sequence + 1;
        memprof_send_chunk((const struct memprof_chunk *)header - 1, header, sizeof *header, 0);
        if (state != MEMPROF_RUNNING)
            memprof_forget_paths();
    }
    memprof_unlock(lock);
    return result;
}
#else
/* Only firmware that asks for these has them. */
#pragma weak memprof_forget_paths
#pragma weak memprof_send_events
#pragma weak memprof_send_samples
__typeof__(MEMPROF_ABI(send_coverage)) MEMPROF_ABI(send_coverage) __attribute__((weak));

enum { SENDS_BETWEEN_HEADERS = 32 };

uint64_t memprof_piece[MEMPROF_PIECE_BYTES / 8];

static struct {
    uint8_t state;    /* of this send */
    uint8_t stated;   /* what a header says */
    uint8_t owed;     /* the state of the next */
    uint8_t sends;    /* since the latest flush */
    uint8_t pass;     /* over the slabs */
    uint32_t changes; /* when it began */
    uint32_t offset;  /* of the piece in its table */
    uint32_t length;  /* of the piece; 0 if the host has no need of it */
    const struct memprof_chunk *table;
    struct memprof_job job;
    void *result;
} sender;

void memprof_run_for_sender(memprof_work *work)
{
    sender.job.work = work;
    memprof_run_job(&sender.job);
}

/* Only a timeline has records that can go back to zero. */
static void *copy_piece(void *unused, __attribute__((unused)) uintptr_t number)
{
    const struct memprof_chunk *table = sender.table;
    const uint32_t *words = (const uint32_t *)((const uint8_t *)(table + 1) + sender.offset);
    uint32_t *piece = (uint32_t *)memprof_piece, length = table->length - sender.offset;
    uint32_t is_needed = table->kind == MEMPROF_TIMELINE;
    length = length < MEMPROF_PIECE_BYTES ? length : MEMPROF_PIECE_BYTES;
    for (uint32_t i = 0; 4 * i < length; i++) {
        if (i % 4 == 0)
            memprof_pause();
        is_needed |= piece[i] = words[i];
    }
    if (table->kind == MEMPROF_HEADER) {
        struct memprof_header *header = (void *)piece;
        header->state = sender.changes == memprof_state.changes ? sender.stated : MEMPROF_RUNNING;
        header->chunks = outgoing.frame.sequence + 1;
    }
    sender.length = is_needed ? length : 0;
    return unused;
}

void memprof_send_table(const struct memprof_chunk *table)
{
    sender.table = table;
    for (sender.offset = 0; sender.offset < sender.table->length;
         sender.offset += MEMPROF_PIECE_BYTES) {
        memprof_run_for_sender(copy_piece);
        if (sender.length)
            memprof_send_chunk(sender.table, memprof_piece, sender.length, sender.offset);
    }
}

/* A context that changes from here on takes another slab. */
static void *finish_slab(void *slab, __attribute__((unused)) uintptr_t number)
{
    SLAB_STATE((struct memprof_chunk *)slab) = SLAB_FINISHED;
    return slab;
}

/* Paths, heaps and names go last, after all that may refer to them. */
enum { FINISHED_SLABS, OTHER_SLABS, LAST_SLABS };

MEMPROF_INLINE void send_slabs(void)
{
    FOR_EACH_SLAB (slab) {
        unsigned kind = slab->kind;
        if (memprof_state.is_streaming &&
            (kind == MEMPROF_SHORT_CONTEXTS || SLAB_STATE(slab) == SLAB_FINISHED)) {
            sender.job.object = slab;
            memprof_run_for_sender(finish_slab);
            memprof_send_chunk(slab, slab + 1, slab->length, 0);
            memprof_run_for_sender(memprof_free_slab);
        } else if (kind && kind != MEMPROF_PRIVATE &&
                   sender.pass == (kind == MEMPROF_SHORT_PATHS || kind == MEMPROF_NAMES ||
                                           kind == MEMPROF_HEAPS
                                       ? LAST_SLABS
                                       : OTHER_SLABS)) {
            memprof_send_table(slab);
        }
    }
}

MEMPROF_INLINE const struct memprof_chunk *next_table(void)
{
    return (const void *)((const uint8_t *)sender.table + memprof_table_span(sender.table->length));
}

MEMPROF_INLINE void send_fixed_tables(void)
{
    for (sender.table = &memprof_first_tables()->room_chunk;
         (const uint8_t *)sender.table < memprof_layout.capture + memprof_state.capture_bytes;
         sender.table = next_table())
        if (sender.table->kind != MEMPROF_EVENTS)
            memprof_send_table(sender.table);
}

/* Returns null if there is nothing to do. */
static void *start_sending(__attribute__((unused)) void *object, uintptr_t state)
{
    if (memprof_state.job_depth > 1)
        return NULL;
    /* Asked each time: a board may set its clock up after recording has begun. */
    struct memprof_header *header = memprof_layout.header;
    if (memprof_port_clock_rate)
        header->clock_rate = memprof_port_clock_rate();
    memprof_read_clock();
    header->state = (uint8_t)state;
    if (!HAS_TRANSPORT)
        return NULL;
    /* A flush cannot wait for a sender that it has interrupted, so the next send makes it. */
    if (state != MEMPROF_RUNNING)
        sender.owed = (uint8_t)state;
    if (memprof_state.sending)
        return NULL;
    state = sender.owed;
    sender.owed = MEMPROF_RUNNING;
    memprof_state.sending = true;
    memprof_pause();
    if (memprof_state.is_streaming) {
        memprof_finish_table(TABLE_ARCS);
        memprof_finish_table(TABLE_MARKERS);
    }
    sender.state = (uint8_t)state;
    sender.stated = MEMPROF_RUNNING;
    sender.changes = memprof_state.changes;
    if (state != MEMPROF_RUNNING)
        sender.sends = 0;
    return header;
}

/* These two are functions of their own, so that no frame is above those of the step before. */
static MEMPROF_NOINLINE void *finish_sending(void)
{
    for (sender.pass = FINISHED_SLABS; sender.pass <= LAST_SLABS; sender.pass++) {
        if (sender.pass == OTHER_SLABS && sender.state == MEMPROF_RUNNING) {
            if (sender.sends % SENDS_BETWEEN_HEADERS != 2)
                break;
            continue; /* names go with the send after a header, which keeps each one short */
        }
        if (sender.pass == OTHER_SLABS) {
            memprof_state.arcs_are_pinned = true;
            send_fixed_tables();
        }
        send_slabs();
    }
    memprof_state.arcs_are_pinned = false;
    if (sender.state != MEMPROF_RUNNING) {
        if (memprof_send_samples)
            memprof_send_samples();
        if (MEMPROF_ABI(send_coverage))
            MEMPROF_ABI(send_coverage)();
        sender.stated = sender.state;
        sender.sends = 0;
        memprof_send_table(&memprof_first_tables()->header_chunk);
    }
    void *result = sender.result;
    /* Under the lock, so that other cores see one send end before the next begins. */
    uintptr_t lock = memprof_lock();
    memprof_state.sending = false;
    if (sender.owed != MEMPROF_RUNNING)
        memprof_state.is_due = memprof_state.is_streaming;
    memprof_unlock(lock);
    return result;
}

static MEMPROF_NOINLINE void *send(void *result)
{
    sender.result = result;
    /* The host needs these to read events that no flush follows. */
    if (sender.sends++ % SENDS_BETWEEN_HEADERS == 0)
        for (sender.table = &memprof_first_tables()->header_chunk;
             sender.table->kind != MEMPROF_CALL_COUNTS; sender.table = next_table())
            memprof_send_table(sender.table);
    if (memprof_state.is_streaming) {
        if (sender.state != MEMPROF_RUNNING)
            memprof_forget_paths();
        memprof_send_events();
    }
    return finish_sending();
}

void *memprof_send(void *result, enum memprof_run_state state)
{
    if (state == MEMPROF_RUNNING && memprof_state.sending)
        return result;
    return memprof_run(NULL, state, start_sending) ? send(result) : result;
}
#endif

static void flush(enum memprof_run_state state)
{
#if !MEMPROF_MINIMAL
    if (memprof_fail_open_call)
        memprof_fail_open_call();
    FOR_EACH_CONTEXT (context) {
        memprof_measure_stack(context);
        memprof_send_if_due(NULL);
    }
#endif
    memprof_send(NULL, state);
}

REPLACEABLE(memprof_flush);
void memprof_flush_alone(void)
{
    flush(MEMPROF_FLUSHED);
}

void MEMPROF_ABI(end)(void)
{
    if (memprof_has_begun())
        flush(MEMPROF_EXITED);
}
