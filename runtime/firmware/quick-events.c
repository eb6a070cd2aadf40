/* SPDX-License-Identifier: 0BSD */
/* Writes a plain allocation or free with no job, if that takes nothing rare or long. */
#define MEMPROF_HAS_NO_JOBS
#include "stream.h"

#define known memprof_known_keys
enum { MOST_QUICK_KEYS = 6 };

/* The keys are found from the innermost, with interrupts on. */
__attribute__((flatten)) bool memprof_put_quickly(const struct memprof_allocator_call *call,
                                                  uintptr_t address)
{
    struct memprof_frame *top = memprof_call_top(call), *frame = top;
    if (unlikely(top->context->tag_depth || top == top->context->overflow))
        return false;
    uint32_t changes = known.changes;
    uint8_t slots[MOST_QUICK_KEYS];
    uintptr_t count = 0, depth = 0, floor = 0;
    for (struct memprof_key key = {call->caller, MEMPROF_KEY_RETURN};;) {
        uintptr_t slot = memprof_slot_of(key.caller, key.function);
        if (unlikely(known.slots[slot].caller != key.caller ||
                     known.slots[slot].function != key.function || count == MOST_QUICK_KEYS))
            return false;
        slots[count++] = (uint8_t)slot;
        if (!(frame = frame->previous))
            break;
        if (unlikely(frame->headroom - frame->limit < floor))
            return false;
        if (frame->path - known.epoch < EPOCH_SPAN) {
            depth = frame->path;
            break;
        }
        floor = frame->headroom - frame->limit;
        key = (struct memprof_key){frame->caller, frame->function};
    }
    depth = depth ? depth : known.epoch;

    uintptr_t lock = memprof_lock();
    uint8_t *out = memprof_stream.out;
    if (unlikely(out >= memprof_stream.quiet_end || changes != known.changes ||
                 memprof_stream.encoder.context != top->context->index ||
                 memprof_stream.encoder.heap != call->heap)) {
        memprof_unlock(lock);
        return false;
    }
    out = memprof_encode(out, MEMPROF_EVENT_STACK, depth % EPOCH_SPAN * MEMPROF_STACK_STEP + count);
    for (uintptr_t i = count; i > 0;)
        *out++ = slots[--i];
    memprof_commit_event(memprof_encode_event(
        out, &memprof_stream.encoder,
        call->operation == MEMPROF_OP_FREE ? MEMPROF_EVENT_FREE : MEMPROF_EVENT_ALLOCATE,
        MEMPROF_STACK_PATH, address, call->size));
    memprof_unlock(lock);
    while (--count)
        (top = top->previous)->path = depth + count;
    return true;
}
