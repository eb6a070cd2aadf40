/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A static function leaves counting to its callers only if they all count. */
/* { dg-do run } */
#include "check.h"

#include <stdlib.h>

NOINLINE static void only_probed_callers(void)
{
    KEEP(1);
}

NOINLINE static void also_unprobed_caller(void)
{
    KEEP(2);
}

NOINLINE static void also_at_exit(void)
{
    KEEP(3);
}

/* GCC may call a clone of it from one place, and itself from another. */
__attribute__((noinline)) static int cloned(int depth, int step)
{
    KEEP(depth);
    int below = depth > 0 ? cloned(depth - step, step) : 0;
    KEEP(below);
    return below + 1;
}

NOINLINE __attribute__((no_instrument_function)) static void unprobed(void)
{
    also_unprobed_caller();
    KEEP(0);
}

NOINLINE static void by_tail_call(void)
{
    only_probed_callers();
}

int main(int argc, char **argv)
{
    KEEP(argv);
    for (int i = 0; i < 5; i++) {
        only_probed_callers();
        by_tail_call();
        also_unprobed_caller();
        unprobed();
        also_at_exit();
    }
    CHECK(cloned(3, 1) + cloned(4, argc) == 9);
    return atexit(also_at_exit);
}

/* { dg-final { calls-are only_probed_callers 10 by_tail_call 5 cloned 9 } } */
/* { dg-final { calls-are also_unprobed_caller 10 also_at_exit 6 } } */
