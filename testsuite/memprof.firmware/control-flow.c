/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Probes keep arguments, results and tail calls, and paths survive a longjmp. */
/* { dg-do run } */
/* { dg-variants {-Os -O2} } */
#include "heap.h"

#include <stdarg.h>

enum { HOPS = 100000 }; /* more frames than any board's stack holds */

NOINLINE int is_odd(unsigned n);

NOINLINE int is_even(unsigned n)
{
    return n ? is_odd(n - 1) : 1;
}

static int (*volatile next)(unsigned) = is_even;

NOINLINE int is_odd(unsigned n)
{
    return n ? next(n - 1) : 0;
}

NOINLINE uint64_t mix(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e)
{
    return (uint64_t)(a + 2 * b + 3 * c) << 32 | (4 * d + 5 * e);
}

NOINLINE uint64_t turn(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e)
{
    return mix(d, c, b, a, e);
}

NOINLINE int sum(int count, ...)
{
    va_list numbers;
    va_start(numbers, count);
    int total = 0;
    while (count--)
        total += va_arg(numbers, int);
    va_end(numbers);
    return total;
}

static void *landing[5];
ALLOCATING(after_the_jump, 9)

NOINLINE void fall(int depth)
{
    if (!depth)
        __builtin_longjmp(landing, 1);
    fall(depth - 1);
    KEEP(depth);
}

NOINLINE void survive(void)
{
    if (!__builtin_setjmp(landing))
        fall(3);
    KEEP(after_the_jump());
}

int main(void)
{
#if (defined __thumb__ && !defined __thumb2__) || defined __PPC__ || defined __XTENSA__
    CHECK(is_even(10)); /* GCC makes no such tail calls here */
#else
    CHECK(is_even(HOPS));
#endif
    for (int i = 0; i < 3; i++) {
        CHECK(turn(1, 2, 3, 4, 5) == ((uint64_t)16 << 32 | 29));
        CHECK(sum(5, 1, 2, 3, 4, 5) == 15);
    }
    survive();
    return 0;
}

/* { dg-final { path-is {after_the_jump survive main} live_bytes 9 } } */
/* { dg-final { calls-are turn 3 mix 3 sum 3 fall 4 } } */
/* { dg-final { arc-is turn mix 3; arc-is main mix 0; arc-is main is_even 1; arc-is main is_odd 0 } } */
/* { dg-final { jq-true {[.arcs[] | select(.caller | startswith("is_")) | .calls] | . == [5, 5] or . == [50000, 50000]} } } */
