/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Functions that are too small to be timed stay in the paths of time, with their totals. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options -fplugin-arg-memprof-mode=trace } */
#include "../memprof.time/spin.h"
#include "wait.h"

static volatile unsigned sink;
static volatile double slow = 1e300;

NOINLINE void work(int rounds)
{
    for (int i = 0; i < rounds; i++)
        sink = sink * 3 + 1;
}

static int rounds_per_unit;

NOINLINE void much(void)
{
    work(9 * rounds_per_unit);
    sink++;
}

NOINLINE void little(void)
{
    work(rounds_per_unit);
    sink++;
}

NOINLINE void divides(void)
{
    slow = slow / (slow / (slow / (slow / (slow / (slow / (slow / (slow / 1e300)))))));
}

NOINLINE void nap(void)
{
    wait_ms(50);
}

NOINLINE void naps(void)
{
    nap();
    sink++;
}

/* Each function runs for some 80 ms or more without a break, on any processor. So it gets many of
   the kernel's ticks, and its share does not depend on where they fall. */
int main(void)
{
    enum { TRIAL = 5000000 };
    long long start = cpu_microseconds();
    for (int i = 0; i < TRIAL; i++)
        sink = sink * 3 + 1;
    rounds_per_unit = (int)(400LL * TRIAL / (cpu_microseconds() - start));
    for (int i = 0; i < 200; i++)
        much();
    for (int i = 0; i < 200; i++)
        little();
    FOR_MILLISECONDS(100)
    for (int i = 0; i < 100000; i++)
        divides();
    naps();
    return 0;
}
/* { dg-final { timed-calls-are much null little null divides null naps null work 400 } } */
/* { dg-final { jq-true "[total much] > 3 * [total little] and [total little] > 0" } } */
/* { dg-final { jq-true "[total much] + [total little] >= 0.99 * [traced work total_seconds]" } } */
/* { dg-final { jq-true "[total divides] > 0 and [total naps] >= 0.049" } } */
/* { dg-final { jq-true "[total main] - [traced main total_seconds] | fabs < 1e-6" } } */
