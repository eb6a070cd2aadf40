/* SPDX-License-Identifier: 0BSD */
#include "sys/system.h"

#include "arch.h"

#include <errno.h>

static memprof_spin_lock the_lock;
static __thread unsigned guard_depth, lock_depth;
/* What the guard gives back. */
static __thread struct {
    unsigned long signals[MEMPROF_MASK_SIZE / sizeof(long)];
    bool has_blocked, is_observed, was_stepping;
    int error, cancel_state;
} before;

void (*memprof_guard_observer)(bool begins);

void memprof_back_off(unsigned tries)
{
    enum { SPINS = 200, YIELDS = 20, SHORTEST_NAP = 50000, MOST_DOUBLINGS = 10 };
    int error = errno;
    if (tries < SPINS) {
        memprof_arch_relax();
    } else if (tries < SPINS + YIELDS) {
        syscall(SYS_sched_yield);
    } else {
        /* A holder of lower priority runs only if we sleep, and one among thousands of
           waiters only if they sleep long. */
        unsigned doublings = (tries - SPINS - YIELDS) / 2;
        memprof_sleep((long)SHORTEST_NAP << MIN(doublings, MOST_DOUBLINGS));
    }
    errno = error;
}

void memprof_spin_wait(memprof_spin_lock *lock, const void *owner)
{
    for (unsigned tries = 0;; tries++) {
        const void *holder = atomic_load_explicit(lock, memory_order_relaxed);
        if (!holder && atomic_compare_exchange_weak(lock, &holder, owner))
            break;
        memprof_back_off(tries);
    }
}

/* A program may recover from a stack overflow, so that must strike before the lock is held. */
static MEMPROF_NOINLINE void probe_stack(void)
{
    enum { DEEPEST_WORK = 1536 };
    /* A back chain would count as use of the stack. */
    char bytes[MEMPROF_ARCH_HAS_BACK_CHAIN ? 1 : DEEPEST_WORK];
    char *lowest =
        MEMPROF_ARCH_HAS_BACK_CHAIN ? (char *)__builtin_dwarf_cfa() - DEEPEST_WORK : bytes;
    __asm__ volatile("" : "+r"(lowest));
    (void)*(volatile char *)lowest;
}

/* A blocked fault would kill a program that handles its own stack overflows, and libc keeps its
   own two signals open. */
#define BIT(signal) (UINT64_C(1) << ((signal)-1))
#define BLOCKED                                                                                    \
    (~(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(MEMPROF_FIRST_SIGNAL) | BIT(MEMPROF_SECOND_SIGNAL)))

/* This and its callees keep their frames small, as they run on the program's stack. */
static void begin_guard(bool blocks)
{
    static const unsigned long blocked[4] = {
        (unsigned long)BLOCKED, sizeof(long) == 4 ? (unsigned long)(BLOCKED >> 32) : ~0UL, ~0UL,
        ~0UL};
    int error = errno;
    bool was_stepping = memprof_arch_set_stepping(false);
    memprof_gate_enter();
    blocks = blocks && memprof_gate_allows_masks() &&
             memprof_gate_set_mask(SIG_BLOCK, blocked, before.signals) == 0;
    guard_depth = 1;
    memprof_keep_order();
    before.has_blocked = blocks;
    before.was_stepping = was_stepping;
    before.is_observed = false;
    before.error = error;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
}

void memprof_guard(void)
{
    if (guard_depth > 0) {
        guard_depth++;
    } else {
        probe_stack();
        begin_guard(true);
        before.is_observed = memprof_guard_observer;
        if (before.is_observed)
            memprof_guard_observer(true);
    }
}

void memprof_guard_briefly(void)
{
    begin_guard(true);
}

void memprof_unguard(void)
{
    if (guard_depth > 1) {
        guard_depth--;
        return;
    }
    if (before.is_observed)
        memprof_guard_observer(false);
    const __auto_type saved = before;
    memprof_keep_order();
    guard_depth = 0;
    if (saved.has_blocked)
        memprof_gate_set_mask(SIG_SETMASK, saved.signals, NULL);
    memprof_gate_leave();
    pthread_setcancelstate(saved.cancel_state, NULL);
    errno = saved.error;
    if (saved.was_stepping)
        memprof_arch_set_stepping(true);
}

bool memprof_guard_is_open(void)
{
    return guard_depth > 0 && !before.has_blocked;
}

void memprof_guard_leave_blocked(int signal, bool is_blocked)
{
    memprof_mask_set(before.signals, signal, is_blocked);
}

void memprof_lock(void)
{
    memprof_guard();
    if (lock_depth++ == 0)
        memprof_spin_acquire(&the_lock, &lock_depth);
}

bool memprof_try_lock(void)
{
    if (guard_depth > 0)
        return false;
    begin_guard(false);
    lock_depth = atomic_compare_exchange_strong(&the_lock, &(const void *){NULL}, &lock_depth);
    if (lock_depth == 0)
        memprof_unguard();
    return lock_depth > 0;
}

static void (*before_unlock)(void);

void memprof_at_unlock(void (*action)(void))
{
    before_unlock = action;
}

void memprof_unlock(void)
{
    if (lock_depth == 1) {
        if (before_unlock)
            before_unlock();
        before_unlock = NULL;
        memprof_spin_release(&the_lock);
    }
    lock_depth--;
    memprof_unguard();
}

bool memprof_holds_lock(void)
{
    return guard_depth > 0;
}
