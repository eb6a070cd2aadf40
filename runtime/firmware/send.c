/* SPDX-License-Identifier: 0BSD */
/* Sends the capture in RAM to the port, a piece at a time, with interrupts on.
   A header opens and closes each flush, so that a cut one is known.

   The port's function runs on the stack of whoever sends. There is only one sender at a time, so
   its variables are static, and its frames small. What it changes, it changes in jobs, so that an
   exit can overtake it wherever it has been preempted. */
#include "chunks.h"

#include "arch/faults.h"

static struct {
#if !MEMPROF_MINIMAL
    uint8_t state;              /* of this send */
    uint8_t stated;             /* what a header says */
    uint8_t owed;               /* that of a flush which has interrupted it */
    uint8_t sends;              /* since the latest flush */
    uint8_t pass;               /* over the slabs */
    bool is_overtaking;         /* in case the transport itself exits */
    bool is_repaying;           /* this send was owed */
    volatile bool is_pending;   /* the host may not have the chunk yet */
    volatile bool is_overtaken; /* the rest of this send must have no effect */
#endif
    /* The chunk that is on its way. */
    struct memprof_chunk frame;
    const void *volatile payload;
#if !MEMPROF_MINIMAL
    memprof_work *release; /* of the payload's table, or null */
    uint32_t changes;      /* when the send began */
    uint32_t offset;       /* of the piece in its table */
    const struct memprof_chunk *table;
    struct memprof_context *unmeasured;
    const struct memprof_context *task; /* null in a handler */
    struct memprof_job job;
    void *result;
#endif
} sender;

MEMPROF_INLINE void fill_frame(const struct memprof_chunk *table, const void *bytes,
                               uint32_t length, uint32_t offset)
{
    sender.payload = bytes;
    sender.frame.length = length;
    sender.frame.offset = table->offset + offset;
    sender.frame.kind = table->kind;
    sender.frame.owner = table->owner;
}

MEMPROF_INLINE void seal_frame(void)
{
    sender.frame.payload_checksum =
        memprof_sum(MEMPROF_CHECKSUM_START, sender.payload, sender.frame.length);
    if (MEMPROF_MINIMAL)
        memprof_complete_frame(&sender.frame);
    else
        memprof_complete_frame_in_line(&sender.frame);
}

#if MEMPROF_MINIMAL
void memprof_send_chunk(const struct memprof_chunk *table, const void *bytes, uint32_t length,
                        uint32_t offset)
{
    fill_frame(table, bytes, length, offset);
    seal_frame();
    memprof_port_emit(&sender.frame, sizeof sender.frame);
    sender.frame.sequence++;
    memprof_port_emit(sender.payload, sender.frame.length);
}

/* With interrupts masked, nothing needs a copy. */
void *memprof_send(void *result, enum memprof_run_state state)
{
    struct memprof_header *header = memprof_layout.header;
    MEMPROF_ABI(begin)();
    uintptr_t lock = memprof_lock();
    header->state = (uint8_t)state;
    if (HAS_TRANSPORT) {
        memprof_send_events();
        header->chunks = sender.frame.sequence + 1;
        memprof_send_chunk((const struct memprof_chunk *)header - 1, header, sizeof *header, 0);
        if (state != MEMPROF_RUNNING)
            memprof_forget_paths();
    }
    memprof_unlock(lock);
    return result;
}
#else
/* Only firmware that asks for these has them. */
#pragma weak memprof_finish_tables
#pragma weak memprof_forget_paths
#pragma weak memprof_offer_events
#pragma weak memprof_offer_slab
#pragma weak memprof_send_samples
__typeof__(MEMPROF_ABI(send_coverage)) MEMPROF_ABI(send_coverage) __attribute__((weak));

enum { SENDS_BETWEEN_HEADERS = 32 };

uint64_t memprof_piece[MEMPROF_PIECE_BYTES / 8];

static MEMPROF_NOINLINE void offer(const struct memprof_chunk *table, const void *bytes,
                                   uint32_t length, uint32_t offset)
{
    fill_frame(table, bytes, length, offset);
    memprof_keep_order();
    sender.is_pending = true;
}

void memprof_offer_table(const struct memprof_chunk *table, uint32_t length, memprof_work *release)
{
    sender.release = release;
    offer(table, table + 1, length, 0);
}

static void *work_unless_overtaken(void *table, uintptr_t work)
{
    return sender.is_overtaken ? NULL : ((memprof_work *)work)(table, 0);
}

/* Like memprof_run, on less stack. */
static MEMPROF_NOINLINE void take_step(memprof_work *work)
{
    sender.job.number = (uintptr_t)work;
    sender.job.work = work_unless_overtaken;
    memprof_run_job(&sender.job);
}

static void *finish_chunk(void *unused, __attribute__((unused)) uintptr_t number)
{
    memprof_work *release = sender.release;
    sender.release = NULL;
    sender.is_pending = false;
    sender.frame.flags = 0;
    sender.frame.sequence++;
    memprof_pause();
    return release ? release((struct memprof_chunk *)sender.payload - 1, 0) : unused;
}

static MEMPROF_NOINLINE void send_offered_chunk(void)
{
    if (!sender.is_pending)
        return;
    seal_frame();
    if (!sender.is_overtaken) {
        memprof_port_emit(&sender.frame, sizeof sender.frame);
        memprof_port_emit(sender.payload, sender.frame.length);
    }
    take_step(finish_chunk);
}

void memprof_send_chunk(const struct memprof_chunk *table, const void *bytes, uint32_t length,
                        uint32_t offset)
{
    offer(table, bytes, length, offset);
    send_offered_chunk();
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
    memprof_pause();
    if (table->kind == MEMPROF_HEADER) {
        struct memprof_header *header = (void *)piece;
        header->state = sender.changes == memprof_state.changes ? sender.stated : MEMPROF_RUNNING;
        header->chunks = sender.frame.sequence + 1;
    }
    if (is_needed)
        offer(table, piece, length, sender.offset);
    return unused;
}

void memprof_send_table(const struct memprof_chunk *table)
{
    sender.table = table;
    for (sender.offset = 0; sender.offset < sender.table->length;
         sender.offset += MEMPROF_PIECE_BYTES) {
        take_step(copy_piece);
        send_offered_chunk();
    }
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
            take_step(memprof_offer_slab);
            send_offered_chunk();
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
         (const uint8_t *)sender.table <
         (const uint8_t *)memprof_first_tables() + memprof_state.capture_bytes;
         sender.table = next_table())
        if (sender.table->kind != MEMPROF_EVENTS)
            memprof_send_table(sender.table);
}

static void *begin_send(void *unused, __attribute__((unused)) uintptr_t number)
{
    memprof_pause();
    if (memprof_state.is_streaming)
        memprof_finish_tables();
    else
        memprof_state.is_due = false;
    memprof_pause();
    sender.state = sender.owed;
    sender.owed = sender.stated = MEMPROF_RUNNING;
    sender.changes = memprof_state.changes;
    if (sender.state != MEMPROF_RUNNING) {
        sender.sends = 0;
        sender.unmeasured = memprof_state.contexts;
    }
    return unused;
}

/* Returns null unless the caller is now the sender. A flush cannot wait for a sender that it has
   interrupted, so that one owes it. */
static void *become_sender(void *unused, uintptr_t state)
{
    if (!memprof_update_header(unused, state) || !HAS_TRANSPORT)
        return NULL;
    if (state != MEMPROF_RUNNING)
        sender.owed = (uint8_t)state;
    if (memprof_state.sending)
        return NULL;
    memprof_state.sending = true;
    sender.is_repaying = false;
    sender.task = memprof_state.interrupt ? NULL : memprof_state.outside_handlers;
    return begin_send(&sender, 0);
}

MEMPROF_INLINE void send_tables(void)
{
    for (sender.pass = FINISHED_SLABS; sender.pass <= LAST_SLABS;) {
        if (sender.pass == OTHER_SLABS && sender.state == MEMPROF_RUNNING) {
            if (sender.sends % SENDS_BETWEEN_HEADERS != 2)
                break;
            sender.pass++; /* names go with the send after a header, which keeps each one short */
        }
        if (sender.pass == OTHER_SLABS) {
            memprof_state.arcs_are_pinned = true;
            send_fixed_tables();
        }
        send_slabs();
        /* One at a time, as each may take a slab. */
        struct memprof_context *context = sender.unmeasured;
        if (context) {
            sender.unmeasured = context->next;
            memprof_measure_stack(context);
        } else {
            sender.pass++;
        }
    }
    memprof_state.arcs_are_pinned = false;
}

/* Returns whether a flush is to follow. Only one does, or frequent ones would keep a task here. The
   lock lets other cores see one send end before the next begins. */
MEMPROF_INLINE bool end_send(void)
{
    uintptr_t lock = memprof_lock();
    if (sender.is_overtaken)
        sender.is_overtaken = sender.is_pending = false;
    bool goes_on = sender.owed != MEMPROF_RUNNING;
    if (goes_on && sender.is_repaying) {
        memprof_state.is_due = memprof_state.is_streaming;
        goes_on = false;
    }
    memprof_state.sending = sender.is_repaying = goes_on;
    memprof_unlock(lock);
    return goes_on;
}

static MEMPROF_NOINLINE void *send(void *result)
{
    for (sender.result = result;; take_step(begin_send)) {
        send_offered_chunk(); /* if a send was abandoned */
        /* The host needs these to read events that no flush follows. */
        if (sender.sends++ % SENDS_BETWEEN_HEADERS == 0)
            for (sender.table = &memprof_first_tables()->header_chunk;
                 sender.table->kind != MEMPROF_CALL_COUNTS; sender.table = next_table())
                memprof_send_table(sender.table);
        if (memprof_state.is_streaming) {
            if (sender.state != MEMPROF_RUNNING)
                memprof_forget_paths();
            take_step(memprof_offer_events);
            send_offered_chunk();
        }
        send_tables();
        if (sender.state != MEMPROF_RUNNING) {
            if (memprof_send_samples)
                memprof_send_samples();
            if (MEMPROF_ABI(send_coverage))
                MEMPROF_ABI(send_coverage)();
            sender.stated = sender.state;
            sender.sends = 0;
            memprof_send_table(&memprof_first_tables()->header_chunk);
        }
        result = sender.result;
        if (!end_send())
            return result;
    }
}

/* The next send begins with the chunk that this one has left unfinished. */
static void abandon_send(void)
{
    if (sender.is_overtaken)
        sender.is_overtaken = sender.is_pending = false;
    sender.frame.flags = MEMPROF_CHUNK_REPEATED;
    memprof_state.sending = false;
}

void memprof_relieve_sender(const struct memprof_context *ended)
{
    if (!memprof_state.sending || sender.task != ended)
        return;
    abandon_send();
    sender.sends = 0;
    if (sender.owed == MEMPROF_RUNNING)
        sender.owed = sender.state;
    memprof_state.is_due = true;
}

/* The sender may never run again, so the exit sends its chunk once more, and then all the rest. But
   it also may: the mask keeps it out until then, and what it still emits is no chunk. */
static MEMPROF_NOINLINE void overtake(enum memprof_run_state state)
{
    uintptr_t mask = memprof_mask();
    sender.is_overtaking = true;
    MEMPROF_ABI(begin)(); /* ends a job that has paused */
    bool was_sending = memprof_state.sending;
    const void *payload = sender.payload;
    uint32_t length = sender.frame.length;
    abandon_send();
    if (memprof_run(NULL, state, become_sender))
        send(sender.result);
    memprof_state.sending = sender.is_overtaken = was_sending;
    sender.payload = payload;
    sender.frame.length = length;
    sender.frame.magic[0] = 0;
    sender.is_overtaking = false;
    memprof_unmask(mask);
}

/* If a second sender comes while this waits for another core, that one makes the flush. */
static MEMPROF_NOINLINE void *send_last(enum memprof_run_state state)
{
    for (unsigned tries = 2; tries > 0 && !sender.is_overtaking; tries--) {
        if (memprof_run(NULL, state, become_sender))
            return send(NULL);
        if (!memprof_wait_for_sender || !memprof_wait_for_sender()) {
            overtake(state);
            break;
        }
    }
    return NULL;
}

void *memprof_send(void *result, enum memprof_run_state state)
{
    if (state == MEMPROF_RUNNING) {
        if (memprof_state.sending)
            return result;
    } else if (state == MEMPROF_EXITED || memprof_is_in_fault()) {
        return send_last(state);
    }
    return memprof_run(NULL, state, become_sender) ? send(result) : result;
}
#endif
