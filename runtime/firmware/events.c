/* SPDX-License-Identifier: 0BSD */
/* Keeps each heap operation as an event, for the host to add up. */
#include "stream.h"

#include "core/bracket.h"

#define stream memprof_stream
struct memprof_stream stream;

#if MEMPROF_MINIMAL
#define FLAT_IF_MINIMAL __attribute__((flatten))
#else
#define FLAT_IF_MINIMAL
#endif

/* The chunk's payload begins with the count of bytes in use. */
MEMPROF_INLINE uint32_t *payload(void)
{
    return (uint32_t *)stream.start - 1;
}

/* A sender may be preempted by tasks that go on adding events, so then it starts sooner. */
MEMPROF_INLINE uint32_t due_bytes(void)
{
#if !MEMPROF_MINIMAL
    if (memprof_state.context_count > 1)
        return stream.bytes / 4;
#endif
    return stream.bytes / 2;
}

MEMPROF_INLINE void allow_quick_events(void)
{
    stream.quiet_end = stream.start + due_bytes();
}

void memprof_events_start(void)
{
#if MEMPROF_MINIMAL
    stream.bytes = memprof_layout.event_bytes;
#else
    uint32_t ram = memprof_layout.ram_bytes;
    memprof_state.is_streaming = HAS_TRANSPORT;
    stream.bytes = ram / 64 * (!HAS_TRANSPORT ? 16 : ram > 2048 * sizeof(void *) ? 8 : 4);
#endif
    memprof_pause();
    stream.count = memprof_add_table(MEMPROF_EVENTS, 0, stream.bytes + 4);
    stream.out = stream.start = (uint8_t *)(stream.count + 1);
    allow_quick_events();
    memprof_layout.header->flags = MEMPROF_HAS_EVENTS;
#if !MEMPROF_MINIMAL
    memprof_start_slabs();
    memprof_start_paths();
#endif
}

MEMPROF_INLINE void send_buffer(void)
{
    memprof_send_chunk((const struct memprof_chunk *)payload() - 1, payload(),
                       *payload() + (uint32_t)sizeof *payload(), 0);
}

MEMPROF_NOINLINE uint8_t *memprof_reserve_event(void)
{
    uint32_t most = stream.bytes - MEMPROF_LONGEST_EVENT;
    memprof_pause();
    if (MEMPROF_MINIMAL && *stream.count > most)
        memprof_send(NULL, MEMPROF_RUNNING);
    if (*stream.count <= most)
        return stream.out;
    memprof_lose(LOSS(EVENTS, FULL_EVENTS));
    if (MEMPROF_MINIMAL)
        memprof_forget_paths();
    return NULL;
}

static MEMPROF_NOINLINE FLAT_IF_MINIMAL void put_event(const struct memprof_allocator_call *call,
                                                       enum memprof_event event, unsigned path,
                                                       uintptr_t address)
{
    uint8_t *out = MEMPROF_MINIMAL && likely(stream.out < stream.quiet_end)
                       ? stream.out
                       : memprof_reserve_event();
    if (out)
        memprof_commit_event(
            memprof_encode_event(out, &stream.encoder, event, path, address, call->size));
    memprof_pause();
}

MEMPROF_INLINE void record_release(struct memprof_allocator_call *call, bool is_moving)
{
    put_event(call, is_moving ? MEMPROF_EVENT_MOVING : MEMPROF_EVENT_FREE, 0, call->block);
}

MEMPROF_INLINE uintptr_t record_move_end(struct memprof_allocator_call *call, bool has_failed)
{
    put_event(call, has_failed ? MEMPROF_EVENT_UNMOVED : MEMPROF_EVENT_MOVED, 0, 0);
    return 0;
}

#if MEMPROF_MINIMAL
/* Interrupts are masked. */
void memprof_send_events(void)
{
    send_buffer();
    stream.encoder.step.end = 0;
    memprof_commit_event(stream.start);
}

MEMPROF_INLINE void record_free_all(__attribute__((unused)) struct memprof_allocator_call *call)
{
    memprof_lose(LOSS(BLOCKS, NO_BLOCK_TABLE));
}

MEMPROF_INLINE void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                                      __attribute__((unused)) uintptr_t arena)
{
    put_event(call, MEMPROF_EVENT_ALLOCATE, memprof_event_path(call, false), address);
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    put_event(call, MEMPROF_EVENT_FAULT, memprof_event_path(call, true), 0);
}
#else
/* Others may add events while these are on their way; those begin the next chunk. */
static void *end_chunk(void *unused, __attribute__((unused)) uintptr_t number)
{
    stream.spare_count = *stream.count;
    stream.count = &stream.spare_count;
    stream.encoder.time = stream.encoder.step.end = stream.encoder.context = stream.encoder.heap =
        0;
    return unused;
}

static void *drop_chunk(void *unused, __attribute__((unused)) uintptr_t number)
{
    stream.quiet_end = NULL;
    uint8_t *out = stream.start;
    for (; out + *payload() < stream.out; out++, memprof_pause_soon())
        *out = out[*payload()];
    stream.count = payload();
    memprof_commit_event(out);
    allow_quick_events();
    return unused;
}

void memprof_send_events(void)
{
    memprof_run_for_sender(end_chunk);
    if (*payload())
        send_buffer();
    memprof_run_for_sender(drop_chunk);
}

static MEMPROF_NOINLINE void put_numbers(unsigned code, uintptr_t first, uintptr_t second)
{
    uint8_t *out = memprof_reserve_event();
    if (!out)
        return;
    out = memprof_encode(out, code, first);
    memprof_commit_event(code == MEMPROF_EVENT_FREE_ALL ? memprof_encode_number(out, second) : out);
}

MEMPROF_INLINE void record_free_all(struct memprof_allocator_call *call)
{
    put_numbers(MEMPROF_EVENT_FREE_ALL, call->block, call->size);
}

MEMPROF_INLINE void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                                      uintptr_t arena)
{
    if (memprof_state.stopped)
        return;
    if (arena)
        put_numbers(MEMPROF_EVENT_ARENA, arena, 0);
    put_event(call, MEMPROF_EVENT_ALLOCATE, MEMPROF_STACK_PATH, address);
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    if (memprof_state.stopped || call->has_failed)
        return;
    put_event(call, MEMPROF_EVENT_FAULT, MEMPROF_STACK_PATH, call->block);
    memprof_note_failure(call);
}

/* What follows a path's last frame is never longer than this. */
enum { LONGEST_END = MEMPROF_LONGEST_EVENT + 8 * (MEMPROF_DEEPEST_TAG + 2) + 32 };

bool memprof_stream_is_full(void)
{
    return *stream.count + LONGEST_END > stream.bytes && memprof_state.is_streaming &&
           !memprof_state.sending;
}

/* The clock has just been read, and there is room. */
static void put_time(void)
{
    memprof_commit_event(
        memprof_encode_time(stream.out, &stream.encoder, memprof_layout.header->duration));
}

/* Begins a job's events with whatever has changed since the last. */
static void put_changes(unsigned context, unsigned heap)
{
    stream.quiet_end = NULL;
    if (*stream.count >= due_bytes())
        memprof_state.is_due = memprof_state.is_streaming;
    if (!memprof_reserve_event())
        return;
    memprof_commit_event(memprof_encode_owner(stream.out, &stream.encoder, context, heap));
    if (HAS_CLOCK) {
        memprof_read_clock();
        memprof_pause();
        put_time();
    }
}

void memprof_events_mark(const struct memprof_context *context)
{
    put_changes(context->index, stream.encoder.heap);
    put_numbers(MEMPROF_EVENT_MARKER, memprof_state.markers - 1, 0);
    allow_quick_events();
}

/* Returns null if the buffer must be sent first. */
static void *put_slowly(void *object, uintptr_t result)
{
    struct memprof_allocator_call *call = object;
    if (memprof_stream_is_full())
        return NULL;
    put_changes(memprof_context_of(call)->index, call->heap);
    if (!memprof_put_path(call))
        call = NULL;
    else if (result == MEMPROF_BEGINS(call))
        memprof_bracket_begin(call);
    else
        memprof_bracket_end(call, result);
    allow_quick_events();
    if (stream.count == &stream.spare_count) /* they are the shorter ones */
        stream.quiet_end = stream.start + stream.bytes - MEMPROF_LONGEST_EVENT;
    return call;
}

static MEMPROF_NOINLINE void put_time_quickly(void)
{
    uintptr_t lock = memprof_lock();
    if (stream.out < stream.quiet_end) {
        memprof_read_clock();
        put_time();
    }
    memprof_unlock(lock);
}

MEMPROF_INLINE bool put_quickly(struct memprof_allocator_call *call, uintptr_t address)
{
    if (HAS_CLOCK)
        put_time_quickly();
    enum memprof_outcome outcome;
    while ((outcome = memprof_put_quickly(call, address)) == NEEDS_ANOTHER_TRY)
        continue;
    return outcome == IS_WRITTEN;
}

MEMPROF_INLINE void put_by_job(struct memprof_allocator_call *call, uintptr_t result)
{
    while (!memprof_run(call, result, put_slowly))
        memprof_send(NULL, MEMPROF_RUNNING);
    memprof_send_if_due(NULL);
}

void memprof_events_begin(struct memprof_allocator_call *call)
{
    if (call->operation == MEMPROF_OP_FREE_ALL ||
        (call->block && !(call->operation == MEMPROF_OP_FREE && put_quickly(call, call->block))))
        put_by_job(call, MEMPROF_BEGINS(call));
}

void *memprof_events_end(void *result, struct memprof_allocator_call *call)
{
    if (unlikely(!result || call->block || memprof_state.stopped ||
                 !put_quickly(call, (uintptr_t)result)))
        put_by_job(call, (uintptr_t)result);
    memprof_free_call(call);
    return result;
}
#endif
