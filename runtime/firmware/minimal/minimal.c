/* SPDX-License-Identifier: 0BSD */
/* The minimal build of the runtime: heap events with their call paths. It is one unit, so that it
   comes into a link whole, before the linker looks at the full build for the wrappers. */
#define MEMPROF_MINIMAL 1
#include "../state.h"

DEFINE_NO_TRANSPORT

// NOLINTBEGIN(bugprone-suspicious-include)
#include "../chunks.c"
#include "../common.c"
#include "../flush.c"
#include "../heaps.c"
#include "../send.c"
#include "../start.c"
// NOLINTEND(bugprone-suspicious-include)

/* The rest stands in for jobs, contexts, probes, calls and paths. Tasks and interrupts share one
   array of frames. A path's index is the position of its last key, and a key is defined again
   whenever it differs from the last one there. */
#include "../frames.h"
#include "events.h"

static unsigned known_keys; /* how many the host has */

/* Those of main and of the interrupts on top of it. */
enum { MOST_CALLS = 4 };
static struct memprof_allocator_call calls[MOST_CALLS];

void MEMPROF_ABI(begin)(void)
{
    memprof_link_needs_specs_or_memprof_cc();
    uintptr_t lock = memprof_lock();
    if (!memprof_state.capture_bytes)
        memprof_begin_capture();
    memprof_unlock(lock);
}

MEMPROF_INLINE struct memprof_minimal_frame *whole(struct memprof_frame *frame)
{
    return (struct memprof_minimal_frame *)frame;
}

MEMPROF_INLINE struct memprof_frame *first_free_frame(void)
{
    struct memprof_frame *top = MEMPROF_ABI(top);
    return top == NOWHERE ? memprof_layout.frames : top;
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
        next->position = (uint16_t)(whole(frame)->position + 2);
        next->is_last = next->position > 2 * memprof_layout.max_frames;
        frame->next = &next->probed;
        frame->limit = 1;
    }
    frame->context = &whole(frame)->context;
    frame->context->interrupt = memprof_running_interrupt();
    memprof_push_frame(frame, caller, function, STACK_POINTER_OF(work));
    memprof_port_unlock(lock);
    return frame;
}

/* The plugin asks for these, but the optional parts of the runtime need the full build. */
const char memprof_with_guard = 0, memprof_without_exclusives = 0;
__typeof__(MEMPROF_ABI(open_heap)) MEMPROF_ABI(open_heap_cores)
    __attribute__((alias(MEMPROF_ABI_NAME(open_heap))));
__typeof__(MEMPROF_ABI(resume)) MEMPROF_ABI(resume_cores)
    __attribute__((alias(MEMPROF_ABI_NAME(resume))));

void MEMPROF_ABI(close_cores)(struct memprof_frame *frame)
{
    MEMPROF_ABI(top) = frame;
}

void memprof_forget_paths(void)
{
    known_keys = 0;
}

static void define_key(unsigned position, unsigned parent, enum memprof_key_kind kind,
                       uintptr_t key)
{
    known_keys = position + 1;
    uint8_t *out = reserve_event();
    if (out)
        commit(memprof_encode_path(out, position + 1, parent, kind, (uint32_t)key));
}

/* Makes KEY the one at this position, which KNOWN remembers. */
MEMPROF_INLINE void put_key(unsigned position, uintptr_t *known, int is_root,
                            enum memprof_key_kind kind, uintptr_t key)
{
    uintptr_t now = is_root ? ~key : key;
    if (position >= known_keys || *known != now) {
        *known = now;
        define_key(position, is_root ? 0 : position, kind, key);
    }
}

/* Each frame is two keys: the call, and the function called. */
static unsigned event_path(const struct memprof_allocator_call *call, bool has_failed)
{
    struct memprof_minimal_frame *top = whole(first_free_frame());
    int is_cut = top->is_last;
    if (call->has_frame && top->position && !is_cut)
        top--;
    struct memprof_minimal_frame *frame = top;
    unsigned position = top->position;
    for (; position && (!frame[-1].probed.path || position > known_keys); position -= 2)
        frame--;
    for (; frame < top; frame++, position += 2) {
        int is_root = !position || frame[-1].context.interrupt != frame->context.interrupt;
        int is_site = !is_root && !frame->probed.caller;
        frame->probed.path = 1;
        put_key(position, &frame->known[0], is_root, MEMPROF_KEY_RETURN,
                is_site ? frame->probed.function : frame->probed.caller);
        put_key(position + 1, &frame->known[1], 0,
                is_site ? MEMPROF_KEY_RETURN : MEMPROF_KEY_FUNCTION, frame->probed.function);
    }
    int is_root = !position || top[-1].context.interrupt != call->interrupt;
    enum memprof_key_kind kind = is_root ? MEMPROF_KEY_ORIGIN : MEMPROF_KEY_RETURN;
    if (is_cut) {
        kind = MEMPROF_KEY_CUT;
        memprof_lose(LOSS(PATHS, FULL_FRAMES));
    }
    put_key(position, &top->known[0], is_root, kind, call->caller);
    if (likely(!has_failed))
        return position + 1;
    define_key(position + 1, position + 1, MEMPROF_KEY_FAILED, 0);
    memprof_forget_paths(); /* that took the place of a frame's key */
    return position + 2;
}

/* A call that lies lower than this one, or whose handle has changed, was left by a jump. */
struct memprof_allocator_call *memprof_open_call(union memprof_call_handle *handle,
                                                 const char *heap_name)
{
    uintptr_t interrupt = memprof_running_interrupt(), request = handle->request;
    struct memprof_allocator_call *call = calls;
    for (; call->handle && call->handle->call == call; call++) {
        if (call->interrupt == interrupt && call->stack_pointer < request)
            break;
        if (call->interrupt == interrupt)
            return handle->call = NULL;
        if (call == &calls[MOST_CALLS - 1]) {
            heap_name = "";
            break;
        }
    }
    if (heap_name) {
        memprof_lose(MEMPROF_LOST_BLOCKS);
        return handle->call = NULL;
    }
    handle->call = call;
    memprof_keep_order();
    call->handle = handle;
    memprof_keep_order();
    call->interrupt = interrupt;
    call->stack_pointer = request | OPERATION_MASK;
    call->operation = request & OPERATION_MASK;
    call->has_frame = false;
    memprof_state.wrapper_stack_pointer = CALLERS_STACK_POINTER();
    return call;
}

void memprof_begin_call(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_lock();
    memprof_bracket_begin(call);
    memprof_unlock(lock);
}

void memprof_close_call(struct memprof_allocator_call *call)
{
    memprof_state.wrapper_stack_pointer = 0;
    if (call)
        call->handle = NULL;
}

void *memprof_end_call(void *result, struct memprof_allocator_call *call)
{
    if (call) {
        uintptr_t lock = memprof_lock();
        memprof_bracket_end(call, (uintptr_t)result);
        memprof_unlock(lock);
        memprof_close_call(call);
    }
    return result;
}

/* What -lmemprof-minimal asks for, to bring this file in. */
const char memprof_minimal = 0;

/* The full build has these too, so a link that needs more of it fails. */
const char memprof_minimal_has_no_tasks_tags_or_markers = 0;
const char memprof_minimal_takes_only_mode_heap = 0;

/* The linker prints these when the full build is about to be linked as well. */
#define REFUSE(symbol)                                                                             \
    __asm__(".pushsection .gnu.warning." symbol "\n"                                               \
            ".string \"-lmemprof-minimal takes only code built with mode=heap\"\n"                 \
            ".popsection")
REFUSE(MEMPROF_ABI_NAME(open));
REFUSE(MEMPROF_ABI_NAME(open_thumb2));
