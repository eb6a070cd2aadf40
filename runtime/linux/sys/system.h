/* SPDX-License-Identifier: 0BSD */
/* What the runtime takes from the system: locks, memory, time and text. None of it
   allocates from the heap, changes errno or is a cancellation point. */
#ifndef MEMPROF_SYS_SYSTEM_H
#define MEMPROF_SYS_SYSTEM_H

#include "core/compiler.h"
#include "libc/libc.h"
#include "sys/calls.h"
#include "sys/lock.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define MEMPROF_EXPORT __attribute__((visibility("default")))

struct memprof_range {
    uintptr_t start, end;
};

MEMPROF_INLINE bool memprof_range_holds(struct memprof_range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

/* The thread's alternate signal stack, or an empty range. */
struct memprof_range memprof_alternate_stack(void);

/* For a function of its own: zeroes the frames that its caller's earlier calls have left. */
#define MEMPROF_CLEAR_STACK(bytes)                                                                 \
    do {                                                                                           \
        volatile uintptr_t words[(bytes) / sizeof(uintptr_t)];                                     \
        for (size_t i = 0; i < sizeof words / sizeof *words; i++)                                  \
            words[i] = 0;                                                                          \
    } while (0)

enum { MEMPROF_SMALLEST_PAGE = 4096 };
size_t memprof_whole_pages(size_t size);
/* Zeroed private pages, or null. */
void *memprof_map(size_t size, int protection);
bool memprof_make_writable(void *pages, size_t size);
/* Before a filter forbids mmap, sets aside pages for the two above. Hold the lock. */
void memprof_reserve_pages(void);
enum memprof_access { MEMPROF_READABLE, MEMPROF_FAULTS, MEMPROF_MAY_NOT_ASK };
enum memprof_access memprof_access(const void *start, size_t size);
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
/* The same, beginning with a copy of OLD. That stays readable. */
void *memprof_arena_enlarge(struct memprof_arena *arena, const void *old, size_t old_size,
                            size_t size);
/* Belongs to the holder of the lock. */
extern struct memprof_arena memprof_common_arena MEMPROF_HIDDEN;

/* The pages of all arenas, newest first. Each run of them begins with this. */
struct memprof_arena_pages {
    _Alignas(16) const struct memprof_arena_pages *older;
    size_t size;
};
extern _Atomic(const struct memprof_arena_pages *) memprof_arena_pages MEMPROF_HIDDEN;

/* Items of one size that are out of use, chained through their first word. Hold the lock. */
struct memprof_spares {
    void *first;
};
/* One of them, or new memory of the common arena; or null. */
void *memprof_spares_take(struct memprof_spares *spares, size_t size);
void memprof_spares_add(struct memprof_spares *spares, void *item);

enum { MEMPROF_CLOCK_RATE = 1000000000 };
/* 0 if a filter forbids it. */
uint64_t memprof_read_clock(clockid_t clock);
/* Some thread would get SIGSEGV for reading the processor's counter. */
extern atomic_bool memprof_counter_is_barred MEMPROF_HIDDEN;
void memprof_clock_start(void);
uint64_t memprof_clock(void);
/* CLOCK_MONOTONIC when that was 0. */
uint64_t memprof_clock_origin(void);
/* Cheaper; changes every few milliseconds. */
uint64_t memprof_coarse_clock(void);
void memprof_sleep(long nanoseconds);

bool memprof_is_under_valgrind(void);

/* Text is written and read without libc, which may need its locale, the heap or much stack. */
struct memprof_text {
    char *bytes;
    size_t size, length;
};
#define MEMPROF_TEXT_IN(array)                                                                     \
    {                                                                                              \
        array, sizeof(array), 0                                                                    \
    }
/* What does not fit is cut off. */
void memprof_text_add_byte(struct memprof_text *text, char byte);
void memprof_text_add(struct memprof_text *text, const char *more);
void memprof_text_add_number(struct memprof_text *text, uint64_t number, unsigned base);
/* Moves *TEXT past them. None give 0, and too many the largest number. */
uint64_t memprof_take_digits(const char **text, unsigned base);
/* False unless TEXT is a decimal number of at most MOST. */
bool memprof_parse_number(const char *text, unsigned most, unsigned *number);

/* Writes a line to stderr. WORDS ends with null. Hold the lock. */
void memprof_say(const char *const *words);

#endif
