/* SPDX-License-Identifier: 0BSD */
/* Keeps each heap operation as an event, for the host to add up. */
#include "state.h"

#include "core/bracket.h"
#include "core/events.h"

static struct stream {
    uint8_t *out;
    /* Below here, an event of the same owner needs nothing before it. */
    uint8_t *quiet_end;
    uint8_t *start;
    uint32_t bytes;
    uint32_t *count; /* the chunk's, unless that is being sent */
    uint32_t spare_count;
    struct memprof_encoder encoder;
} stream;

MEMPROF_INLINE void commit(uint8_t *end)
{
    stream.out = end;
    *stream.count = (uint32_t)(end - stream.start);
}

/* The chunk's payload begins with the count of bytes in use. */
MEMPROF_INLINE uint32_t *payload(void)
{
    return (uint32_t *)stream.start - 1;
}

void memprof_events_start(void)
{
#if MEMPROF_MINIMAL
    stream.bytes = memprof_layout.event_bytes;
#else
    memprof_state.is_streaming = HAS_TRANSPORT;
    stream.bytes = memprof_layout.ram_bytes / 64 * (HAS_TRANSPORT ? 4 : 16);
#endif
    stream.count = memprof_add_table(MEMPROF_EVENTS, 0, stream.bytes + 4);
    stream.out = stream.start = (uint8_t *)(stream.count + 1);
    if (!HAS_CLOCK)
        stream.quiet_end = stream.start + stream.bytes / 2;
    memprof_layout.header->flags = MEMPROF_HAS_EVENTS;
#if !MEMPROF_MINIMAL
    memprof_start_slabs();
    memprof_state.tables[TABLE_PATHS].reserve = 2 * memprof_state.few_slabs;
#endif
}

MEMPROF_INLINE void send_buffer(uint32_t bytes)
{
    memprof_send_chunk((const struct memprof_chunk *)payload() - 1, 0, payload(),
                       bytes + (uint32_t)sizeof *payload());
}

#if MEMPROF_MINIMAL
/* Interrupts are masked. */
void memprof_send_events(void)
{
    send_buffer(*stream.count);
    stream.encoder.step.end = 0;
    commit(stream.start);
}
#else
/* Others may add events while these are on their way; those begin the next chunk. */
void memprof_send_events(void)
{
    uintptr_t lock = memprof_lock();
    uint32_t sent = stream.spare_count = *stream.count;
    stream.encoder.time = stream.encoder.step.end = stream.encoder.context = stream.encoder.heap =
        0;
    stream.count = &stream.spare_count;
    memprof_unlock(lock);

    if (sent)
        send_buffer(sent);

    lock = memprof_lock();
    uint8_t *out = stream.start;
    for (; out + sent < stream.out; out++)
        *out = out[sent];
    stream.count = payload();
    commit(out);
    memprof_unlock(lock);
}
#endif

/* Returns where to write an event, or null if it is lost. */
static MEMPROF_NOINLINE uint8_t *reserve(void)
{
    uint32_t most = stream.bytes - MEMPROF_LONGEST_EVENT;
    if (*stream.count > most)
        memprof_send(MEMPROF_RUNNING);
    if (*stream.count <= most)
        return stream.out;
    memprof_lose(LOSS(EVENTS, FULL_EVENTS));
    memprof_forget_paths();
    return NULL;
}

#if MEMPROF_MINIMAL
MEMPROF_INLINE uint8_t *begin_event(__attribute__((unused))
                                    const struct memprof_allocator_call *call)
{
    return likely(stream.out < stream.quiet_end) ? stream.out : reserve();
}
#else
/* Like reserve, and writes whatever has changed since the last event. */
static MEMPROF_NOINLINE uint8_t *put_changes(unsigned context, unsigned heap)
{
    uint8_t *out = reserve();
    if (!out)
        return NULL;
    if (*stream.count >= stream.bytes / 2)
        memprof_state.is_due = memprof_state.is_streaming;
    if (HAS_CLOCK) {
        memprof_read_clock();
        out = memprof_encode_time(out, &stream.encoder, memprof_layout.header->duration);
    }
    return memprof_encode_owner(out, &stream.encoder, context, heap);
}

MEMPROF_INLINE uint8_t *begin_event(const struct memprof_allocator_call *call)
{
    unsigned context = call->context->index;
    if (likely(stream.out < stream.quiet_end && stream.encoder.context == context &&
               stream.encoder.heap == call->heap))
        return stream.out;
    return put_changes(context, call->heap);
}

void memprof_events_mark(const struct memprof_context *context)
{
    uint8_t *out = put_changes(context->index, stream.encoder.heap);
    if (out)
        commit(memprof_encode(out, MEMPROF_EVENT_MARKER, memprof_state.markers - 1));
}
#endif

MEMPROF_INLINE void write_event(const struct memprof_allocator_call *call, enum memprof_event event,
                                unsigned path, uintptr_t address)
{
    uint8_t *out = begin_event(call);
    if (out)
        commit(memprof_encode_event(out, &stream.encoder, event, path, address, call->size));
}

static MEMPROF_NOINLINE __attribute__((flatten)) void
put_event(const struct memprof_allocator_call *call, enum memprof_event event, unsigned path,
          uintptr_t address)
{
    write_event(call, event, path, address);
}

/* The full build spends flash on a copy for each of the two common events. */
MEMPROF_INLINE void put_common_event(const struct memprof_allocator_call *call,
                                     enum memprof_event event, unsigned path, uintptr_t address)
{
    if (MEMPROF_MINIMAL)
        put_event(call, event, path, address);
    else
        write_event(call, event, path, address);
}

void memprof_define_path(unsigned index, unsigned parent, unsigned kind, uint32_t key)
{
    uint8_t *out = reserve();
    if (out)
        commit(memprof_encode_path(out, index, parent, kind, key));
}

MEMPROF_INLINE void record_release(struct memprof_allocator_call *call, bool is_moving)
{
    if (is_moving)
        put_event(call, MEMPROF_EVENT_MOVING, 0, call->block);
    else
        put_common_event(call, MEMPROF_EVENT_FREE, 0, call->block);
}

MEMPROF_INLINE void record_free_all(__attribute__((unused)) struct memprof_allocator_call *call)
{
#if MEMPROF_MINIMAL
    memprof_lose(LOSS(BLOCKS, NO_BLOCK_TABLE));
#else
    uint8_t *out = put_changes(call->context->index, call->heap);
    if (out)
        commit(memprof_encode_number(memprof_encode(out, MEMPROF_EVENT_FREE_ALL, call->block),
                                     call->size));
#endif
}

MEMPROF_INLINE uintptr_t record_move_end(struct memprof_allocator_call *call, bool has_failed)
{
    put_event(call, has_failed ? MEMPROF_EVENT_UNMOVED : MEMPROF_EVENT_MOVED, 0, 0);
    return 0;
}

MEMPROF_INLINE void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                                      uintptr_t arena)
{
    if (!MEMPROF_MINIMAL && memprof_state.stopped)
        return;
    unsigned path = memprof_event_path(call, false);
    uint8_t *out;
    if (!MEMPROF_MINIMAL && unlikely(arena) && (out = reserve()) != NULL)
        commit(memprof_encode(out, MEMPROF_EVENT_ARENA, arena));
    put_common_event(call, MEMPROF_EVENT_ALLOCATE, path, address);
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
#if !MEMPROF_MINIMAL
    if (memprof_state.stopped || call == call->context->failed_call)
        return;
#endif
    unsigned path = memprof_event_path(call, true);
    put_event(call, MEMPROF_EVENT_FAULT, path, 0);
#if !MEMPROF_MINIMAL
    memprof_note_failure(call->context, path);
#endif
}

void memprof_events_begin(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_lock();
    memprof_bracket_begin(call);
    memprof_unlock_and_send(lock);
}

void *memprof_events_end(void *result, struct memprof_allocator_call *call)
{
    if (call->is_ignored)
        return memprof_end_ignored_call(result, call);
    uintptr_t lock = memprof_lock();
    memprof_bracket_end(call, (uintptr_t)result);
    memprof_unlock_and_send(lock);
    memprof_close_call(call);
    return result;
}
