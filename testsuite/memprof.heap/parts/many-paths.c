/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Takes each of 16,384 paths five times, in an order that no small table can follow. */
#include "check.h"

#include <stdlib.h>

enum { DEPTH = 14, PATHS = 1 << DEPTH, ROUNDS = 5 };

static inline void step(unsigned way, int depth);

NOINLINE static void left(unsigned way, int depth)
{
    step(way, depth);
    KEEP(0);
}

NOINLINE static void right(unsigned way, int depth)
{
    step(way, depth);
    KEEP(1);
}

static inline __attribute__((always_inline)) void step(unsigned way, int depth)
{
    if (depth == DEPTH)
        KEEP(malloc(way % 61 + 1));
    else if (way >> depth & 1)
        right(way, depth + 1);
    else
        left(way, depth + 1);
}

int main(void)
{
    for (unsigned i = 0; i < ROUNDS * PATHS; i++)
        step(i * 5003 % PATHS, 0);
    return 0;
}
