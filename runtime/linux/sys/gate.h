/* SPDX-License-Identifier: 0BSD */
/* The gate through which the runtime makes its system calls. It runs the program's seccomp
   filters on each call first, and fails with EPERM in the place of one that they forbid. */
#ifndef MEMPROF_SYS_GATE_H
#define MEMPROF_SYS_GATE_H

#include <linux/filter.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

struct memprof_call {
    long number, words[6];
};

/* Reads the words from the "..." that follows NUMBER. */
#define MEMPROF_READ_CALL(call, number)                                                            \
    struct memprof_call call = {number, {0}};                                                      \
    va_list call##_words;                                                                          \
    va_start(call##_words, number);                                                                \
    for (int i = 0; i < 6; i++)                                                                    \
        (call).words[i] = va_arg(call##_words, long);                                              \
    va_end(call##_words)

/* Both take what libc's syscall does. Filters see zeros for the words that are left out. */
#define memprof_syscall(...) memprof_gate_call(__VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L)
#define memprof_may_call(...) memprof_gate_allows(__VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L)
long memprof_gate_call(long number, ...);
bool memprof_gate_allows(long number, ...);

/* Between these two, which nest, no other thread puts a filter on this one. */
void memprof_gate_enter(void);
void memprof_gate_leave(void);

/* The same for the signal mask, with little stack. Enter the gate first, and ask once. */
bool memprof_gate_allows_masks(void);
long memprof_gate_set_mask(int how, const unsigned long *signals, unsigned long *old);

/* A bit for each of the program's filters that is on the calling thread. A thread that is not told
   which it inherited assumes that it has them all. */
uint64_t memprof_gate_filters(void);
void memprof_gate_inherit(uint64_t filters);

/* A filter that the program is about to install. */
struct memprof_filter {
    const struct sock_filter *code; /* null for strict mode */
    unsigned length;
    bool is_for_all_threads;
};

bool memprof_filter_allows_call(const struct memprof_filter *filter,
                                const struct memprof_call *call);
#define memprof_filter_allows(filter, call_number, ...)                                            \
    memprof_filter_allows_call(filter, &(struct memprof_call){call_number, {__VA_ARGS__}})
/* Makes the program's own CALL, which installs FILTER. Without the guard. */
long memprof_gate_install(const struct memprof_filter *filter, const struct memprof_call *call);

/* Makes any other call of the program's own, unchecked. */
long memprof_call_kernel(const struct memprof_call *call);

/* Whether a filter from before exec forbids the call. Its code cannot be read. */
void memprof_inherited_filter_examine(void);
bool memprof_inherited_filter_forbids(long number);

#endif
