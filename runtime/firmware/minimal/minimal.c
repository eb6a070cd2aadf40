/* SPDX-License-Identifier: 0BSD */
/* The smallest runtime: heap events with their call paths, for mode=heap on a
   single stack. It replaces the files of firmware but common.c and wrap/.

   It keeps no table of paths. A path's index is the position of its last frame key,
   and a frame key is defined again whenever it differs from the last one there. */
#include "../frames.h"

#include "core/chunk.h"
#include "core/encode.h"

/* The longest run of events that is written after one call of reserve. */
enum { LONGEST_RECORD = 6 * MEMPROF_LONGEST_NUMBER };

static struct {
    uintptr_t address;   /* of the last event */
    unsigned frame_keys; /* how many the host knows */
} stream;

INLINE struct memprof_minimal_frame *whole(struct memprof_frame *frame)
{
    return (struct memprof_minimal_frame *)frame;
}

INLINE unsigned running_interrupt(void)
{
    return memprof_port_interrupt() + memprof_state.nesting;
}

INLINE struct memprof_frame *first_free_frame(void)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    return top == NOWHERE ? memprof_layout.frames : top;
}

INLINE uint8_t *buffer(void)
{
    return (uint8_t *)(memprof_layout.events + 1);
}

/* Without a transport, the chunk stays in RAM and grows there. */
static void put_chunk(void *payload, enum memprof_chunk_kind kind, uint32_t length)
{
    struct memprof_chunk *chunk = (struct memprof_chunk *)payload - 1;
    chunk->flags = memprof_port_emit ? 0 : MEMPROF_CHUNK_LIVE;
    chunk->kind = (uint16_t)kind;
    chunk->sequence = memprof_layout.header->chunks++;
    chunk->length = length;
    chunk->payload_checksum = memprof_checksum(MEMPROF_CHECKSUM_START, payload, length);
    memprof_chunk_frame(chunk);
    if (memprof_port_emit)
        memprof_port_emit(chunk, sizeof *chunk + length);
}

static void put_header(enum memprof_run_state state)
{
    memprof_layout.header->state = (uint8_t)state;
    if (memprof_port_emit || !memprof_layout.header->chunks)
        put_chunk(memprof_layout.header, MEMPROF_HEADER, sizeof(struct memprof_header));
}

static __attribute__((noinline)) void send(enum memprof_run_state state)
{
    MEMPROF_ABI(begin)();
    uintptr_t lock = memprof_port_lock();
    if (memprof_port_emit) {
        put_chunk(memprof_layout.events, MEMPROF_EVENTS, *memprof_layout.events + 4);
        *memprof_layout.events = 0;
        stream.address = 0;
    }
    put_header(state);
    memprof_port_unlock(lock);
}

/* Sends nothing: the transport may not be ready before main. */
__attribute__((constructor(101))) void MEMPROF_ABI(begin)(void)
{
    memprof_link_needs_specs_or_memprof_cc();
    if (memprof_state.self)
        return;
    struct memprof_header *header = memprof_layout.header;
    header->word_size = header->count_size = sizeof(uintptr_t);
    header->flags = MEMPROF_HAS_EVENTS;
    memprof_layout.capture[0] = (uint8_t)MEMPROF_CHUNK_MAGIC[0];
    if (!memprof_port_emit) {
        put_header(MEMPROF_RUNNING);
        put_chunk(memprof_layout.events, MEMPROF_EVENTS, memprof_layout.event_bytes + 4);
    }
    memprof_state.self = &memprof_state;
}

void memprof_flush(void)
{
    send(MEMPROF_FLUSHED);
    stream.frame_keys = 0; /* for a host that has only just joined */
}

void MEMPROF_ABI(end)(void)
{
    memprof_flush();
    put_header(MEMPROF_EXITED);
}

/* Balanced calls leave the count as an interrupted update found it. */
void memprof_interrupt_enter(void)
{
    if (memprof_has_begun())
        memprof_state.nesting++;
}

void memprof_interrupt_exit(void)
{
    if (memprof_has_begun() && memprof_state.nesting)
        memprof_state.nesting--;
}

/* The last frame has no next, and stands for all that find no room. */
struct memprof_frame *memprof_open(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                   uintptr_t work)
{
    (void)frame_top;
    if (!memprof_has_begun())
        return NOWHERE;
    uintptr_t lock = memprof_port_lock();
    struct memprof_frame *frame = first_free_frame();
    if (!whole(frame)->is_last) {
        struct memprof_minimal_frame *next = whole(frame) + 1;
        next->frame_key = (uint16_t)(whole(frame)->frame_key + 2);
        next->is_last = next->frame_key > 2 * memprof_layout.max_frames;
        frame->next = &next->probed;
        frame->limit = 1;
    }
    /* The fast path compares this with the running interrupt. */
    frame->context = (struct memprof_context *)&whole(frame)->interrupt;
    whole(frame)->interrupt = running_interrupt();
    memprof_push_frame(frame, caller, function, STACK_POINTER_OF(work));
    memprof_port_unlock(lock);
    return frame;
}

/* Returns where to write a record, or null if it is lost. */
INLINE uint8_t *reserve(void)
{
    if (*memprof_layout.events > memprof_layout.event_bytes - LONGEST_RECORD) {
        if (!memprof_port_emit) {
            memprof_lose(LOSS(EVENTS, FULL_EVENTS));
            return NULL;
        }
        send(MEMPROF_RUNNING);
    }
    return buffer() + *memprof_layout.events;
}

INLINE void commit(const uint8_t *end)
{
    *memprof_layout.events = (uint32_t)(end - buffer());
}

static void define_frame_key(unsigned frame_key, unsigned parent, enum memprof_key_kind kind,
                             uintptr_t key)
{
    stream.frame_keys = frame_key + 1;
    uint8_t *out = reserve();
    if (!out)
        return;
    *out++ = MEMPROF_EVENT_PATH;
    out = memprof_encode_number(memprof_encode_number(out, frame_key + 1), parent);
    *out++ = (uint8_t)kind;
    commit(memprof_encode_number(out, (uint32_t)key));
}

/* Makes KEY the frame key at this position, which KNOWN remembers. */
INLINE void put_frame_key(unsigned frame_key, uintptr_t *known, int is_root,
                          enum memprof_key_kind kind, uintptr_t key)
{
    uintptr_t now = is_root ? ~key : key;
    if (frame_key >= stream.frame_keys || *known != now) {
        *known = now;
        define_frame_key(frame_key, is_root ? 0 : frame_key, kind, key);
    }
}

/* Each frame is two frame keys: the call, and the function called. */
INLINE unsigned put_path(const struct memprof_allocator_call *call)
{
    struct memprof_minimal_frame *top = whole(first_free_frame());
    int is_cut = top->is_last;
    if (call->stack_pointer & 1 && top->frame_key && !is_cut)
        top--;
    struct memprof_minimal_frame *frame = top;
    unsigned frame_key = top->frame_key;
    for (; frame_key && (!frame[-1].probed.path || frame_key > stream.frame_keys); frame_key -= 2)
        frame--;
    for (; frame < top; frame++, frame_key += 2) {
        int is_root = !frame_key || frame[-1].interrupt != frame->interrupt;
        int is_site = !is_root && !frame->probed.caller;
        frame->probed.path = 1;
        put_frame_key(frame_key, &frame->known[0], is_root, MEMPROF_KEY_RETURN,
                      is_site ? frame->probed.function : frame->probed.caller);
        put_frame_key(frame_key + 1, &frame->known[1], 0,
                      is_site ? MEMPROF_KEY_RETURN : MEMPROF_KEY_FUNCTION, frame->probed.function);
    }
    int is_root = !frame_key || top[-1].interrupt != call->own;
    enum memprof_key_kind kind = is_root ? MEMPROF_KEY_ORIGIN : MEMPROF_KEY_RETURN;
    if (is_cut) {
        kind = MEMPROF_KEY_CUT;
        memprof_lose(LOSS(PATHS, FULL_FRAMES));
    }
    put_frame_key(frame_key, &top->known[0], is_root, kind, call->caller);
    return frame_key + 1;
}

static __attribute__((flatten)) void put_event(enum memprof_event event, unsigned path,
                                               uintptr_t size, uintptr_t address)
{
    uint8_t *out = reserve();
    if (!out)
        return;
    *out++ = (uint8_t)event;
    if (path) {
        out = memprof_encode_number(out, path);
        if (!address)
            *out++ = 0; /* a fault's address, which stays as it was */
        out = memprof_encode_number(out, size);
    }
    if (address)
        out = memprof_encode_address(out, &stream.address, address);
    commit(out);
}

void memprof_allocator_begin(struct memprof_allocator_call *call)
{
    unsigned interrupt = running_interrupt();
    struct memprof_allocator_call *outer = (void *)memprof_state.newest_call;
    if (outer && outer->own == interrupt && outer->stack_pointer >= call->stack_pointer) {
        call->context = NULL;
        return;
    }
    call->context = (struct memprof_context *)call;
    call->outer = outer;
    call->own = (uint16_t)interrupt;
    memprof_state.newest_call = (uintptr_t)call;
    if (call->block) {
        uintptr_t lock = memprof_port_lock();
        put_event(call->operation == MEMPROF_OP_FREE ? MEMPROF_EVENT_FREE : MEMPROF_EVENT_MOVING, 0,
                  0, call->block);
        memprof_port_unlock(lock);
    }
}

void MEMPROF_ABI(allocator_begin)(struct memprof_allocator_call *call, const char *heap,
                                  int operation, void *block, uintptr_t size)
{
    call->context = NULL;
    call->block = operation == MEMPROF_OP_ALLOCATE ? 0 : (uintptr_t)block;
    call->size = size;
    call->caller = RETURN_ADDRESS();
    call->stack_pointer = CALLERS_STACK_POINTER();
    call->operation = (uint8_t)operation;
    if (heap)
        memprof_lose(MEMPROF_LOST_BLOCKS); /* there are no declared heaps here */
    else
        memprof_allocator_begin(call);
}

void memprof_allocator_leave(const struct memprof_allocator_call *call)
{
    if (call->context)
        memprof_state.newest_call = (uintptr_t)call->outer;
}

void *memprof_layout_after(void *result, struct memprof_allocator_call *call)
{
    if (!call->context)
        return result;
    uintptr_t lock = memprof_port_lock();
    if (call->block)
        put_event(result || !call->size ? MEMPROF_EVENT_MOVED : MEMPROF_EVENT_UNMOVED, 0, 0, 0);
    if (result || call->size) {
        unsigned path = put_path(call);
        enum memprof_event event = MEMPROF_EVENT_ALLOCATE;
        if (!result) {
            define_frame_key(path, path, MEMPROF_KEY_FAILED, 0);
            stream.frame_keys = path++;
            event = MEMPROF_EVENT_FAULT;
        }
        put_event(event, path, call->size, (uintptr_t)result);
    }
    memprof_port_unlock(lock);
    memprof_state.newest_call = (uintptr_t)call->outer;
    return result;
}

/* What -lmemprof-minimal asks for, to bring this file in. */
const char memprof_minimal = 0;

/* arcs.c has this too, so a link with counting probes fails. */
const char memprof_minimal_takes_only_mode_heap = 0;

/* The linker prints these when the full runtime is about to be linked as well. */
#define REFUSE(symbol)                                                                             \
    __asm__(".pushsection .gnu.warning." symbol "\n"                                               \
            ".string \"-lmemprof-minimal takes only code built with mode=heap\"\n"                 \
            ".popsection")
REFUSE(MEMPROF_ABI_NAME(open));
REFUSE(MEMPROF_ABI_NAME(open_thumb2));
