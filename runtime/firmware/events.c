/* SPDX-License-Identifier: 0BSD */
/* Keeps each heap operation as an event, for the host to add up. The table of
   paths is only a cache here: when it is full, it starts again. */
#include "paths.h"

#include "core/encode.h"

/* The longest run of events that is written after one call of reserve. */
enum { LONGEST_RECORD = 48 };

static struct stream {
    uint8_t *out;
    /* Below here, an event of the same owner needs nothing before it. */
    uint8_t *quiet_end;
    uint8_t *start;
    uint32_t *count; /* the chunk's, unless that is being sent */
    uint32_t spare_count;
    uint8_t paths_lost;
    uint8_t is_due; /* the buffer is half full */
    /* What the next event is relative to. */
    uintptr_t address;
    unsigned owner;
    uint64_t time;
} stream;

/* A context and a heap. */
#define OWNER(context, heap) ((unsigned)(context) << 8 | (heap))

INLINE void commit(uint8_t *end)
{
    stream.out = end;
    *stream.count = (uint32_t)(end - stream.start);
}

static uint32_t used_bytes(void)
{
    if (!stream.start) {
        stream.count = memprof_layout.events;
        stream.out = stream.start = (uint8_t *)(stream.count + 1);
    }
    return *stream.count;
}

/* Others may add events while these are on their way; those begin the next chunk. */
void memprof_send_events(int forgets_paths)
{
    uintptr_t lock = memprof_port_lock();
    uint32_t sent = stream.spare_count = used_bytes();
    stream.time = stream.address = stream.owner = 0;
    stream.count = &stream.spare_count;
    stream.paths_lost |= (uint8_t)forgets_paths; /* for a host that has only just joined */
    memprof_port_unlock(lock);

    memprof_send_chunk((const struct memprof_chunk *)memprof_layout.events - 1, 0,
                       memprof_layout.events, sent + (uint32_t)sizeof *memprof_layout.events);

    lock = memprof_port_lock();
    uint8_t *out = stream.start;
    for (; out + sent < stream.out; out++)
        *out = out[sent];
    stream.count = memprof_layout.events;
    stream.is_due = 0;
    commit(out);
    memprof_port_unlock(lock);
}

/* Returns where to write a record, or null if it is lost. */
static uint8_t *reserve(void)
{
    uint32_t most = memprof_layout.event_bytes - LONGEST_RECORD;
    if (used_bytes() > most)
        memprof_send(MEMPROF_RUNNING);
    if (*stream.count <= most)
        return stream.out;
    memprof_lose(LOSS(EVENTS, FULL_EVENTS));
    stream.paths_lost = 1;
    return NULL;
}

static __attribute__((noinline)) uint8_t *put(uint8_t *out, memprof_count number)
{
    return memprof_encode_number(out, number);
}

/* Like reserve, and writes whatever has changed since the last event. */
static uint8_t *put_changes(unsigned owner)
{
    uint8_t *out = reserve();
    if (!out)
        return NULL;
    uint32_t half = memprof_layout.event_bytes / 2;
    stream.is_due = memprof_port_emit && *stream.count >= half;
    if (memprof_port_clock) {
        memprof_read_clock();
        uint64_t ticks = memprof_layout.header->duration - stream.time;
        stream.time += ticks;
        *out++ = MEMPROF_EVENT_TIME;
        for (; ticks >> 32; ticks >>= 7)
            *out++ = (uint8_t)(ticks | 0x80);
        out = put(out, (memprof_count)ticks);
    } else {
        stream.quiet_end = stream.start + half;
    }
    if (stream.owner >> 8 != owner >> 8) {
        *out++ = MEMPROF_EVENT_CONTEXT;
        out = put(out, owner >> 8);
    }
    if ((uint8_t)stream.owner != (uint8_t)owner) {
        *out++ = MEMPROF_EVENT_HEAP;
        out = put(out, (uint8_t)owner);
    }
    stream.owner = owner;
    return out;
}

INLINE uint8_t *begin_record(const struct memprof_allocator_call *call)
{
    unsigned owner = OWNER(call->context->index, call->heap);
    if (__builtin_expect(stream.out < stream.quiet_end && stream.owner == owner, 1))
        return stream.out;
    return put_changes(owner);
}

static __attribute__((noinline, flatten)) void commit_address(uint8_t *out, uintptr_t address)
{
    commit(memprof_encode_address(out, &stream.address, address));
}

static void define_step(unsigned index, unsigned parent, unsigned kind, uint32_t key)
{
    uint8_t *out = reserve();
    if (out) {
        *out++ = MEMPROF_EVENT_PATH;
        out = put(put(out, index), parent);
        *out++ = (uint8_t)kind;
        commit(put(out, key));
    }
}

void memprof_path_event(unsigned index)
{
    const struct memprof_short_path *path = &memprof_layout.paths[index];
    unsigned parent = (uint16_t)path->parent_and_kind;
    if (path->caller) {
        define_step(index, parent, MEMPROF_KEY_RETURN, path->caller);
        parent = index;
    }
    define_step(index, parent, path->parent_and_kind >> MEMPROF_KEY_KIND_SHIFT, path->key);
}

/* Sending here, not when the buffer is full, leaves interrupts on. */
INLINE void unlock_and_send(uintptr_t lock)
{
    memprof_port_unlock(lock);
    if (__builtin_expect(stream.is_due, 0))
        memprof_send(MEMPROF_RUNNING);
}

void memprof_events_before(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_port_lock();
    if (call->operation == MEMPROF_OP_FREE_ALL) {
        memprof_lose(LOSS(BLOCKS, NO_BLOCK_TABLE));
    } else if (call->block) {
        uint8_t *out = begin_record(call);
        if (out) {
            *out++ = call->operation == MEMPROF_OP_FREE ? MEMPROF_EVENT_FREE : MEMPROF_EVENT_MOVING;
            commit_address(out, call->block);
        }
    }
    unlock_and_send(lock);
}

static void forget_paths(void)
{
    stream.paths_lost = 0;
    memprof_state.paths = 0;
    for (unsigned i = 0; i <= memprof_layout.path_mask; i++)
        memprof_layout.path_buckets[i] = 0;
    for (unsigned i = 0; i < memprof_state.contexts; i++)
        for (struct memprof_frame *frame = &memprof_layout.contexts[i].first; frame;
             frame = frame->next)
            frame->path = 0;
}

INLINE unsigned path_of(unsigned frames, const struct memprof_allocator_call *call)
{
    return memprof_extend_path(STEP_FROM(frames, MEMPROF_KEY_HEAP), (uint32_t)call->caller,
                               call->heap);
}

static __attribute__((noinline)) unsigned find_rare_path(const struct memprof_allocator_call *call,
                                                         uintptr_t result)
{
    for (int is_fresh = stream.paths_lost;; is_fresh = 1) {
        if (is_fresh)
            forget_paths();
        unsigned path = path_of(memprof_find_call_path(call), call);
        if (!result)
            path = memprof_extend_path(STEP_FROM(path, MEMPROF_KEY_FAILED), 0, 0);
        if (path != MEMPROF_NO_PATH)
            return path;
        if (is_fresh) {
            memprof_lose(LOSS(PATHS, FULL_STEPS));
            return path;
        }
    }
}

INLINE unsigned find_path(const struct memprof_allocator_call *call, uintptr_t result)
{
    unsigned path = result && !stream.paths_lost ? path_of(memprof_call_path(call), call)
                                                 : (unsigned)MEMPROF_NO_PATH;
    return path != MEMPROF_NO_PATH ? path : find_rare_path(call, result);
}

/* Only a path's first failure gets a marker. Indexes of paths are reused, so the
   marker keeps a hash in its name, with a bit that puts it past all names. */
static void note_failure(struct memprof_context *context, unsigned path)
{
    uint32_t hash = 0;
    for (unsigned at = path; at > MEMPROF_NO_PATH;) {
        const struct memprof_short_path *step = &memprof_layout.paths[at];
        hash = ((hash + step->caller) * 0x9e3779b1 + step->key) * 0x9e3779b1;
        at = (uint16_t)step->parent_and_kind;
    }
    hash |= 0x80000000;
    for (unsigned i = 0; i < memprof_state.markers; i++)
        if (memprof_layout.markers[i].name == hash)
            return;
    if (memprof_layout.note_failure)
        memprof_layout.note_failure(context, path, hash);
}

INLINE void put_result(const struct memprof_allocator_call *call, uintptr_t result)
{
    unsigned path = 0;
    if (!memprof_state.stopped && (result || call->size))
        path = find_path(call, result);
    uint8_t *out = begin_record(call);
    if (!out)
        return;
    if (call->operation == MEMPROF_OP_REALLOCATE && call->block)
        *out++ = memprof_call_failed(call, result) ? MEMPROF_EVENT_UNMOVED : MEMPROF_EVENT_MOVED;
    if (!path) {
        commit(out);
    } else if (result) {
        *out++ = MEMPROF_EVENT_ALLOCATE;
        commit_address(put(put(out, path), (memprof_count)call->size), result);
    } else {
        *out++ = MEMPROF_EVENT_FAULT;
        out = put(out, path);
        *out++ = 0; /* the address stays as it was */
        commit(put(out, (memprof_count)call->size));
        note_failure(call->context, path);
    }
}

void *memprof_events_after(void *result, struct memprof_allocator_call *call)
{
    if (!call->context)
        return result;
    uintptr_t lock = memprof_port_lock();
    put_result(call, (uintptr_t)result);
    unlock_and_send(lock);
    memprof_end_call(call);
    return result;
}

void memprof_marker_event(const struct memprof_context *context, unsigned marker)
{
    uint8_t *out = put_changes(OWNER(context->index, (uint8_t)stream.owner));
    if (out) {
        *out++ = MEMPROF_EVENT_MARKER;
        commit(put(out, marker));
    }
}
