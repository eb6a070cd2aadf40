/* SPDX-License-Identifier: GPL-3.0-or-later */
/* For test programs, on any board. */
#ifndef MEMPROF_TEST_CHECK_H
#define MEMPROF_TEST_CHECK_H

/* The function stays as written: not inlined, cloned or merged. On Linux, the probes of a cold one
   call the runtime instead of working inline. */
#ifdef ALL_COLD
#define NOINLINE __attribute__((noipa, cold))
#else
#define NOINLINE __attribute__((noipa))
#endif

/* The optimiser must produce the value. After a call, it also prevents a tail call. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

#define CHECK(condition) ((condition) ? (void)0 : __builtin_trap())

#endif
