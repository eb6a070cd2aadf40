/* SPDX-License-Identifier: 0BSD */
/* What the runtime takes from the system: locks, memory and time. None of it
   allocates from the heap, changes errno or is a cancellation point. */
#ifndef MEMPROF_SYS_SYSTEM_H
#define MEMPROF_SYS_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define MEMPROF_EXPORT __attribute__((visibility("default")))
/* On a declaration, saves a load from the GOT. */
#define MEMPROF_HIDDEN __attribute__((visibility("hidden")))
#define MEMPROF_COLD __attribute__((cold, noinline))
#define MEMPROF_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* Orders memory for signal handlers, and for whoever reads a killed run. */
#define memprof_keep_order() atomic_signal_fence(memory_order_seq_cst)

/* The lock for everything rare. It nests. Its holder takes no signals, may
   call libc freely, and gets errno back at the end. */
void memprof_lock(void);
/* For a signal handler: false if this thread holds it, or another keeps it. */
bool memprof_try_lock(void);
void memprof_unlock(void);
/* True in a program's own memcpy or mmap, say, when the runtime called it. */
bool memprof_holds_lock(void);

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

size_t memprof_whole_pages(size_t size);
/* Zeroed private pages, or null. */
void *memprof_map(size_t size, int protection);
bool memprof_make_writable(void *pages, size_t size);
/* What the process may map, in bytes. */
uint64_t memprof_address_space(void);
/* WANTED, a power of two, cut down where address space is short. */
size_t memprof_affordable(size_t wanted);

/* Memory that is never given back. One user at a time. */
struct memprof_arena {
    char *next;
    size_t left, taken;
};
/* Zeroed, aligned to 16 bytes; or null. */
void *memprof_arena_take(struct memprof_arena *arena, size_t size);
/* Belongs to the holder of the lock. */
extern struct memprof_arena memprof_common_arena MEMPROF_HIDDEN;

/* Items of one size that are out of use, chained through their first word. Hold the lock. */
struct memprof_spares {
    void *first;
};
/* One of them, or new memory of the common arena; or null. */
void *memprof_spares_take(struct memprof_spares *spares, size_t size);
void memprof_spares_add(struct memprof_spares *spares, void *item);

enum { MEMPROF_CLOCK_RATE = 1000000000 };
uint64_t memprof_read_clock(clockid_t clock);
void memprof_clock_start(void);
uint64_t memprof_clock(void);
/* Cheaper; changes every few milliseconds. */
uint64_t memprof_coarse_clock(void);

/* False unless TEXT is a decimal number of at most MOST. Needs no locale. */
bool memprof_parse_number(const char *text, unsigned most, unsigned *number);
/* Reads up to SIZE - 1 bytes and ends them with a NUL. Hold the lock. */
size_t memprof_read_file(const char *path, char *text, size_t size);
/* Writes a line to stderr. WORDS ends with null. Hold the lock. */
void memprof_say(const char *const *words);

#endif
