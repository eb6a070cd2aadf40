/* SPDX-License-Identifier: 0BSD */
/* What the probes and the readers of frames share. */
#ifndef MEMPROF_FRAMES_H
#define MEMPROF_FRAMES_H

#include "state.h"

MEMPROF_INLINE uintptr_t memprof_frame_stack_pointer(const struct memprof_frame *frame)
{
    return frame->headroom - frame->limit + MEMPROF_TRAMPOLINE_STACK_BYTES;
}

/* Not a function, but the place of a call into a library. */
MEMPROF_INLINE int memprof_frame_is_site(const struct memprof_frame *frame)
{
    return frame->caller == 0 && frame->previous;
}

/* Returns TOP without the frames that a longjmp or an exception left behind
   when code without probes caught it. */
MEMPROF_INLINE struct memprof_frame *memprof_live_top(struct memprof_frame *top,
                                                      uintptr_t stack_pointer)
{
    while (top->previous && memprof_frame_stack_pointer(top->previous) < stack_pointer)
        top = top->previous;
    return top;
}

#if !MEMPROF_MINIMAL
/* The frames under this one are the call's path. */
MEMPROF_INLINE struct memprof_frame *memprof_call_top(const struct memprof_allocator_call *call)
{
    return call->has_frame ? memprof_live_top(call->top, call->stack_pointer + 1) : call->top;
}

/* extras/tags.c, which is in the link if a context has any. These add them to a path, to a hash of
   one, and to the events. */
__attribute__((weak)) unsigned memprof_tag_path(unsigned path,
                                                const struct memprof_context *context);
__attribute__((weak)) uint32_t memprof_hash_tags(uint32_t hash,
                                                 const struct memprof_context *context);
__attribute__((weak)) void memprof_put_tags(const struct memprof_context *context);

/* paths.c: the table of call paths that totals need. */
void memprof_start_path_table(void);
/* Takes the fields of a memprof_short_path. Returns MEMPROF_NO_PATH if the
   table is full; so does any path that extends that. */
unsigned memprof_extend_path(uint32_t parent_and_kind, uint32_t caller, uint32_t key);
#define PATH_FROM(parent, kind) ((parent) | (uint32_t)(kind) << MEMPROF_KEY_KIND_SHIFT)

/* Gives the frames under TOP their paths, as far as the table has them; outside any job. */
void memprof_recall_path(struct memprof_frame *top);
/* The path of the frames under TOP, and of their context's tags. */
unsigned memprof_call_path(struct memprof_frame *top);
/* For a call whose whole path finds no room: that of its innermost FRAMES. It may use RAM that
   whole paths leave. */
unsigned memprof_shortened_path(const struct memprof_frame *top, unsigned frames);

/* The frame before FRAME in its path, or null. Those between were left by a jump. */
MEMPROF_INLINE const struct memprof_frame *memprof_outer_frame(struct memprof_frame *frame)
{
    return memprof_live_top(frame, memprof_frame_stack_pointer(frame))->previous;
}
#endif

MEMPROF_INLINE void memprof_push_frame(struct memprof_frame *frame, uintptr_t caller,
                                       uintptr_t function, uintptr_t stack_pointer)
{
    frame->headroom = stack_pointer - MEMPROF_TRAMPOLINE_STACK_BYTES + frame->limit;
    frame->path = 0;
    frame->caller = caller;
    frame->function = function;
    MEMPROF_ABI(top) = frame->next ? frame->next : frame;
}

/* The whole of an entry probe; assembly calls it when its fast path fails.
   FUNCTION is any address in the function being entered. WORK is the stack
   pointer, with what to leave out in its low bits. A FRAME_TOP of 0 keeps the
   base of the stack. Outside any job. */
struct memprof_frame *memprof_open(uintptr_t caller, uintptr_t function, uintptr_t frame_top,
                                   uintptr_t work);
__typeof__(memprof_open) memprof_open_alone;
/* For a file that has it count calls, which it can only if something brings arcs.c into the link.
 */
#define NEEDS_ARCS                                                                                 \
    static __attribute__((used)) void (*const arcs)(uint32_t, uint32_t, uint32_t) = memprof_add_call
#define STACK_POINTER_OF(work) ((work) & ~(uintptr_t)MEMPROF_FRAME_ONLY)

/* Inside the critical section. Counts an entry through FRAME, unless that needs a job. */
MEMPROF_INLINE bool memprof_count_usual_entry(const struct memprof_frame *frame, uintptr_t caller,
                                              uintptr_t function, uintptr_t work)
{
    uintptr_t stack_pointer = STACK_POINTER_OF(work);
    return frame->limit && memprof_frame_stack_pointer(frame->previous) >= stack_pointer &&
           (work & MEMPROF_NO_STACK_CHECK ||
            stack_pointer - MEMPROF_TRAMPOLINE_STACK_BYTES >= -frame->limit) &&
           (work & MEMPROF_NO_COUNT ||
            memprof_add_known_call((uint32_t)caller, (uint32_t)function, 0));
}

/* What the Thumb-2 probes do in assembly. Returns null if the entry needs a job. A frame that
   OPENS is the top afterwards. */
struct memprof_frame *memprof_open_quickly(uintptr_t caller, uintptr_t function, uintptr_t work,
                                           bool opens);

/* For assembly whose search has failed; outside any job. Gives the arc a place with no calls yet,
   and returns it. Returns null if that needs a job. */
struct memprof_call_count *memprof_admit_arc(uint32_t caller, uint32_t callee, uint32_t target);

/* What the jobs of probes take, besides a number. */
struct memprof_probe {
    struct memprof_job job;
    uintptr_t caller, function, detail;
};

MEMPROF_INLINE void *memprof_run_probe(memprof_work *work, uintptr_t caller, uintptr_t function,
                                       uintptr_t detail, uintptr_t number)
{
    struct memprof_probe probe = {{work, &probe, number}, caller, function, detail};
    memprof_run_job(&probe.job);
    return probe.job.object;
}

/* The job of memprof_open, whose detail is the frame top and whose number is the work. */
memprof_work memprof_record_entry;
/* That of memprof_count_tail_call, whose detail is the target. */
memprof_work memprof_record_tail_call;

/* Count without an entry; outside any job. The first is for -pg.
   The second takes the fields of a memprof_call_count, with the frame closed. It returns CALLER,
   which assembly has no room to keep. */
void memprof_count_call(uintptr_t caller, uintptr_t callee);
uintptr_t memprof_count_tail_call(uintptr_t caller, uintptr_t site, uintptr_t target);
__typeof__(memprof_count_tail_call) memprof_count_tail_call_alone;

#endif
