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
#define HAS_CLOCK (!MEMPROF_MINIMAL && memprof_port_clock)

/* Stands in for memprof_port_emit in a firmware that has none. */
__attribute__((weak)) __typeof__(memprof_port_emit) memprof_no_transport;
#define HAS_TRANSPORT (memprof_port_emit != memprof_no_transport)
#define DEFINE_NO_TRANSPORT                                                                        \
    void memprof_no_transport(__attribute__((unused)) const void *bytes,                           \
                              __attribute__((unused)) size_t length)                               \
    {                                                                                              \
    }                                                                                              \
    __typeof__(memprof_port_emit) memprof_port_emit                                                \
        __attribute__((weak, alias("memprof_no_transport")));

/* The tables that grow. The records of those before TABLE_PRIVATE never change. */
enum memprof_table_index {
    TABLE_ARCS,
    TABLE_MARKERS,
    TABLE_NAMES,
    TABLE_PRIVATE,
    TABLE_CONTEXTS,
    TABLE_HEAPS,
    TABLE_PATHS,
    TABLE_TOTALS,
    TABLE_SNAPSHOT,
    TABLE_COUNT
};

struct memprof_table {
    struct memprof_chunk *slab; /* the latest */
    uint16_t used;              /* of its bytes */
    uint16_t reserve;           /* free slabs that it leaves to more needful tables */
};

struct memprof_known_heap {
    struct memprof_known_heap *next; /* by index */
    struct memprof_heap *record;
    const char *name;
    struct memprof_totals *rest; /* with totals: for blocks whose own find no room */
};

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
    uint8_t stopped;
    uint32_t capture_bytes; /* of the tables that are not slabs */
    uint32_t sequence;
#if !MEMPROF_MINIMAL
    uint8_t is_streaming;    /* events go to a transport, and so do finished slabs */
    uint8_t is_due;          /* and it is time to send them */
    uint8_t arcs_are_pinned; /* a flush would send one twice if it moved */
    uint8_t evictions;
    uint8_t sends;               /* since the latest flush */
    uint16_t replayed_interrupt; /* the guard is doing its work */
    uint16_t free_slabs, few_slabs;
    struct memprof_context *contexts;
    struct memprof_chunk *first_slab, *unused_slab;
    uint16_t *path_buckets;
    struct memprof_known_heap system_heap;
    uint32_t context_count, markers;
    uint32_t changes; /* of what must stand still for a flush to add up */
    uint32_t clock, first_clock, clock_wraps;
    struct memprof_table tables[TABLE_COUNT];
#endif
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
    struct memprof_allocator_call *outer;
#if !MEMPROF_MINIMAL
    struct memprof_context *context;
    struct memprof_live_block *moving; /* with totals */
#else
    uintptr_t interrupt;
#endif
};

/* The top where nothing is recorded: it stays zero, so every probe takes its
   slow path. */
extern struct memprof_frame memprof_nowhere;
#define NOWHERE (&memprof_nowhere)

/* libmemprof-optional-objects.a replaces some functions in firmware that has several cores, or
   whose critical section can be interrupted. NAME_alone is what NAME is in all other firmware. */
#define REPLACEABLE(name) __typeof__(name) name __attribute__((weak, alias(#name "_alone")))

/* The critical section: the port's, unless it is replaced. */
#if MEMPROF_MINIMAL
#define memprof_lock memprof_port_lock
#define memprof_unlock memprof_port_unlock
#else
uintptr_t memprof_lock(void);
void memprof_unlock(uintptr_t state);
#endif
/* Only some architectures have these. If the first holds, outside the critical section, the second
   says whether a call from code without probes is the trap's. */
bool memprof_arch_may_be_in_trap(void);
bool memprof_arch_is_trap(uintptr_t stack_gap);

/* False, and harmless to ask, while RAM holds garbage or is being cleared. */
int memprof_has_begun(void);

/* Only --wrap resolves this, so a link that would miss allocations fails. */
void memprof_link_needs_specs_or_memprof_cc(void);

/* common.c */
void memprof_lose(unsigned loss);
/* LOSS(a memprof_loss, its memprof_full_table) is the argument. */
enum { LOSS_CAUSE_SHIFT = 4 };
#define LOSS(what, cause) (MEMPROF_LOST_##what | MEMPROF_##cause << LOSS_CAUSE_SHIFT)

/* slabs.c */
/* Returns a new record of zeros, or null. */
void *memprof_take(enum memprof_table_index index, unsigned bytes);
/* The slab will not change again, so a transport may take it. */
void memprof_finish_slab(struct memprof_chunk *slab);
/* Counts a loss for want of BYTES. Equal keys would have shared them. */
void memprof_want(uint32_t key, unsigned bytes, unsigned loss);
void memprof_sketch(uint16_t *sketch, uint32_t key);

/* A live chunk has no other use for this field. */
#define SLAB_STATE(slab) ((slab)->payload_checksum)
enum { SLAB_IN_USE, SLAB_FINISHED, SLAB_FREE };
#define FOR_EACH_SLAB(slab)                                                                        \
    for (struct memprof_chunk *slab = memprof_state.first_slab; slab != memprof_state.unused_slab; \
         slab = memprof_next_slab(slab))

#if !MEMPROF_MINIMAL
MEMPROF_INLINE struct memprof_chunk *memprof_next_slab(struct memprof_chunk *slab)
{
    return (struct memprof_chunk *)((uint8_t *)(slab + 1) + memprof_layout.slab_bytes);
}

MEMPROF_INLINE struct memprof_first_tables *memprof_first_tables(void)
{
    return (struct memprof_first_tables *)memprof_layout.capture;
}

MEMPROF_INLINE struct memprof_room *memprof_room(void)
{
    return &memprof_first_tables()->room;
}
#endif

/* arcs.c */
void memprof_add_call(uint32_t caller, uint32_t callee, uint32_t target);

/* start.c */
/* Outside the critical section, which it enters. */
uintptr_t memprof_begin_and_lock(void);
/* Returns the payload of a new chunk that is no slab. */
void *memprof_add_table(unsigned kind, unsigned owner, uint32_t bytes);
/* Makes slabs of the rest of the RAM. The recorder calls this once it has added its tables. */
void memprof_start_slabs(void);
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
#define FOR_EACH_CONTEXT(context)                                                                  \
    for (struct memprof_context *context = memprof_state.contexts; context; context = context->next)
/* Gives a new record to an ENDED context, or to a new one if that is null. Returns null if there
   is no room. KEY tells it from others. */
struct memprof_context *memprof_add_context(enum memprof_context_kind kind,
                                            struct memprof_context *ended, uintptr_t key);
/* Makes the top that of whatever is running, and returns its context or null. */
struct memprof_context *memprof_switch_context(void);
/* Sends the next entry through each of the context's frames down the slow path. */
void memprof_disarm(struct memprof_context *context);

/* 0 in a task. */
MEMPROF_INLINE unsigned memprof_running_interrupt(void)
{
    unsigned interrupt = memprof_port_interrupt();
#if MEMPROF_MINIMAL /* which only tells one from another */
    return interrupt + memprof_state.nesting;
#else
    if (memprof_state.replayed_interrupt)
        return memprof_state.replayed_interrupt;
    return !interrupt && memprof_state.nesting
               ? FIRST_NESTED_INTERRUPT + (unsigned)memprof_state.nesting
               : interrupt;
#endif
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
__typeof__(memprof_allocator_begin) memprof_allocator_begin_alone;
__typeof__(memprof_allocator_leave) memprof_allocator_leave_alone;
/* Returns RESULT. */
#if MEMPROF_MINIMAL
#define memprof_end_ignored_call(result, call) (result)
#else
void *memprof_end_ignored_call(void *result, const struct memprof_allocator_call *call);
#endif
/* heaps.c. Returns 0, and counts the loss, if there is no room. */
unsigned memprof_find_heap(const char *name);

/* An allocator that flushes or exits has run out, and may never return. */
__attribute__((weak)) void memprof_fail_open_call(void);

MEMPROF_INLINE void memprof_close_call(const struct memprof_allocator_call *call)
{
    memprof_state.wrapper_stack_pointer = 0;
#if MEMPROF_MINIMAL
    memprof_state.open_call = call->outer;
#else
    call->context->open_call = call->outer;
#endif
}

/* send.c; outside the critical section. */
/* Sends everything, or for MEMPROF_RUNNING only the header and the events. */
void memprof_send(enum memprof_run_state state);
/* Leaves the critical section first, so that interrupts are on while what is due is sent. */
MEMPROF_INLINE void memprof_unlock_and_send(uintptr_t lock)
{
    memprof_unlock(lock);
#if !MEMPROF_MINIMAL
    if (unlikely(memprof_state.is_due))
        memprof_send(MEMPROF_RUNNING);
#endif
}
/* The copy that is on its way. */
extern uint64_t memprof_piece[MEMPROF_PIECE_BYTES / 8];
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

/* The recorder's part of the latest marker. */
__attribute__((weak)) void memprof_events_mark(const struct memprof_context *context);
__attribute__((weak)) void memprof_totals_mark(struct memprof_marker *marker);

/* markers.c */
void memprof_mark_failure(const struct memprof_context *context, unsigned path);

/* events.c, which only a firmware that keeps events links. */
void memprof_define_path(unsigned index, unsigned parent, unsigned kind, uint32_t key);
/* Outside the critical section. */
void memprof_send_events(void);

/* event-paths.c, or the frames of the minimal build. */
/* Returns the path of CALL, once the host has been told what that index means. */
unsigned memprof_event_path(const struct memprof_allocator_call *call, bool has_failed);
/* The host has lost some definitions of paths, or has only just joined. */
void memprof_forget_paths(void);
/* Not in the minimal build. */
/* Gives the slabs of paths back. */
__attribute__((weak)) void memprof_drop_paths(void);
void memprof_announce_path(unsigned index);
void memprof_note_failure(const struct memprof_context *context, unsigned path);

#endif
