/* SPDX-License-Identifier: 0BSD */
/* The locks of sys/system.h. */
#include "sys/system.h"

#include "arch.h"
#include "capture/file.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static memprof_spin_lock the_lock;
static __thread unsigned lock_depth;
static struct {
    sigset_t signals;
    int error, cancel_state;
} before_lock;

void memprof_spin_wait(memprof_spin_lock *lock, const void *owner)
{
    enum { SPINS = 200, YIELDS = 20, SHORTEST_NAP = 50000, LONGEST_NAP = 50000000 };
    int error = errno;
    long nap = SHORTEST_NAP;
    for (unsigned tries = 0;; tries++) {
        const void *holder = atomic_load_explicit(lock, memory_order_relaxed);
        if (!holder && atomic_compare_exchange_weak(lock, &holder, owner))
            break;
        if (tries < SPINS) {
            memprof_arch_relax();
        } else if (tries < SPINS + YIELDS) {
            syscall(SYS_sched_yield);
        } else {
            /* A holder of lower priority runs only if we sleep, and one among thousands of
               waiters only if they sleep long. */
            syscall(SYS_nanosleep, (long[]){0, nap}, NULL);
            nap += nap < LONGEST_NAP ? nap / 2 : 0;
        }
    }
    errno = error;
}

/* A program may recover from a stack overflow, so that must strike before the lock is held. */
static __attribute__((noinline)) void probe_stack(void)
{
    enum { DEEPEST_WORK = 1536 };
    char bytes[DEEPEST_WORK], *lowest = bytes;
    __asm__ volatile("" : "+r"(lowest));
    (void)*(volatile char *)lowest;
}

static void leave_lock(const sigset_t *signals, int error, int cancel_state)
{
    lock_depth = 0;
    /* pthread_sigmask would unblock the signals of sample/signals.h. */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, signals, NULL, _NSIG / 8);
    pthread_setcancelstate(cancel_state, NULL);
    errno = error;
}

static bool take_lock(bool waits)
{
    probe_stack();
    int error = errno;
    /* The kernel fills only its start, and old stack in the rest would hide leaks. */
    sigset_t blocked, signals = {0};
    sigfillset(&blocked);
    /* A blocked fault would kill a program that handles its own stack overflows. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &signals);
    lock_depth = 1;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (waits) {
        memprof_spin_acquire(&the_lock, &lock_depth);
    } else if (!atomic_compare_exchange_strong(&the_lock, &(const void *){NULL}, &lock_depth)) {
        leave_lock(&signals, error, cancel_state);
        return false;
    }
    before_lock.signals = signals;
    before_lock.error = error;
    before_lock.cancel_state = cancel_state;
    return true;
}

void memprof_lock(void)
{
    if (lock_depth > 0)
        lock_depth++;
    else
        take_lock(true);
}

bool memprof_try_lock(void)
{
    return lock_depth == 0 && take_lock(false);
}

void memprof_unlock(void)
{
    if (lock_depth > 1) {
        lock_depth--;
        return;
    }
    memprof_file_close();
    sigset_t signals = before_lock.signals;
    int error = before_lock.error, cancel_state = before_lock.cancel_state;
    memprof_spin_release(&the_lock);
    leave_lock(&signals, error, cancel_state);
}

bool memprof_holds_lock(void)
{
    return lock_depth > 0;
}
