/* SPDX-License-Identifier: 0BSD */
/* The probes for several cores, which also find traps that nothing announces.

   The runtime has one top and one running task. Inside the critical section they are those of the
   core that holds it. Outside, once there are several, a context's own top is the true one, so an
   exit needs no lock. */
#include "../frames.h"
#include "fence.h"

#pragma weak memprof_arch_may_be_in_trap
#pragma weak memprof_arch_is_trap

/* Tells jobs.c that jobs must not pause. */
const char memprof_with_cores = 0;

static struct core {
    struct memprof_context *task, *running;
    uint8_t nesting;
    bool has_started, is_in_trap;
    volatile bool wants_lock;
} cores[MEMPROF_MOST_CORES];

static struct core *volatile latest_comer, *volatile gate, *volatile holder;
static struct core *previous_holder;
static const struct core *sender;
static uint32_t patience;
static unsigned depth;
static bool is_due;

/* Until another core comes, core 0 only says when it is inside, and the top stays its own. */
static volatile unsigned depth_alone;
static volatile bool is_closing_alone, has_company, is_shared;

/* Lamport's fast mutual exclusion. Some cores have no atomic operations, and those of others
   would end an exclusive access of the program's. */
static void acquire(struct core *core)
{
    for (;;) {
        core->wants_lock = true;
        memprof_fence();
        latest_comer = core;
        memprof_fence();
        if (gate) {
            core->wants_lock = false;
        } else {
            memprof_fence();
            gate = core;
            memprof_fence();
            if (latest_comer == core)
                break;
            core->wants_lock = false;
            memprof_fence();
            for (const struct core *other = cores; other < cores + MEMPROF_MOST_CORES; other++)
                while (other->wants_lock) {
                }
            memprof_fence();
            if (gate == core)
                break;
        }
        while (gate) {
        }
    }
    memprof_fence();
    holder = core;
}

static void release(struct core *core)
{
    holder = NULL;
    memprof_fence();
    gate = NULL;
    memprof_fence();
    core->wants_lock = false;
}

/* Each core has interrupts of its own. Those of the others are out of sight: their numbers also
   hold their core and their nesting. */
enum { NESTING_SHIFT = 16, CORE_SHIFT = 24 };

static MEMPROF_NOINLINE void change_interrupts(const struct core *from, const struct core *to)
{
    FOR_EACH_CONTEXT (each) {
        uintptr_t owner = each->interrupt >> CORE_SHIFT;
        if (each->interrupt && !owner) {
            each->interrupt |= (uintptr_t)(from - cores + 1) << CORE_SHIFT |
                               (uintptr_t)each->nesting << NESTING_SHIFT;
            each->nesting = 0;
        } else if (owner == (uintptr_t)(to - cores + 1)) {
            each->nesting = (uint8_t)(each->interrupt >> NESTING_SHIFT);
            each->interrupt = (uint16_t)each->interrupt;
        }
    }
}

/* The core that begins the capture has the context of main. */
static MEMPROF_NOINLINE void start_core(struct core *core)
{
    static char name[] = "core 0"; /* a local one would be filled by memcpy */
    name[sizeof name - 2] = (char)('0' + (core - cores));
    core->task = memprof_add_context(MEMPROF_TASK, NULL, (uintptr_t)core);
    if (core->task) {
        core->task->record.name = (uint16_t)memprof_intern(name);
        memprof_publish(core->task);
    }
}

static void put_away(struct core *core)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only the lock's holder comes here */
    core->has_started = memprof_state.capture_bytes != 0;
    core->task = memprof_state.task;
    core->nesting = memprof_state.nesting;
    if (!memprof_state.sending) {
        sender = NULL;
    } else if (!sender) {
        sender = core;
        patience = 1UL << 26;
    }
    if ((core->running = MEMPROF_ABI(top)->context) != NULL)
        core->running->top = MEMPROF_ABI(top);
    memprof_state.outside_handlers = NULL;
}

static MEMPROF_NOINLINE void lock_shared(struct core *core)
{
    if (holder == core) {
        depth++;
        return;
    }
    acquire(core);
    if (!is_shared) {
        has_company = true;
        memprof_fence();
        while (depth_alone || is_closing_alone) {
        }
        memprof_fence();
        put_away(previous_holder = cores);
        is_shared = true;
    }
    if (!core->has_started && memprof_has_begun())
        start_core(core);
    if (previous_holder != core)
        change_interrupts(previous_holder, core);
    previous_holder = core;
    memprof_state.task = core->task;
    memprof_state.nesting = core->nesting;
    memprof_state.outside_handlers = core->nesting ? NULL : core->task;
    MEMPROF_ABI(top) = core->running ? core->running->top : NOWHERE;
}

uintptr_t memprof_lock(void)
{
    uintptr_t state = memprof_port_lock();
    unsigned number = memprof_port_core();
    if (likely(!number)) {
        unsigned outer = depth_alone;
        depth_alone = outer + 1;
        memprof_fence();
        if (likely(!has_company) || outer)
            return state;
        depth_alone = 0;
    }
    lock_shared(&cores[number % MEMPROF_MOST_CORES]);
    return state;
}

/* A core that went on recording would overfill the buffer that another is sending. The wait has an
   end, since the sender may itself be waiting for this core. */
static MEMPROF_NOINLINE void wait_for_sender(void)
{
    for (; patience > 0 && *(volatile uint8_t *)&memprof_state.sending; patience--) {
    }
}

bool memprof_wait_for_sender(void)
{
    if (is_shared)
        wait_for_sender();
    return is_shared;
}

static MEMPROF_NOINLINE void unlock_shared(uintptr_t state)
{
    struct core *core = previous_holder;
    if (depth) {
        depth--;
        return;
    }
    put_away(core);
    bool must_wait = memprof_state.is_due && sender && sender != core;
    release(core);
    memprof_port_unlock(state);
    if (must_wait)
        wait_for_sender();
}

MEMPROF_INLINE bool is_nested(void)
{
    return is_shared ? depth : depth_alone > 1;
}

/* What is due waits for the outermost unlock, so that interrupts are on while it is sent. */
void memprof_unlock(uintptr_t state)
{
    if (unlikely(memprof_state.is_due | is_due)) {
        is_due = is_nested();
        memprof_state.is_due = !is_due;
    }
    if (unlikely(is_shared)) {
        unlock_shared(state);
        return;
    }
    memprof_fence();
    depth_alone--;
    memprof_port_unlock(state);
}

/* Outside the critical section, the top may be another core's. */
struct memprof_allocator_call *memprof_open_call(union memprof_call_handle *handle,
                                                 const char *heap_name)
{
    return memprof_open_call_at(handle, heap_name, memprof_run(NULL, 0, memprof_find_top));
}

MEMPROF_INLINE struct core *inside(void)
{
    return is_shared ? holder : cores;
}

/* A trap's stub has no probes, so its call comes from no frame that is known. */
static void find_trap(uintptr_t frame_top)
{
    const struct memprof_frame *outer =
        memprof_running_context() ? MEMPROF_ABI(top)->previous : NULL;
    uintptr_t gap = (outer ? memprof_frame_stack_pointer(outer) : 0) - frame_top;
    if (gap && memprof_arch_is_trap(gap)) {
        inside()->is_in_trap = true;
        memprof_state.nesting = 1;
        memprof_switch_context();
    }
}

static void *leave(void *object, __attribute__((unused)) uintptr_t number)
{
    struct memprof_frame *frame = MEMPROF_ABI(top) = object;
    if (!frame->previous && inside()->is_in_trap && memprof_state.nesting == 1) {
        inside()->is_in_trap = false;
        memprof_state.nesting = 0;
        memprof_switch_context();
    }
    return NULL;
}

/* Only the probe, with interrupts as they were, can tell that it may be in a trap. */
static void *record_in_trap(void *object, uintptr_t work)
{
    if (!memprof_state.nesting && !is_nested())
        find_trap(((const struct memprof_probe *)object)->detail);
    return memprof_record_entry(object, work);
}

static void *record_leaf(void *object, uintptr_t work)
{
    return leave(memprof_record_entry(object, work), 0);
}

static void *record_leaf_in_trap(void *object, uintptr_t work)
{
    return leave(record_in_trap(object, work), 0);
}

/* The caller's frame is gone by the time that this takes its own. */
static MEMPROF_NOINLINE struct memprof_frame *enter_by_job(uintptr_t caller, uintptr_t function,
                                                           uintptr_t frame_top, uintptr_t work,
                                                           memprof_work *record)
{
    if (!memprof_is_recording())
        return NOWHERE;
    return memprof_send_if_due(memprof_run_probe(record, caller, function, frame_top, work));
}

MEMPROF_INLINE struct memprof_frame *enter(uintptr_t caller, uintptr_t function,
                                           uintptr_t frame_top, uintptr_t work, bool is_leaf)
{
    memprof_work *record = is_leaf ? record_leaf : memprof_record_entry;
    struct memprof_frame *frame;
    if (memprof_arch_may_be_in_trap && frame_top && memprof_state.self == &memprof_state &&
        memprof_arch_may_be_in_trap())
        record = is_leaf ? record_leaf_in_trap : record_in_trap;
    else if ((frame = memprof_open_quickly(caller, function, work, !is_leaf)) != NULL)
        return frame;
    return enter_by_job(caller, function, frame_top, work, record);
}

struct memprof_frame *MEMPROF_ABI(open_cores)(uintptr_t caller, uintptr_t frame_top)
{
    return enter(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER(), false);
}

struct memprof_frame *MEMPROF_ABI(open_heap_cores)(uintptr_t caller, uintptr_t frame_top)
{
    return enter(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER() | MEMPROF_FRAME_ONLY,
                 false);
}

void MEMPROF_ABI(leaf_cores)(uintptr_t caller, uintptr_t frame_top)
{
    enter(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER(), true);
}

/* Before recording begins, the frame is NOWHERE, which may hold garbage. */
void MEMPROF_ABI(close_cores)(struct memprof_frame *frame)
{
    if (frame != NOWHERE && frame->previous) {
        if (!has_company) {
            is_closing_alone = true;
            memprof_fence();
            bool is_alone = !has_company;
            if (is_alone)
                MEMPROF_ABI(top) = frame;
            memprof_fence();
            is_closing_alone = false;
            if (is_alone)
                return;
        } else if (is_shared && !holder) {
            frame->context->top = frame;
            return;
        }
    }
    if (memprof_is_recording())
        memprof_run(frame, 0, leave);
}

static void *record_tail_call(void *object, uintptr_t frame)
{
    MEMPROF_ABI(top) = (struct memprof_frame *)frame;
    memprof_record_tail_call(object, 0);
    return leave((void *)frame, 0);
}

void MEMPROF_ABI(tail_cores)(struct memprof_frame *frame, uintptr_t target)
{
    if (memprof_is_recording())
        memprof_send_if_due(memprof_run_probe(record_tail_call, frame->caller, RETURN_ADDRESS(),
                                              target / 2 * 2, (uintptr_t)frame));
}

static void *record_resumption(void *object, uintptr_t work)
{
    struct memprof_probe *probe = object;
    MEMPROF_ABI(top) = (struct memprof_frame *)probe->detail;
    probe->detail = 0;
    return memprof_record_entry(probe, work);
}

void MEMPROF_ABI(resume_cores)(struct memprof_frame *frame, uintptr_t omit)
{
    if (memprof_is_recording() && frame->next)
        memprof_send_if_due(memprof_run_probe(record_resumption, frame->caller, frame->function,
                                              (uintptr_t)frame, CALLERS_STACK_POINTER() | omit));
}
