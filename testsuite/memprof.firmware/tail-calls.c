/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A tail call counts as a call from the function that makes it, though its
   callee sees another return address, and one site may call both. */
/* { dg-do run } */
/* { dg-variants {-Os -O2 {-O2 -flto}} } */
#include "heap.h"

typedef int step(int);

NOINLINE int last(int number)
{
    char buffer[200];
    KEEP(buffer);
    return number + 1;
}

NOINLINE MEMPROF_EXCLUDE int unprobed(int number)
{
    return number + 2;
}

static step *volatile chosen;

NOINLINE int direct(int number)
{
    return last(2 * number);
}

NOINLINE int twice_removed(int number)
{
    return direct(number + 1);
}

NOINLINE int indirect(int number)
{
    return chosen(number);
}

NOINLINE int either(int number)
{
    return number % 2 ? direct(number) : last(number);
}

NOINLINE int at_times(int number)
{
    return number % 2 ? last(number) : 0;
}

NOINLINE int after_a_call(int number)
{
    return chosen(last(number));
}

/* Its arguments are on the stack, so on ARM it cannot jump. */
NOINLINE int variadic(int number, ...)
{
    return number;
}

NOINLINE int with_many(int number)
{
    return variadic(number, 1, 2, 3, 4, 5);
}

int main(void)
{
    static step *const volatile steps[] = {last,   direct,   twice_removed, indirect,
                                           either, at_times, after_a_call,  with_many};
    int sum = 0;
    for (volatile int round = 0; round < 6; round++) {
        chosen = round < 2 ? unprobed : round < 5 ? last : direct;
        for (volatile size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            sum += steps[i](round);
    }
    CHECK(sum == 225);
    return 0;
}

/* { dg-final { calls-are last 41 direct 17 twice_removed 6 indirect 6 either 6 at_times 6 variadic 6 } } */
/* { dg-final { arc-is main last 6; arc-is main direct 6; arc-is main either 6; arc-is main variadic 0 } } */
/* { dg-final { arc-is direct last 17; arc-is twice_removed direct 6; arc-is with_many variadic 6 } } */
/* { dg-final { arc-is indirect last 3; arc-is indirect direct 1; arc-is either last 3; arc-is either direct 3 } } */
/* { dg-final { arc-is at_times last 3; arc-is after_a_call last 9; arc-is after_a_call direct 1 } } */
/* { dg-final { stack-is main {last ...} 200 400 } } */
