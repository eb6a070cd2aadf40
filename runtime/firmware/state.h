/* SPDX-License-Identifier: 0BSD */
/* What the files of the bare-metal runtime share. Unless a comment says
   otherwise, a function here is called from a job. */
#ifndef MEMPROF_STATE_H
#define MEMPROF_STATE_H

#ifndef MEMPROF_ENABLE
#define MEMPROF_ENABLE
#endif
#include "core/port.h"
#include "core/timeline.h"

#include <memprof/firmware.h>

#define RETURN_ADDRESS() ((uintptr_t)__builtin_return_address(0))
#define CALLERS_STACK_POINTER() ((uintptr_t)__builtin_dwarf_cfa())
/* For gnu99, which has no _Static_assert. */
#define CHECK_AT_BUILD(name, condition) typedef char name[(condition) ? 1 : -1]

/* A port may leave these out. */
#pragma weak memprof_port_clock
#pragma weak memprof_port_clock_rate
#define HAS_CLOCK (!MEMPROF_MINIMAL && memprof_state.has_clock)
/* default/no-clock.c says what this is. */
__attribute__((weak)) __typeof__(memprof_port_clock) memprof_no_clock;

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
    TABLE_HEAPS,
    TABLE_PATHS,
    TABLE_TOTALS,
    TABLE_SNAPSHOT,
    TABLE_COUNT
};

struct memprof_table {
    struct memprof_chunk *slab; /* the latest */
    uint32_t used;              /* of its bytes; without one, of the whole table's */
};

enum { SIZE_CLASSES = 8 * sizeof(memprof_count) + 1, TIMELINE_BUCKETS = 16 };
enum { SIZES_BYTES = SIZE_CLASSES * sizeof(memprof_count), FIRST_BUCKET_TICKS = 1024 };
enum { TIMELINE_BYTES = offsetof(struct memprof_timeline, buckets[TIMELINE_BUCKETS]) };

struct memprof_live_block {
    struct memprof_live_block *next;
    struct memprof_totals *totals;
    uintptr_t address;
    uintptr_t arena;
    memprof_count size;
};

struct memprof_known_heap {
    struct memprof_known_heap *next; /* by index */
    struct memprof_heap *record;
    const char *name;
    /* The rest is for totals. */
    struct memprof_totals *rest; /* for blocks whose own find no room */
    /* These tables are null if they found no room, and the second also without a clock. */
    memprof_count *sizes;
    struct memprof_timeline *timeline;
    struct memprof_timeline_cursor cursor;
};

/* Thumb's short instructions reach the bytes that come first, and the first 32 words. */
struct memprof_state {
    struct memprof_context *task; /* null if the running task found no context */
    /* Its own address once recording has begun. It comes second because a RAM
       test may leave every word holding its own address. */
    struct memprof_state *self;
    /* The stack pointer at which a wrapper is calling the C library's allocator, or 0. */
    uintptr_t wrapper_stack_pointer;
    struct memprof_context *outside_handlers; /* the task, or null while nesting is not 0 */
    uint8_t nesting;                          /* of memprof_interrupt_enter */
    uint8_t busy; /* a probe is at work; only an unmaskable interrupt or the clock can see this */
    uint8_t stopped;
    uint8_t has_clock;
    uint8_t sending;
    uint8_t calloc_frame_bytes; /* the C library's, as far as nested calls have shown */
#if !MEMPROF_MINIMAL
    uint8_t job_depth;       /* a paused job counts too */
    uint8_t is_streaming;    /* events go to a transport, and so do finished slabs */
    uint8_t is_due;          /* and it is time to send them */
    uint8_t arcs_are_pinned; /* a flush would send one twice if it moved */
    uint8_t evictions;
    uint8_t has_switched;        /* from one task to another */
    uint16_t interrupt;          /* the port's, when the job began */
    uint16_t replayed_interrupt; /* the guard is doing its work */
#endif
    uint32_t capture_bytes; /* of the tables that are not slabs */
#if !MEMPROF_MINIMAL
    /* Copies from memprof_layout, whose address most functions then need not load. */
    uint16_t slab_bytes, slab_span; /* without its frame, and with it */
    struct memprof_header *header;
    struct memprof_context *contexts; /* interrupts first */
    struct memprof_chunk *first_slab, *unused_slab;
    uint8_t *private_records; /* the lowest */
    uint32_t shared_bytes;    /* of slabs and private records together */
    uint32_t private_bytes;
    uint32_t free_slabs; /* that have been sent */
    uint32_t context_count, markers;
    uint32_t changes; /* of what must stand still for a flush to add up */
    uint32_t clock;
    struct memprof_known_heap system_heap;
    struct memprof_table tables[TABLE_COUNT];
#endif
};
extern struct memprof_state memprof_state;

/* The word of an allocator's frame that names its call. A call that a jump has left is known by
   that word's change. */
union memprof_call_handle {
    /* Until the call is opened: the stack pointer of the code that called the allocator, or of the
       allocator, plus the operation. */
    uintptr_t request;
    struct memprof_allocator_call *call; /* null for one that is not recorded */
};
enum { OPERATION_MASK = 3 };
/* For a file that asks for other operations than ALLOCATE and FREE. */
#define NEEDS_ALL_OPERATIONS __asm__(".globl memprof_with_all_operations")
/* What a job takes for the result at a call's beginning. No block has this address. */
#define MEMPROF_BEGINS(call) ((uintptr_t)(call))

struct memprof_allocator_call {
    uintptr_t block;
    uintptr_t size;
    uintptr_t caller;
    uintptr_t stack_pointer;
    uint8_t operation;
    uint8_t heap;
    bool has_frame;                    /* the allocator has opened a frame, which is in no path */
    bool has_failed;                   /* and a flush has counted that */
    union memprof_call_handle *handle; /* null while the record is free */
#if MEMPROF_MINIMAL
    uintptr_t interrupt;
#else
    struct memprof_context *context;
    struct memprof_frame *top; /* when it began; null in a note of the guard's */
    uintptr_t anchor;          /* the innermost function then */
    struct memprof_allocator_call *outer, *next;
    /* The rest is the recorder's. Here, it takes no stack. */
    __extension__ union {
        __extension__ struct { /* of totals */
            struct memprof_live_block *moving;
            struct memprof_known_heap *known_heap;
            uint32_t block_changes;
        };
        __extension__ struct { /* of events */
            uintptr_t address; /* at this end of the call */
            uint8_t event;
            uint8_t slots[7];
        };
    };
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
/* These only mask the interrupts that the critical section masks. */
uintptr_t memprof_mask(void);
void memprof_unmask(uintptr_t state);
#endif
/* Only the guard has these. With it, handlers may come in the middle of the critical section. */
#if !MEMPROF_MINIMAL
extern const char memprof_with_guard __attribute__((weak));
#endif
/* Whether the running code may not touch the runtime's RAM. */
__attribute__((weak)) bool memprof_is_locked_out(void);
/* Whether it must stay out of the critical section, for that or another reason. */
__attribute__((weak)) bool memprof_must_stay_out(void);
/* Only some architectures have these. If the first holds, outside the critical section, the second
   says whether a call from code without probes is the trap's. */
bool memprof_arch_may_be_in_trap(void);
bool memprof_arch_is_trap(uintptr_t stack_gap);

/* False, and harmless to ask, while RAM holds garbage or is being cleared. */
int memprof_has_begun(void);
/* The same, for a caller that has no stack to spare. */
MEMPROF_INLINE bool memprof_is_recording(void)
{
    return memprof_state.self == &memprof_state && memprof_layout.capture[0];
}

/* Only --wrap resolves this, so a link that would miss allocations fails. */
void memprof_link_needs_specs_or_memprof_cc(void);

/* jobs.c. A job is any work on the tables that is long, or deep in stack. */
typedef void *memprof_work(void *object, uintptr_t number);

struct memprof_job {
    memprof_work *volatile work; /* null once it is done */
    void *volatile object;       /* and then the result */
    uintptr_t number;
};

/* The port's assembly knows this layout. */
extern struct memprof_coroutine {
    void *caller;       /* where the running job goes when it pauses, or null if it cannot */
    void *paused;       /* the stack pointer of a paused job, or null */
    uintptr_t is_fresh; /* memprof_pause_soon has not been called since the last pause */
} memprof_coroutine;

#ifdef MEMPROF_PAUSES
#define HAS_PAUSED_JOB (memprof_coroutine.paused != NULL)
#else
#define HAS_PAUSED_JOB false
#endif

/* These do a job inside the critical section, and begin the capture if nothing has. The job may
   end in another context than its own, so it must not ask the port who is running. */
void memprof_run_job(struct memprof_job *job);
void *memprof_run(void *object, uintptr_t number, memprof_work *work);
/* The same, and then sends what is due. */
void *memprof_run_and_send(void *object, uintptr_t number, memprof_work *work);

/* Enters the critical section with no job half done, for work that stays on its caller's stack. */
uintptr_t memprof_settle_and_lock(void);

/* stack-paint.c; outside any job. */
void memprof_measure_stack(struct memprof_context *context);

/* common.c */
void memprof_lose(unsigned loss);
/* LOSS(a memprof_loss, its memprof_full_table) is the argument. */
enum { LOSS_CAUSE_SHIFT = 4 };
#define LOSS(what, cause) (MEMPROF_LOST_##what | MEMPROF_##cause << LOSS_CAUSE_SHIFT)

/* slabs.c */
/* These return zeros, or null. The second leaves SPARE 32nds of the RAM to needier tables. */
void *memprof_take(enum memprof_table_index index, unsigned bytes);
void *memprof_take_sparing(enum memprof_table_index index, unsigned bytes, unsigned spare);
void *memprof_take_private(unsigned bytes);
uintptr_t memprof_private_room(void);
struct memprof_chunk *memprof_take_slab(unsigned kind, unsigned owner, uint32_t offset,
                                        unsigned length);
/* Returns one that is all zeros, or null. */
struct memprof_chunk *memprof_find_slab(unsigned kind);
/* Counts a loss for want of BYTES. Equal keys would have shared them. */
void memprof_want(uint32_t key, unsigned bytes, unsigned loss);
/* The same, but it is no loss yet. */
void memprof_sketch_wanted(uint32_t key, unsigned bytes);
void memprof_sketch(uint16_t *sketch, uint32_t key);

/* optional/streamed-slabs.c, for the sender. The first lets the latest arcs and markers be sent,
   however few they are. The second offers a slab, which is used again once it has been sent. */
void memprof_finish_tables(void);
memprof_work memprof_offer_slab;

/* A live chunk has no other use for this field. */
#define SLAB_STATE(slab) ((slab)->payload_checksum)
/* A finished slab will not change again, so a transport may take it. A free one is all zeros. */
enum { SLAB_IN_USE, SLAB_FINISHED };
#define FOR_EACH_SLAB(slab)                                                                        \
    for (struct memprof_chunk *slab = memprof_state.first_slab; slab < memprof_state.unused_slab;  \
         slab = memprof_next_slab(slab))

#if !MEMPROF_MINIMAL
MEMPROF_INLINE struct memprof_chunk *memprof_next_slab(struct memprof_chunk *slab)
{
    return (struct memprof_chunk *)((uint8_t *)slab + memprof_state.slab_span);
}

/* Between the slabs and the private records. */
MEMPROF_INLINE uintptr_t memprof_free_bytes(void)
{
    return (uintptr_t)memprof_state.private_records - (uintptr_t)memprof_state.unused_slab;
}

MEMPROF_INLINE struct memprof_chunk *memprof_take_unused_slab(void)
{
    struct memprof_chunk *slab = memprof_state.unused_slab;
    if (memprof_free_bytes() < memprof_state.slab_span)
        return NULL;
    memprof_state.unused_slab = memprof_next_slab(slab);
    return slab;
}

/* For the sizes and timelines of declared heaps. Totals matter more, so these leave them half of
   the RAM. The host knows what is absent. */
MEMPROF_INLINE bool memprof_has_room_for_history(void)
{
    return memprof_free_bytes() > memprof_state.shared_bytes / 2;
}

MEMPROF_INLINE struct memprof_first_tables *memprof_first_tables(void)
{
    return (struct memprof_first_tables *)((struct memprof_chunk *)memprof_state.header - 1);
}

MEMPROF_INLINE struct memprof_room *memprof_room(void)
{
    return &memprof_first_tables()->room;
}
#endif

/* arcs.c */
/* For a call that has one of the first two places of its search; also under the lock alone. */
bool memprof_add_known_call(uint32_t caller, uint32_t callee, uint32_t target);
void memprof_add_call(uint32_t caller, uint32_t callee, uint32_t target);

/* start.c */
void memprof_begin_capture(void);
/* Returns the payload of a new chunk that is no slab. */
void *memprof_add_table(unsigned kind, unsigned owner, uint32_t bytes);
/* Shares the rest of the RAM out. The recorder calls this once it has added its tables. */
void memprof_start_slabs(void);
/* Completes the frame of a chunk in RAM, whose kind, owner and offset are set. */
void memprof_frame_live_chunk(struct memprof_chunk *chunk, uint32_t length);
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
/* Copies the context's record to the capture, after a change. Returns the slab that has it; or
   null, and counts the loss. */
struct memprof_chunk *memprof_publish(struct memprof_context *context);
/* Makes the top that of whatever is running, and returns its context or null. */
struct memprof_context *memprof_switch_context(void);
/* The same, but quick if the top is right already. */
struct memprof_context *memprof_running_context(void);
/* Sends the next entry through each of the context's frames down the slow path. */
void memprof_disarm(struct memprof_context *context);

/* 0 in a task. */
MEMPROF_INLINE unsigned memprof_running_interrupt(void)
{
#if MEMPROF_MINIMAL /* which only tells one from another */
    return memprof_port_interrupt() + memprof_state.nesting;
#else
    unsigned interrupt = memprof_state.interrupt;
    if (memprof_state.replayed_interrupt)
        return memprof_state.replayed_interrupt;
    return !interrupt && memprof_state.nesting
               ? FIRST_NESTED_INTERRUPT + (unsigned)memprof_state.nesting
               : interrupt;
#endif
}

/* allocator.c; outside any job. An allocator's call goes: open; fill in the block, the size and the
   caller; begin, unless it only allocates; then end if it makes a block, or else close. */
/* Returns the call, which HANDLE then names too. HEAP_NAME is null for the system heap. */
struct memprof_allocator_call *memprof_open_call(union memprof_call_handle *handle,
                                                 const char *heap_name);
void memprof_begin_call(struct memprof_allocator_call *call);
/* Returns RESULT. CALL may be null. */
void *memprof_end_call(void *result, struct memprof_allocator_call *call);
void memprof_close_call(struct memprof_allocator_call *call);
__typeof__(memprof_open_call) memprof_open_call_alone;
__typeof__(memprof_close_call) memprof_close_call_alone;
/* The same as the first, given the top that this job has found. */
struct memprof_allocator_call *memprof_open_call_at(union memprof_call_handle *handle,
                                                    const char *heap_name,
                                                    struct memprof_frame *top);
memprof_work memprof_find_top;
/* heaps.c; outside any job. Returns 0, and counts the loss, if there is no room. */
__attribute__((weak)) unsigned memprof_find_heap(const char *name);
/* The same in a job, but it adds a heap even if another has this name. */
unsigned memprof_add_heap(const char *name);

/* totals.c */
/* Returns the link to the block, which is null if there is none. */
struct memprof_live_block **memprof_find_block(uintptr_t address, unsigned heap);
/* These count one end of the call. The number is its result, or MEMPROF_BEGINS. The first knows
   only ALLOCATE and FREE, until all-operations.c makes it the second, or the third of
   extras/region-totals.c. */
memprof_work memprof_count_totals, memprof_count_any_totals, memprof_count_regional_totals;
/* The recorder's two ends without their quick ways; outside any job. */
__typeof__(memprof_totals_begin) memprof_totals_begin_by_job;
__typeof__(memprof_totals_end) memprof_totals_end_by_job;
/* Adds the heap's live bytes to its timeline. */
void memprof_note_time(const struct memprof_allocator_call *call, bool is_peak);

/* An allocator that flushes or exits has run out, and may never return. */
__attribute__((weak)) void memprof_fail_open_call(void);

#if !MEMPROF_MINIMAL
MEMPROF_INLINE struct memprof_known_heap *memprof_known_heap(unsigned index)
{
    struct memprof_known_heap *heap = &memprof_state.system_heap;
    for (; index > 0; index--)
        heap = heap->next;
    return heap;
}

MEMPROF_INLINE struct memprof_context *memprof_context_of(const struct memprof_allocator_call *call)
{
    return call->context;
}

MEMPROF_INLINE void memprof_free_call(struct memprof_allocator_call *call)
{
    memprof_context_of(call)->open_call = call->outer;
    memprof_keep_order();
    memprof_state.wrapper_stack_pointer = 0;
    call->handle = NULL;
}
#endif

/* flush.c. Its number is the state of the run. Returns null if the job is inside another. */
memprof_work memprof_update_header;

/* send.c; outside any job, so that interrupts are on. */
/* Sends everything, or for MEMPROF_RUNNING only what the host can take off the firmware's hands.
   Returns RESULT. */
void *memprof_send(void *result, enum memprof_run_state state);
#if !MEMPROF_MINIMAL
MEMPROF_INLINE void *memprof_send_if_due(void *result)
{
    return unlikely(memprof_state.is_due) ? memprof_send(result, MEMPROF_RUNNING) : result;
}
#endif
/* In a job. If the task that has ENDED was sending, the rest is due, with any flush that it owed.
 */
__attribute__((weak)) void memprof_relieve_sender(const struct memprof_context *ended);
/* cores.c. Returns false at once if no other core has run, as a wait would be in vain. */
__attribute__((weak)) bool memprof_wait_for_sender(void);
/* The rest is for the one who is sending. This is the copy that is on its way. */
extern uint64_t memprof_piece[MEMPROF_PIECE_BYTES / 8];
void memprof_send_table(const struct memprof_chunk *table);
/* OFFSET counts from the table's own. */
void memprof_send_chunk(const struct memprof_chunk *table, const void *bytes, uint32_t length,
                        uint32_t offset);
/* In a job: has the table's first LENGTH bytes sent from where they are. Then another job gives the
   table to RELEASE. */
void memprof_offer_table(const struct memprof_chunk *table, uint32_t length, memprof_work *release);

/* extras/samples.c, for the sender. */
void memprof_send_samples(void);
/* libcalls.c. The function of the latest helper's frame. */
extern volatile uintptr_t memprof_latest_libcall;

/* extras/trace.c, which only mode=trace links. Call it after a switch, a stop or a start, outside
   any job. */
__attribute__((weak)) void memprof_trace_follow(void);
MEMPROF_INLINE void memprof_tell_trace(void)
{
    if (memprof_trace_follow)
        memprof_trace_follow();
}

/* The recorder's part of the latest marker. */
__attribute__((weak)) void memprof_events_mark(const struct memprof_context *context);
__attribute__((weak)) void memprof_totals_mark(struct memprof_marker *marker);

/* names.c */
/* Stores NAME once. Returns 0, and counts the loss, if there is no room. */
unsigned memprof_intern(const char *name);
bool memprof_is_same(const char *one, const char *other);

/* markers.c */
void memprof_add_marker(const struct memprof_context *context, unsigned path, uint32_t name,
                        enum memprof_marker_kind kind);

/* events.c, which only a firmware that keeps events links; for the sender. */
#if MEMPROF_MINIMAL
void memprof_send_events(void);
#else
memprof_work memprof_offer_events;
/* Writes the ticks since the last; in a job or under the lock. */
void memprof_put_time(void);
/* Adds a key to the host's copy of the frames. Returns false if there is no room. */
bool memprof_put_key(uintptr_t caller, uintptr_t function);
#endif

/* The host has lost some definitions of paths, or has only just joined. */
void memprof_forget_paths(void);

#endif
