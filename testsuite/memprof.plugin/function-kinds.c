/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
#include "programs/leak.h"

#include <stdarg.h>

/* A C99 inline function with no external definition. */
inline __attribute__((always_inline)) void inline_only(void)
{
    LEAK(1);
}

NOINLINE __attribute__((const)) static int square(int number)
{
    return number * number;
}

NOINLINE __attribute__((pure)) static int sum_of_squares(const int *pair)
{
    return square(pair[0]) + square(pair[1]);
}

NOINLINE static double add(int count, ...)
{
    va_list numbers;
    va_start(numbers, count);
    LEAK(2);
    double sum = 0;
    while (count--)
        sum += va_arg(numbers, double); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(numbers);
    return sum;
}

NOINLINE static void on_the_stack(size_t size)
{
    for (size_t turn = 1; turn < 3; turn++) {
        char room[turn * size];
        KEEP(room);
        LEAK(4);
    }
    LEAK(4);
}

int main(void)
{
    inline_only();
    CHECK(sum_of_squares((int[]){3, 4}) == 25);
    CHECK(add(3, 0.5, 1.5, 4.0) == 6.0);
    on_the_stack(50000);
}
/* { dg-final { path-is {inline_only main} live_bytes 1 } } */
/* { dg-final { path-is {add main} live_bytes 2 } } */
/* { dg-final { path-is {on_the_stack main} allocations 3 } } */
/* { dg-final { arc-is sum_of_squares square 2 } } */
/* { dg-final { jq-true {.threads[0].stack_peak_bytes | . >= 100000 and . < 101000} } } */
/* { dg-final { jq-is {.threads[0].stack_peak_frames | map(select(.without_probes | not).function) | join(" ")} {on_the_stack main} } } */
