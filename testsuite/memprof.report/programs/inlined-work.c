/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Spends its time in code that is inlined, beneath a mutual recursion. */
#include <check.h>
#include <time.h>

static volatile unsigned long total;

static inline __attribute__((always_inline)) void stir(void)
{
    for (int i = 0; i < 100000; i++)
        total = total * 3 + 1;
}

NOINLINE void cook(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        stir(); /* stir */
}

NOINLINE void pong(int depth);

NOINLINE void ping(int depth)
{
    if (depth > 0)
        pong(depth);
    KEEP(depth);
}

NOINLINE void pong(int depth)
{
    ping(depth - 1);
    KEEP(depth);
}

int main(void)
{
    ping(10000);
    cook();
    return 0;
}
