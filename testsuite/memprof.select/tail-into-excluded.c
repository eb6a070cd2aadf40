/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 -flto}} } */
#include "../memprof.plugin/programs/leak.h"

#include <memprof.h>

NOINLINE MEMPROF_EXCLUDE static void *make(size_t size)
{
    return malloc(size);
}

NOINLINE static void *nearest(void)
{
    return make(1);
}

static int ping(int turns);

NOINLINE MEMPROF_EXCLUDE static int pong(int turns)
{
    if (turns == 1)
        LEAK(2);
    return ping(turns - 1);
}

/* This tail call must stay one, or the stack overflows. */
NOINLINE static int ping(int turns)
{
    return turns ? pong(turns) : 0;
}

int main(void)
{
    KEEP(nearest());
    CHECK(ping(10000000) == 0);
}
/* { dg-final { path-is {nearest main} live_bytes 1 } } */
/* { dg-final { path-is {ping main} live_bytes 2 } } */
