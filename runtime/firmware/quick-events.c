/* SPDX-License-Identifier: 0BSD */
/* Writes a plain allocation or free with no job, if that takes nothing rare or long. */
#define MEMPROF_HAS_NO_JOBS
#include "stream.h"

#define known memprof_known_keys
enum { MOST_QUICK_KEYS = 5 };

static MEMPROF_NOINLINE enum memprof_outcome define_slot(uintptr_t caller, uintptr_t function)
{
    uintptr_t lock = memprof_lock(), slot = memprof_slot_of(caller, function);
    uint8_t *out = memprof_stream.out;
    bool has_room = out < memprof_stream.quiet_end;
    if (has_room) {
        known.slots[slot] = (struct memprof_key){caller, function};
        known.changes++;
        *out++ = MEMPROF_EVENT_STACK;
        *out++ = 0;
        out = memprof_encode(out, (unsigned)slot | MEMPROF_DEFINES_SLOT, (uint32_t)caller);
        memprof_commit_event(memprof_encode_number(out, (uint32_t)function));
    }
    memprof_unlock(lock);
    return has_room ? NEEDS_ANOTHER_TRY : NEEDS_JOB;
}

/* The keys are found from the innermost, with interrupts on. */
__attribute__((flatten)) enum memprof_outcome
memprof_put_quickly(struct memprof_allocator_call *call, uintptr_t address)
{
    struct memprof_frame *top = memprof_call_top(call), *frame = top;
    if (unlikely(top->context->tag_depth || top == top->context->overflow))
        return NEEDS_JOB;
    call->known_changes = known.changes;
    uint8_t slots[MOST_QUICK_KEYS];
    uintptr_t count = 0, depth, floor = 0;
    for (struct memprof_key key = {call->caller, MEMPROF_KEY_RETURN};;) {
        uintptr_t slot = memprof_slot_of(key.caller, key.function);
        const struct memprof_key *held = &known.slots[slot];
        if (unlikely((held->caller ^ key.caller) | (held->function ^ key.function))) {
            while (count > 0)
                if (slots[--count] == slot)
                    return NEEDS_JOB;
            return define_slot(key.caller, key.function);
        }
        slots[count++] = (uint8_t)slot;
        depth = known.epoch;
        if (!(frame = frame->previous))
            break;
        uintptr_t level = frame->headroom - frame->limit;
        if (unlikely(level < floor))
            return NEEDS_JOB;
        if (frame->path - depth < EPOCH_SPAN) {
            depth = frame->path;
            break;
        }
        if (unlikely(count == MOST_QUICK_KEYS))
            return NEEDS_JOB;
        floor = level;
        key = (struct memprof_key){frame->caller, frame->function};
    }

    uintptr_t lock;
    uint8_t *out;
    for (;;) {
        lock = memprof_lock();
        out = memprof_stream.out;
        if (unlikely(out >= memprof_stream.quiet_end || call->known_changes != known.changes)) {
            memprof_unlock(lock);
            return NEEDS_JOB;
        }
        uint32_t context = top->context->index;
        if (likely(memprof_stream.encoder.context == context &&
                   memprof_stream.encoder.heap == call->heap))
            break;
        memprof_commit_event(
            memprof_encode_owner(out, &memprof_stream.encoder, context, call->heap));
        memprof_unlock(lock);
    }
    out = memprof_encode(out, MEMPROF_EVENT_STACK, depth % EPOCH_SPAN * MEMPROF_STACK_STEP + count);
    for (const uint8_t *slot = slots + count; slot != slots;)
        *out++ = *--slot;
    out =
        call->operation == MEMPROF_OP_FREE
            ? memprof_encode_event(out, &memprof_stream.encoder, MEMPROF_EVENT_FREE, 0, address, 0)
            : memprof_encode_event(out, &memprof_stream.encoder, MEMPROF_EVENT_ALLOCATE,
                                   MEMPROF_STACK_PATH, address, call->size);
    memprof_commit_event(out);
    memprof_unlock(lock);
    while (--count)
        (top = top->previous)->path = depth + count;
    return IS_WRITTEN;
}
