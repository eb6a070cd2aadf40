/* SPDX-License-Identifier: 0BSD */
#ifndef MEMPROF_CORE_COMPILER_H
#define MEMPROF_CORE_COMPILER_H

#define MEMPROF_INLINE static inline __attribute__((always_inline))
#define MEMPROF_NOINLINE __attribute__((noinline))
#define MEMPROF_COLD __attribute__((cold, noinline))
#define MEMPROF_UNUSED __attribute__((unused))
/* On a declaration, saves a load from the GOT. */
#define MEMPROF_HIDDEN __attribute__((visibility("hidden")))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
/* Orders memory for handlers, and for whoever reads a run that was killed or halted. */
#define memprof_keep_order() __asm__ volatile("" ::: "memory")

#endif
