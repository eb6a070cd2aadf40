/* SPDX-License-Identifier: 0BSD */
/* The paths of events. The host keeps a copy of each context's frames, so an event need only bring
   those that were opened since the last. A small cache, which the host mirrors, gives most of them
   a name of one byte. So no number of paths takes more RAM or more time. */
#include "stream.h"

#define known memprof_known_keys
struct memprof_known_keys known;

void memprof_start_paths(void)
{
    unsigned slots = memprof_layout.ram_bytes > 2048 * sizeof(void *) ? MEMPROF_DEFINES_SLOT : 16;
    known.slots = memprof_take_private(slots * (unsigned)sizeof(struct memprof_key));
    known.mask = slots - 1;
    known.epoch = EPOCH_SPAN;
}

/* Each store is safe by itself, so this needs no lock. */
void memprof_forget_paths(void)
{
    known.epoch += 2 * EPOCH_SPAN;
    for (uintptr_t slot = 0; slot <= known.mask; slot++)
        known.slots[slot].function = 0;
}

/* The host keeps DEPTH keys, and adds this one. False if it is lost. */
static bool put_key(uintptr_t depth, uintptr_t caller, uintptr_t function)
{
    uint8_t *out = memprof_reserve_event();
    if (!out)
        return false;
    out = memprof_encode(out, MEMPROF_EVENT_STACK, depth * MEMPROF_STACK_STEP + 1);
    memprof_pause_soon();
    uintptr_t slot = memprof_slot_of(caller, function);
    struct memprof_key *key = &known.slots[slot];
    if (key->caller == caller && key->function == function) {
        *out++ = (uint8_t)slot;
    } else {
        memprof_pause();
        key->caller = caller;
        key->function = function;
        known.changes++;
        out = memprof_encode(out, (unsigned)slot | MEMPROF_DEFINES_SLOT, (uint32_t)caller);
        out = memprof_encode_number(out, (uint32_t)function);
    }
    memprof_commit_event(out);
    memprof_pause();
    return true;
}

MEMPROF_INLINE uintptr_t depth_of(const struct memprof_frame *frame)
{
    return frame ? frame->path - known.epoch : 0;
}

bool memprof_put_path(const struct memprof_allocator_call *call)
{
    memprof_pause();
    struct memprof_frame *top = memprof_call_top(call), *frame = top;
    const struct memprof_context *context = top->context;
    for (; depth_of(frame->previous) >= EPOCH_SPAN; frame = frame->previous)
        memprof_pause();
    for (; frame != top && !memprof_stream_is_full(); frame = frame->next) {
        memprof_pause();
        uintptr_t depth = depth_of(memprof_outer_frame(frame));
        if (!put_key(depth, frame->caller, frame->function))
            return true;
        frame->path = known.epoch + depth + 1;
    }
    memprof_pause();
    if (memprof_stream_is_full())
        return false;
    uintptr_t depth = depth_of(top->previous);
    if (top == context->overflow) {
        memprof_lose(LOSS(PATHS, FULL_RAM));
        put_key(depth++, 0, MEMPROF_KEY_CUT);
    }
    for (unsigned i = 0, tags = memprof_kept_tags(context); i < tags; i++)
        put_key(depth++, context->tags[i], MEMPROF_KEY_TAG);
    put_key(depth, call->caller, MEMPROF_KEY_RETURN);
    return true;
}

/* Only a path's first failure gets a marker. A hash tells the path. */
void memprof_note_failure(const struct memprof_allocator_call *call)
{
    static struct failure {
        struct failure *next;
        uintptr_t hash;
    } * failures;
    memprof_pause();
    uint32_t hash = memprof_hash_path(call);
    memprof_pause();
    struct failure *failure = failures;
    for (; failure; failure = failure->next, memprof_pause_soon())
        if (failure->hash == hash)
            return;
    memprof_mark_failure(memprof_context_of(call), MEMPROF_STACK_PATH);
    if ((failure = memprof_take_private(sizeof *failure)) != NULL) {
        *failure = (struct failure){failures, hash};
        failures = failure;
    }
}
