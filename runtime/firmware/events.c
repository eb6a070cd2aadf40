/* SPDX-License-Identifier: 0BSD */
/* Keeps each heap operation as an event, for the host to add up. <memprof/room.h> has their form.

   The host keeps a copy of each context's frames, so an event need only bring those that were
   opened since the last. A small cache, which the host mirrors, names most of them in one byte. So
   no number of paths takes more RAM or more time. */
#include "frames.h"

#include "core/bracket.h"

#pragma weak memprof_task_switch
/* Brings optional/streamed-slabs.c into the link. */
__asm__(".globl memprof_offer_slab");

/* The path of a frame that the host has is its mark: its depth there, plus the epoch. */
enum { EPOCH_SPAN = 1 << 20 };
/* The bytes that one critical section may add to the buffer, and that a job may add after a path's
   last frame. */
enum { LONGEST_SECTION = 32 };
enum { LONGEST_END = 12 * (MEMPROF_DEEPEST_TAG + 2) + 16 * sizeof(uintptr_t) + LONGEST_SECTION };

/* A frame's two addresses; or a frame key, and its kind. */
struct key {
    uintptr_t caller, function;
};

static struct {
    uint8_t *out;
    uint8_t *quiet_end; /* below here, an event needs no job; null while one is at work */
    uint8_t *start;
    uint32_t *count; /* the chunk's, unless that is being sent */
    struct key *keys;
    uintptr_t mask; /* of keys and of blocks */
    /* Some live blocks. A free of one of these is no fault, so it needs no path. */
    uintptr_t *blocks;
    uintptr_t salt; /* changes to forget them */
    uintptr_t epoch;
    uintptr_t has_clock;           /* nearer than HAS_CLOCK */
    volatile uint32_t definitions; /* of keys, so far */
    /* What this chunk has told the host. */
    uintptr_t owner, page;
    uint64_t time;
    uint32_t bytes, spare_count;
} stream;

/* The chunk's payload begins with the count of bytes in use. */
MEMPROF_INLINE uint32_t *payload(void)
{
    return (uint32_t *)stream.start - 1;
}

MEMPROF_INLINE void commit(uint8_t *end)
{
    stream.out = end;
    *stream.count = (uint32_t)(end - stream.start);
}

MEMPROF_INLINE void begin_chunk(void)
{
    *stream.out = MEMPROF_EVENT_MIRRORED;
    commit(stream.out + 1);
}

void memprof_events_start(void)
{
    /* Tasks have more need of the RAM, for their frames. */
    unsigned slots = (memprof_layout.bucket_mask + 1U) * (memprof_task_switch ? 1 : 4);
    slots = slots < MEMPROF_KEY_SLOTS ? slots : MEMPROF_KEY_SLOTS;
    memprof_state.is_streaming = HAS_TRANSPORT;
    uint32_t words = memprof_layout.ram_bytes / 64;
    stream.bytes = 4 * (!HAS_TRANSPORT ? 4 * words : memprof_task_switch ? words : 2 * words - 64);
    memprof_pause();
    stream.count = memprof_add_table(MEMPROF_EVENTS, 0, stream.bytes + 4);
    stream.out = stream.start = (uint8_t *)(stream.count + 1);
    begin_chunk();
    memprof_layout.header->flags = MEMPROF_HAS_EVENTS;
    memprof_start_slabs();
    stream.keys = memprof_take_private(slots * (unsigned)(sizeof(struct key) + sizeof(uintptr_t)));
    stream.blocks = (uintptr_t *)(stream.keys + slots);
    stream.mask = slots - 1;
    stream.epoch = EPOCH_SPAN;
    stream.has_clock = HAS_CLOCK;
}

/* Each store is safe by itself, so this needs no lock. */
void memprof_forget_paths(void)
{
    stream.epoch += 2 * EPOCH_SPAN;
    for (uintptr_t slot = 0; slot <= stream.mask; slot++)
        stream.keys[slot].function = 0;
}

MEMPROF_INLINE bool can_send(void)
{
    return memprof_state.is_streaming > memprof_state.sending;
}

/* A sender may be preempted by tasks that go on adding events, so then it starts sooner. */
static MEMPROF_NOINLINE void allow_quick_events(void)
{
    uint32_t end = stream.bytes / 4 * (memprof_state.context_count > 1 ? 1 : 3);
    uint32_t last = stream.bytes - LONGEST_END;
    memprof_pause();
    if (stream.count != payload()) /* what is on its way asks for no other send */
        end += *payload();
    end = end < last ? end : last;
    if (*stream.count >= end) {
        memprof_state.is_due = memprof_state.is_streaming;
        end = can_send() ? last : stream.bytes - LONGEST_SECTION;
    }
    stream.quiet_end = stream.start + end;
}

static void *drop_chunk(void *chunk, __attribute__((unused)) uintptr_t number)
{
    stream.quiet_end = NULL;
    uint8_t *out = stream.start;
    for (; out + *payload() < stream.out; out++, memprof_pause_soon())
        *out = out[*payload()];
    stream.count = payload();
    commit(out);
    allow_quick_events();
    return chunk;
}

/* Others may add events while these are on their way; those begin the next chunk. */
void *memprof_offer_events(void *unused, __attribute__((unused)) uintptr_t number)
{
    memprof_state.is_due = false; /* not sooner, as other cores wait only while it is set */
    if (*payload() <= 1)
        return unused;
    stream.count = &stream.spare_count;
    stream.quiet_end = NULL;
    stream.time = stream.owner = stream.page = 0;
    begin_chunk();
    memprof_pause();
    memprof_offer_table((const struct memprof_chunk *)payload() - 1,
                        *payload() + (uint32_t)sizeof *payload(), drop_chunk);
    return unused;
}

/* These return the byte after those that they wrote. */

MEMPROF_INLINE uint8_t *encode_short(uint8_t *out, unsigned code, uintptr_t operand)
{
    out[0] = (uint8_t)code;
    out[1] = (uint8_t)operand;
    out[2] = (uint8_t)(operand >> 8);
    return out + 3;
}

static MEMPROF_NOINLINE uint8_t *encode_word(uint8_t *out, unsigned code, uint32_t operand)
{
    uint8_t *end = encode_short(out, code, operand);
    if (!(operand >>= 16))
        return end;
    out[0] = (uint8_t)(code | MEMPROF_MIRRORED_LONG);
    *end++ = (uint8_t)operand;
    *end++ = (uint8_t)(operand >> 8);
    return end;
}

MEMPROF_INLINE uint8_t *encode(uint8_t *out, unsigned code, uint64_t operand)
{
    if (operand >> 32)
        out = encode_word(out, MEMPROF_MIRRORED_HIGH, (uint32_t)(operand >> 32));
    return encode_word(out, code, (uint32_t)operand);
}

MEMPROF_INLINE uintptr_t owner_of(uintptr_t context, uintptr_t heap)
{
    return context | heap << 16;
}

MEMPROF_INLINE uint8_t *encode_depth(uint8_t *out, uintptr_t depth)
{
    if (unlikely(depth >= MEMPROF_MIRRORED_FEW_KEYS))
        return encode_word(out, MEMPROF_MIRRORED_KEEP, (uint32_t)depth);
    *out = (uint8_t)(MEMPROF_MIRRORED_KEEP_FEW + depth);
    return out + 1;
}

MEMPROF_INLINE uintptr_t slot_of(struct key key)
{
    return (key.caller + key.function) / 4 & stream.mask;
}

MEMPROF_INLINE bool is_in_slot(struct key key, uintptr_t slot)
{
    return !((stream.keys[slot].caller ^ key.caller) | (stream.keys[slot].function ^ key.function));
}

MEMPROF_INLINE uint8_t *encode_definition(uint8_t *out, struct key key, uintptr_t slot)
{
    stream.keys[slot] = key;
    stream.definitions++;
    out = encode_word(out, MEMPROF_MIRRORED_FIRST, (uint32_t)key.caller);
    out = encode_word(out, MEMPROF_MIRRORED_DEFINE, (uint32_t)key.function);
    *out = (uint8_t)slot;
    return out + 1;
}

MEMPROF_INLINE uintptr_t mark_of(const struct memprof_frame *frame)
{
    return frame ? frame->path : stream.epoch;
}

MEMPROF_INLINE bool is_known(const struct memprof_frame *frame)
{
    return !frame || frame->path - stream.epoch < EPOCH_SPAN;
}

MEMPROF_INLINE uintptr_t *block_slot(uintptr_t address)
{
    return &stream.blocks[address / 8 & stream.mask];
}

MEMPROF_INLINE uintptr_t block_tag(const struct memprof_allocator_call *call, uintptr_t address)
{
    return address ^ stream.salt ^ (uintptr_t)call->heap << 24;
}

/* default/no-clock.c replaces this. */
__attribute__((weak)) void memprof_put_time(void)
{
    memprof_read_clock();
    uint64_t now = memprof_layout.header->duration, ticks = now - stream.time;
    memprof_pause();
    stream.time = now;
    commit(encode(stream.out, MEMPROF_MIRRORED_TIME, ticks));
}

/* What follows is for jobs, which write the rare events. */

/* Counts the loss if there is none. */
static bool has_room(void)
{
    stream.quiet_end = NULL;
    memprof_pause();
    if (*stream.count + LONGEST_SECTION < stream.bytes)
        return true;
    memprof_state.is_due = memprof_state.is_streaming;
    memprof_lose(LOSS(EVENTS, FULL_EVENTS));
    return false;
}

static MEMPROF_NOINLINE void put(unsigned code, uintptr_t operand)
{
    if (has_room())
        commit(encode(stream.out, code, operand));
}

static bool put_owner(unsigned context, unsigned heap)
{
    if (!has_room())
        return false;
    if (owner_of(context, heap) != stream.owner)
        put(MEMPROF_MIRRORED_OWNER, stream.owner = owner_of(context, heap));
    return true;
}

MEMPROF_NOINLINE bool memprof_put_key(uintptr_t caller, uintptr_t function)
{
    if (!has_room())
        return false;
    struct key key = {caller, function};
    uintptr_t slot = slot_of(key);
    uint8_t *out = stream.out;
    if (!is_in_slot(key, slot)) {
        memprof_pause();
        out = encode_definition(out, key, slot);
        memprof_pause();
    }
    *out = (uint8_t)slot;
    commit(out + 1);
    return true;
}

MEMPROF_INLINE void put_time(void)
{
    if (stream.has_clock && has_room())
        memprof_put_time();
}

static void put_at(unsigned code, uintptr_t address)
{
    put(MEMPROF_MIRRORED_PAGE, stream.page = address >> 16);
    put(code, (uint16_t)address);
}

void memprof_events_mark(const struct memprof_context *context)
{
    put_owner(context->index, 0);
    put_time();
    put(MEMPROF_MIRRORED_MARKER, memprof_state.markers - 1);
    allow_quick_events();
}

MEMPROF_INLINE void record_release(struct memprof_allocator_call *call, bool is_moving)
{
    put_at(is_moving ? MEMPROF_MIRRORED_MOVING : MEMPROF_MIRRORED_FREE, call->block);
}

MEMPROF_INLINE uintptr_t
record_move_end(__attribute__((unused)) struct memprof_allocator_call *call, bool has_failed)
{
    put(has_failed ? MEMPROF_MIRRORED_UNMOVED : MEMPROF_MIRRORED_MOVED, 0);
    return 0;
}

MEMPROF_INLINE void record_free_all(struct memprof_allocator_call *call)
{
    stream.salt += 0x9e3779b1;
    put(MEMPROF_MIRRORED_FIRST, call->size);
    put(MEMPROF_MIRRORED_FREE_ALL, call->block);
}

MEMPROF_INLINE void record_allocation(struct memprof_allocator_call *call, uintptr_t address,
                                      uintptr_t arena)
{
    if (memprof_state.stopped)
        return;
    if (arena)
        put(MEMPROF_MIRRORED_ARENA, arena);
    put(MEMPROF_MIRRORED_FIRST, call->size);
    put_at(MEMPROF_MIRRORED_ALLOCATE, address);
}

/* The host adds the marker that shows who held the heap. */
MEMPROF_INLINE void record_failure(struct memprof_allocator_call *call)
{
    if (memprof_state.stopped || call->has_failed)
        return;
    put(MEMPROF_MIRRORED_FIRST, call->size);
    put(MEMPROF_MIRRORED_FAILURE, call->block);
}

static bool must_send(void)
{
    return *stream.count + LONGEST_END >= stream.bytes && can_send();
}

/* Returns null if the buffer must be sent first. */
static void *put_slowly(void *object, __attribute__((unused)) uintptr_t number)
{
    struct memprof_allocator_call *call = object;
    struct memprof_frame *top = memprof_call_top(call), *frame = top;
    const struct memprof_context *context = top->context;
    for (memprof_pause(); !is_known(frame->previous); memprof_pause_soon())
        frame = frame->previous;
    for (uintptr_t kept = 0;; frame = frame->next) {
        memprof_pause();
        if (must_send())
            return NULL;
        if (!kept && !put_owner(context->index, call->heap))
            return call;
        memprof_pause();
        uintptr_t mark = mark_of(frame == top ? top->previous : memprof_outer_frame(frame));
        if (mark != kept)
            put(MEMPROF_MIRRORED_KEEP, mark % EPOCH_SPAN);
        if (frame == top)
            break;
        if (!memprof_put_key(frame->caller, frame->function))
            return call;
        frame->path = kept = mark + 1;
    }
    if (top == context->overflow) {
        memprof_lose(LOSS(PATHS, FULL_RAM));
        memprof_put_key(0, MEMPROF_KEY_CUT);
    }
    if (context->tag_depth)
        memprof_put_tags(context);
    memprof_put_key(call->caller, MEMPROF_KEY_RETURN);
    memprof_pause();
    put_time();
    if (call->event == MEMPROF_MIRRORED_ALLOCATE)
        memprof_bracket_end(call, call->address);
    else
        memprof_bracket_begin(call);
    allow_quick_events();
    return call;
}

/* The rest writes the usual events with no job, and finds their keys with interrupts on. */

enum outcome { IS_WRITTEN, NEEDS_ANOTHER_TRY, NEEDS_JOB };

static MEMPROF_NOINLINE enum outcome end_preparation(uint8_t *out, uintptr_t lock)
{
    enum outcome outcome = NEEDS_ANOTHER_TRY;
    if (out) {
        commit(out);
    } else if (stream.quiet_end && can_send()) {
        /* The send makes room, and allows quick events again. If not, the next try needs a job. */
        stream.quiet_end = NULL;
        memprof_state.is_due = true;
    } else {
        outcome = NEEDS_JOB;
    }
    memprof_unlock(lock);
    return outcome;
}

static MEMPROF_NOINLINE enum outcome define(uintptr_t caller, uintptr_t function, uintptr_t slot)
{
    uintptr_t lock = memprof_lock();
    return end_preparation(stream.out < stream.quiet_end
                               ? encode_definition(stream.out, (struct key){caller, function}, slot)
                               : NULL,
                           lock);
}

MEMPROF_INLINE bool is_prepared(const struct memprof_allocator_call *call, uintptr_t address)
{
    return stream.out < stream.quiet_end && address >> 16 == stream.page &&
           owner_of(call->context->index, call->heap) == stream.owner;
}

static MEMPROF_NOINLINE enum outcome prepare(const struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_lock(), owner = owner_of(call->context->index, call->heap);
    uint8_t *out = stream.out < stream.quiet_end ? stream.out : NULL;
    if (out && owner != stream.owner)
        out = encode_word(out, MEMPROF_MIRRORED_OWNER, (uint32_t)(stream.owner = owner));
    if (out && call->address >> 16 != stream.page)
        out = encode(out, MEMPROF_MIRRORED_PAGE, stream.page = call->address >> 16);
    return end_preparation(out, lock);
}

static MEMPROF_NOINLINE enum outcome put_quickly(struct memprof_allocator_call *call)
{
    struct memprof_frame *top = memprof_call_top(call), *frame = top;
    if (unlikely(call->context->tag_depth || top == call->context->overflow))
        return NEEDS_JOB;
    uint32_t definitions = stream.definitions;
    uintptr_t count = 0, mark;
    for (uintptr_t caller = call->caller, function = MEMPROF_KEY_RETURN, floor = 0;;) {
        uintptr_t slot = slot_of((struct key){caller, function});
        if (unlikely(!is_in_slot((struct key){caller, function}, slot)) &&
            !is_in_slot((struct key){caller, function}, slot ^= 1)) {
            slot ^= definitions % 2;
            while (count > 0)
                if (call->slots[--count] == slot)
                    return NEEDS_JOB;
            return define(caller, function, slot);
        }
        call->slots[count++] = (uint8_t)slot;
        mark = stream.epoch;
        if (unlikely(!(frame = frame->previous)))
            break;
        uintptr_t level = frame->headroom - frame->limit;
        if (unlikely(level < floor)) /* a jump has left it */
            return NEEDS_JOB;
        if (frame->path - mark < EPOCH_SPAN) {
            mark = frame->path;
            break;
        }
        if (unlikely(count == sizeof call->slots))
            return NEEDS_JOB;
        floor = level;
        caller = frame->caller;
        function = frame->function;
    }
    /* With an arena or an old block as well, so many would mask interrupts for too long. */
    if (unlikely(count > 4 && call->block && call->event == MEMPROF_MIRRORED_ALLOCATE))
        return NEEDS_JOB;
    uintptr_t lock = memprof_lock();
    if (unlikely(!is_prepared(call, call->address) || definitions != stream.definitions)) {
        memprof_unlock(lock);
        return prepare(call);
    }
    uint8_t *out = encode_depth(stream.out, mark % EPOCH_SPAN);
    const uint8_t *slot = call->slots + count;
    for (uintptr_t left = count; *out++ = *--slot, --left;)
        continue;
    unsigned code = call->event;
    if (code == MEMPROF_MIRRORED_ALLOCATE) {
        if (unlikely(call->block))
            out = call->operation == MEMPROF_OP_ALLOCATE
                      ? encode(out, MEMPROF_MIRRORED_ARENA, call->block)
                      : encode_word(out, MEMPROF_MIRRORED_MOVED, 0);
        code = (unsigned)call->size;
        *out++ = (uint8_t)(MEMPROF_MIRRORED_SMALL + (code >> 8));
    }
    commit(encode_short(out, code, call->address));
    memprof_unlock(lock);
    while (--count)
        (top = top->previous)->path = mark + count;
    return IS_WRITTEN;
}

static MEMPROF_NOINLINE void put_time_quickly(void)
{
    uintptr_t lock = memprof_lock();
    if (stream.out < stream.quiet_end)
        memprof_put_time();
    memprof_unlock(lock);
}

/* Returns the call's address. It keeps nothing but the call, so that its frame is small. */
static MEMPROF_NOINLINE void *record(struct memprof_allocator_call *call, enum outcome outcome)
{
    if (likely(outcome == NEEDS_ANOTHER_TRY))
        while (unlikely((outcome = put_quickly(call)) == NEEDS_ANOTHER_TRY))
            memprof_send_if_due(NULL);
    if (unlikely(outcome == NEEDS_JOB))
        while (!memprof_run(call, 0, put_slowly))
            memprof_send(NULL, MEMPROF_RUNNING);
    void *result = (void *)call->address;
    if (call->event == MEMPROF_MIRRORED_ALLOCATE)
        memprof_free_call(call);
    return memprof_send_if_due(result);
}

MEMPROF_INLINE bool release_known_block(const struct memprof_allocator_call *call, unsigned code)
{
    uintptr_t *block = block_slot(call->block);
    if (unlikely(*block != block_tag(call, call->block)))
        return false;
    *block = 0;
    uintptr_t lock = memprof_lock();
    bool can_write = is_prepared(call, call->block);
    if (likely(can_write))
        commit(encode_short(stream.out, code, call->block));
    memprof_unlock(lock);
    return can_write;
}

void memprof_events_begin(struct memprof_allocator_call *call)
{
    enum outcome outcome = NEEDS_JOB;
    unsigned code =
        call->operation == MEMPROF_OP_FREE ? MEMPROF_MIRRORED_FREE : MEMPROF_MIRRORED_MOVING;
    if (likely(call->operation != MEMPROF_OP_FREE_ALL)) {
        if (!call->block)
            return;
        if (stream.has_clock)
            put_time_quickly();
        if (likely(release_known_block(call, code)))
            return;
        outcome = NEEDS_ANOTHER_TRY;
    }
    call->address = call->block;
    call->event = (uint8_t)code;
    record(call, outcome);
}

void *memprof_events_end(void *result, struct memprof_allocator_call *call)
{
    call->address = (uintptr_t)result;
    call->event = MEMPROF_MIRRORED_ALLOCATE;
    if (unlikely(!result || call->size >= MEMPROF_MIRRORED_SMALL_BYTES || memprof_state.stopped))
        return record(call, NEEDS_JOB);
    *block_slot((uintptr_t)result) = block_tag(call, (uintptr_t)result);
    if (stream.has_clock)
        put_time_quickly();
    return record(call, NEEDS_ANOTHER_TRY);
}
