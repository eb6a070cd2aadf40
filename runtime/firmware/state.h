/* SPDX-License-Identifier: 0BSD */
/* What the files of the bare-metal runtime share. Unless a comment says
   otherwise, a function here is called inside the port's critical section. */
#ifndef MEMPROF_STATE_H
#define MEMPROF_STATE_H

#ifndef MEMPROF_ENABLE
#define MEMPROF_ENABLE
#endif
#include "core/port.h"

#include <memprof/firmware.h>

#define RETURN_ADDRESS() ((uintptr_t)__builtin_return_address(0))
#define CALLERS_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())
/* For gnu99, which has no _Static_assert. */
#define CHECK_AT_BUILD(name, condition) typedef char name[(condition) ? 1 : -1]

/* A port may leave these out. */
#pragma weak memprof_port_clock
#pragma weak memprof_port_clock_rate
#pragma weak memprof_port_emit
#define HAS_CLOCK (!MEMPROF_MINIMAL && memprof_port_clock)

struct memprof_state {
    struct memprof_context *task; /* null if the running task found no context */
    /* Its own address once recording has begun. It comes second because a RAM
       test may leave every word holding its own address. */
    struct memprof_state *self;
    /* The stack pointer at which a wrapper is calling the C library's allocator, or 0. */
    uintptr_t wrapper_stack_pointer;
    struct memprof_context *outside_handlers; /* the task, or null while nesting is not 0 */
    struct memprof_allocator_call *open_call; /* the minimal build has no contexts to keep it */
    uint8_t nesting;                          /* of memprof_interrupt_enter */
    uint8_t busy; /* a probe is at work; only an unmaskable interrupt can see this */
    uint8_t sending;
    uint8_t carries;
    uint8_t stopped, ever_stopped;
    uint8_t contexts, heaps, markers;
    uint16_t frames, paths, names, totals, blocks; /* handed out so far */
    struct memprof_live_block *free_block;
    uint32_t unmapped; /* live blocks that found no room */
    uint32_t arcs;
    uint32_t capture_bytes;
    uint32_t sequence;
    uint32_t clock, first_clock, clock_wraps;
};
extern struct memprof_state memprof_state;

struct memprof_allocator_call {
    uintptr_t block;
    uintptr_t size;
    uintptr_t caller;
    uintptr_t stack_pointer; /* of the code that called the allocator, or of the allocator */
    uint8_t operation;
    uint8_t heap;
    bool is_ignored;
    bool has_frame; /* the allocator has opened a frame, which is in no path */
#if !MEMPROF_MINIMAL
    struct memprof_context *context;
    struct memprof_allocator_call **open; /* where the context keeps it */
    struct memprof_live_block *moving;    /* with totals */
#else
    /* An interrupt's call comes on top of the one before. */
    struct memprof_allocator_call *outer;
    uintptr_t interrupt;
#endif
};

/* The top where nothing is recorded: it stays zero, so every probe takes its
   slow path. */
extern struct memprof_frame memprof_nowhere;
#define NOWHERE (&memprof_nowhere)

/* False, and harmless to ask, while RAM holds garbage or is being cleared. */
int memprof_has_begun(void);

/* Only --wrap resolves this, so a link that would miss allocations fails. */
void memprof_link_needs_specs_or_memprof_cc(void);

/* common.c */
void memprof_lose(unsigned loss);
/* LOSS(a memprof_loss, its memprof_full_table) is the argument. */
enum { LOSS_CAUSE_SHIFT = 4 };
#define LOSS(what, cause) (MEMPROF_LOST_##what | MEMPROF_##cause << LOSS_CAUSE_SHIFT)

/* arcs.c */
void memprof_add_call(uint32_t caller, uint32_t callee, uint32_t target);

/* start.c */
/* Outside the critical section, which it enters. */
uintptr_t memprof_begin_and_lock(void);
/* Returns the payload of a new chunk, or null. */
void *memprof_add_table(unsigned kind, unsigned owner, uint32_t bytes);
/* Returns 0, and counts the loss, if there is no room. */
unsigned memprof_name(const char *name);
/* Brings the header's duration up to date. */
void memprof_read_clock(void);

MEMPROF_INLINE uint32_t memprof_table_span(uint32_t bytes)
{
    return (uint32_t)sizeof(struct memprof_chunk) + ((bytes + 7) & ~7U);
}

/* contexts.c */
enum { FIRST_NESTED_INTERRUPT = 0x8000 };
/* Returns null if there is no room. */
struct memprof_context *memprof_add_context(enum memprof_context_kind kind);
/* Makes the top that of whatever is running, and returns its context or null. */
struct memprof_context *memprof_switch_context(void);
/* Sends the next entry through each of the context's frames down the slow path. */
void memprof_disarm(struct memprof_context *context);

/* 0 in a task. */
MEMPROF_INLINE unsigned memprof_running_interrupt(void)
{
    unsigned interrupt = memprof_port_interrupt();
    if (MEMPROF_MINIMAL) /* which only tells one from another */
        return interrupt + memprof_state.nesting;
    return !interrupt && memprof_state.nesting
               ? FIRST_NESTED_INTERRUPT + (unsigned)memprof_state.nesting
               : interrupt;
}

/* Null if an interrupt is being served. */
MEMPROF_INLINE struct memprof_context *memprof_running_task(void)
{
    return memprof_port_interrupt() ? NULL : memprof_state.outside_handlers;
}

MEMPROF_INLINE bool memprof_task_has_top(void)
{
    const struct memprof_context *task = memprof_running_task();
    return task && task == MEMPROF_ABI(top)->context;
}

MEMPROF_INLINE struct memprof_context *memprof_running_context(void)
{
    return memprof_task_has_top() ? MEMPROF_ABI(top)->context : memprof_switch_context();
}

/* allocator.c; outside the critical section. CALL needs all up to has_frame, with is_ignored false.
 */
void memprof_allocator_begin(struct memprof_allocator_call *call);
/* Ends a call that makes no block; memprof_recorder_end ends the others. */
void memprof_allocator_leave(const struct memprof_allocator_call *call);

MEMPROF_INLINE void memprof_close_call(const struct memprof_allocator_call *call)
{
    memprof_state.wrapper_stack_pointer = 0;
#if MEMPROF_MINIMAL
    memprof_state.open_call = call->outer;
#else
    *call->open = NULL;
#endif
}

/* send.c; outside the critical section. */
/* Sends everything, or for MEMPROF_RUNNING only the header and the events. */
void memprof_send(enum memprof_run_state state);
/* Completes a frame whose flags, kind, owner and offset are set. */
void memprof_frame_chunk(struct memprof_chunk *chunk, uint32_t sequence, uint32_t length);
void memprof_send_table(const struct memprof_chunk *table, enum memprof_run_state state);
void memprof_send_chunk(const struct memprof_chunk *table, uint32_t offset, const void *bytes,
                        uint32_t length);

/* samples.c; outside the critical section. */
void memprof_send_samples(void);
/* libcalls.c. The function of the latest helper's frame. */
extern volatile uintptr_t memprof_latest_libcall;

/* trace.c, which only mode=trace links. Call it after a switch, a stop or a start. */
__attribute__((weak)) void memprof_trace_follow(void);
MEMPROF_INLINE void memprof_tell_trace(void)
{
    if (memprof_trace_follow)
        memprof_trace_follow();
}
/* timeline.c */
/* For a port with a clock. */
void memprof_note_heap(unsigned heap, bool is_peak);

/* events.c, which only a firmware that keeps events links. */
void memprof_define_path(unsigned index, unsigned parent, unsigned kind, uint32_t key);
void memprof_marker_event(const struct memprof_context *context, unsigned marker);
/* Outside the critical section. */
void memprof_send_events(void);

/* event-paths.c, or the frames of the minimal build. */
/* Returns the path of CALL, once the host has been told what that index means. */
unsigned memprof_event_path(const struct memprof_allocator_call *call, bool has_failed);
/* The host has lost some definitions of paths, or has only just joined. */
void memprof_forget_paths(void);
/* Not in the minimal build. */
void memprof_announce_path(unsigned index);
void memprof_note_failure(const struct memprof_context *context, unsigned path);

#endif
