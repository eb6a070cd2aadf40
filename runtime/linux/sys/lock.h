/* SPDX-License-Identifier: 0BSD */
/* The guard and the locks. They are taken in this order, and any may be left out:

     1. the guard, which holds off signals and cancellation
     2. the heap lock     (heap/quotas.h)
     3. quotas in use     (the same)
     4. the lock, for everything rare. It brings the guard with it

   Only a heap operation takes 2 or 3 without the guard, as it cannot afford a system call. Its
   context is marked as recording meanwhile. Whoever else needs them takes the guard first.

   So a handler of the program's is never recorded while its thread holds 4, and may do anything,
   except take 2 or 3 or change paths and totals while its context is recording. The sampling signal
   comes even under the guard. Its handler reads its own context, and writes only to its thread's
   sampler or, if memprof_try_lock succeeds, to what the lock protects. */
#ifndef MEMPROF_SYS_LOCK_H
#define MEMPROF_SYS_LOCK_H

#include "core/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* It nests, and gives errno back at the end. */
void memprof_guard(void);
/* The same, for a caller that is about to leave the program's stack. */
void memprof_guard_briefly(void);
void memprof_unguard(void);
/* Told when work under memprof_guard, which is on the program's stack, begins and ends. */
extern void (*memprof_guard_observer)(bool begins) MEMPROF_HIDDEN;
/* True under a guard that a seccomp filter has kept from blocking signals. */
bool memprof_guard_is_open(void);
/* Changes the mask that the guard gives back. */
void memprof_guard_leave_blocked(int signal, bool is_blocked);

/* It nests too. Its holder may call libc freely. */
void memprof_lock(void);
void memprof_unlock(void);
/* Has ACTION run when the lock, which the caller holds, is given up. There is room for one. */
void memprof_at_unlock(void (*action)(void));
/* For a handler that has every signal blocked. False if this thread is under the guard, or
   another has the lock. */
bool memprof_try_lock(void);
/* True under the guard: in a program's own memcpy, say, when the runtime called it. */
bool memprof_holds_lock(void);

/* Waits for another thread: the longer, the more TRIES have failed. */
void memprof_back_off(unsigned tries);

/* A lock for a few instructions. It holds its owner, or null. */
typedef _Atomic(const void *) memprof_spin_lock;
void memprof_spin_wait(memprof_spin_lock *lock, const void *owner);

MEMPROF_INLINE void memprof_spin_acquire(memprof_spin_lock *lock, const void *owner)
{
    const void *nobody = NULL;
    if (unlikely(!atomic_compare_exchange_strong_explicit(
            lock, &nobody, owner, memory_order_acquire, memory_order_relaxed)))
        memprof_spin_wait(lock, owner);
}

MEMPROF_INLINE void memprof_spin_release(memprof_spin_lock *lock)
{
    atomic_store_explicit(lock, NULL, memory_order_release);
}

#endif
