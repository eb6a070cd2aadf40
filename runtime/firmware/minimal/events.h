/* SPDX-License-Identifier: 0BSD */
/* The events of the minimal build, which writes and sends them with interrupts masked. */
#include "../state.h"

#include "core/bracket.h"
#include "core/events.h"

static struct {
    uint8_t *out;
    uint8_t *quiet_end; /* below here, there is surely room */
    uint8_t *start;
    uint32_t *count; /* of the bytes in use, with which the chunk's payload begins */
    uint32_t bytes;
    struct memprof_encoder encoder;
} stream;

/* Returns the path of CALL, once the host has been told what that index means. */
static unsigned event_path(const struct memprof_allocator_call *call, bool has_failed);

MEMPROF_INLINE void commit(uint8_t *end)
{
    stream.out = end;
    *stream.count = (uint32_t)(end - stream.start);
}

void memprof_events_start(void)
{
    stream.bytes = memprof_layout.event_bytes;
    stream.count = memprof_add_table(MEMPROF_EVENTS, 0, stream.bytes + 4);
    stream.out = stream.start = (uint8_t *)(stream.count + 1);
    stream.quiet_end = stream.start + stream.bytes / 2;
    memprof_layout.header->flags = MEMPROF_HAS_EVENTS;
}

void memprof_send_events(void)
{
    memprof_send_chunk((const struct memprof_chunk *)stream.count - 1, stream.count,
                       *stream.count + (uint32_t)sizeof *stream.count, 0);
    stream.encoder.step.end = 0;
    commit(stream.start);
}

/* Returns where to write an event; or null, and counts the loss. */
static MEMPROF_NOINLINE uint8_t *reserve_event(void)
{
    uint32_t most = stream.bytes - MEMPROF_LONGEST_EVENT;
    if (*stream.count > most)
        memprof_send(NULL, MEMPROF_RUNNING);
    if (*stream.count <= most)
        return stream.out;
    memprof_lose(LOSS(EVENTS, FULL_EVENTS));
    memprof_forget_paths();
    return NULL;
}

static MEMPROF_NOINLINE __attribute__((flatten)) void
put_event(const struct memprof_allocator_call *call, enum memprof_event event, unsigned path,
          uintptr_t address)
{
    uint8_t *out = likely(stream.out < stream.quiet_end) ? stream.out : reserve_event();
    if (out)
        commit(memprof_encode_event(out, &stream.encoder, event, path, address, call->size));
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

MEMPROF_INLINE void record_free_all(__attribute__((unused)) struct memprof_allocator_call *call)
{
    memprof_lose(LOSS(BLOCKS, NO_BLOCK_TABLE));
}

MEMPROF_INLINE void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                                      __attribute__((unused)) uintptr_t arena)
{
    put_event(call, MEMPROF_EVENT_ALLOCATE, event_path(call, false), address);
}

MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    put_event(call, MEMPROF_EVENT_FAULT, event_path(call, true), 0);
}
