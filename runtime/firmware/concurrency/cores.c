/* SPDX-License-Identifier: 0BSD */
/* The probes for several cores, which also find traps that nothing announces.

   The runtime has one top and one running task. Inside the critical section they are those of the
   core that holds it. Outside, once there are several, a context's own top is the true one, so an
   exit needs no lock. */
#include "../frames.h"
#include "../names.h"
#include "fence.h"

#pragma weak memprof_arch_may_be_in_trap
#pragma weak memprof_arch_is_trap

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
    char name[] = "core 0";
    name[sizeof name - 2] = (char)('0' + (core - cores));
    core->task = memprof_add_context(MEMPROF_TASK, NULL, (uintptr_t)core);
    if (core->task)
        core->task->record->name = (uint16_t)memprof_intern(name);
}

static void put_away(struct core *core)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only the lock's holder comes here */
    core->has_started = memprof_state.capture_bytes != 0;
    core->task = memprof_state.task;
    core->nesting = memprof_state.nesting;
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
    if (!memprof_state.sending)
        sender = NULL;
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

static MEMPROF_NOINLINE void unlock_shared(uintptr_t state)
{
    struct core *core = previous_holder;
    if (depth) {
        depth--;
        return;
    }
    if (memprof_state.sending && !sender) {
        sender = core;
        patience = 1UL << 26;
    }
    bool must_wait = memprof_state.is_due && sender && sender != core;
    put_away(core);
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

void memprof_allocator_begin(struct memprof_allocator_call *call)
{
    uintptr_t lock = memprof_begin_and_lock();
    memprof_allocator_begin_alone(call);
    memprof_state.wrapper_stack_pointer = 0; /* it is that of this call, not of the wrapper's */
    memprof_unlock_and_send(lock);
}

MEMPROF_INLINE struct core *inside(void)
{
    return is_shared ? holder : cores;
}

/* A trap's stub has no probes, so its call comes from no frame that is known. */
static MEMPROF_NOINLINE void find_trap(uintptr_t frame_top)
{
    uintptr_t lock = memprof_lock();
    if (!memprof_state.nesting && !is_nested()) {
        const struct memprof_frame *outer =
            memprof_running_context() ? MEMPROF_ABI(top)->previous : NULL;
        uintptr_t gap = (outer ? memprof_frame_stack_pointer(outer) : 0) - frame_top;
        if (gap && memprof_arch_is_trap(gap)) {
            inside()->is_in_trap = true;
            memprof_interrupt_enter();
        }
    }
    memprof_unlock(lock);
}

static void leave(struct memprof_frame *frame)
{
    MEMPROF_ABI(top) = frame;
    if (!frame->previous && inside()->is_in_trap && memprof_state.nesting == 1) {
        inside()->is_in_trap = false;
        memprof_interrupt_exit();
    }
}

MEMPROF_INLINE struct memprof_frame *enter(uintptr_t caller, uintptr_t function,
                                           uintptr_t frame_top, uintptr_t work)
{
    if (memprof_arch_may_be_in_trap && frame_top && memprof_state.self == &memprof_state &&
        memprof_arch_may_be_in_trap())
        find_trap(frame_top);
    return memprof_open_alone(caller, function, frame_top, work);
}

struct memprof_frame *MEMPROF_ABI(open_cores)(uintptr_t caller, uintptr_t frame_top)
{
    return enter(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER());
}

struct memprof_frame *MEMPROF_ABI(open_heap_cores)(uintptr_t caller, uintptr_t frame_top)
{
    return enter(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER() | MEMPROF_FRAME_ONLY);
}

static MEMPROF_NOINLINE struct memprof_frame *enter_leaf(uintptr_t caller, uintptr_t function,
                                                         uintptr_t frame_top, uintptr_t work)
{
    return enter(caller, function, frame_top, work);
}

void MEMPROF_ABI(leaf_cores)(uintptr_t caller, uintptr_t frame_top)
{
    MEMPROF_ABI(close_cores)
    (enter_leaf(caller, RETURN_ADDRESS(), frame_top, CALLERS_STACK_POINTER()));
}

static MEMPROF_NOINLINE void lock_and_leave(struct memprof_frame *frame)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_lock();
    leave(frame);
    memprof_unlock(lock);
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
    lock_and_leave(frame);
}

void MEMPROF_ABI(tail_cores)(struct memprof_frame *frame, uintptr_t target)
{
    if (!memprof_has_begun())
        return;
    uintptr_t lock = memprof_lock();
    MEMPROF_ABI(top) = frame;
    memprof_count_tail_call_alone(frame->caller, RETURN_ADDRESS(), target / 2 * 2);
    leave(frame);
    memprof_unlock_and_send(lock);
}

void MEMPROF_ABI(resume_cores)(struct memprof_frame *frame, uintptr_t omit)
{
    if (!memprof_has_begun() || !frame->next)
        return;
    uintptr_t lock = memprof_lock();
    MEMPROF_ABI(top) = frame;
    memprof_open_alone(frame->caller, frame->function, 0, CALLERS_STACK_POINTER() | omit);
    memprof_unlock_and_send(lock);
}
