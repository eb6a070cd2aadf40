/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Catches and clean-ups see no frame that the exception has left, with probes or without. */
/* { dg-do run } */
/* { dg-require c++ } */
#include "hostile.h"

NOINLINE static void dive(int depth)
{
    if (depth == 0)
        throw 1;
    if (depth > 0)
        CALL(dive(depth - 1));
}

NOINLINE static void after(size_t size)
{
    LARGE_FRAME;
    LEAK(size);
}

NOINLINE static void tidy(int *)
{
    LARGE_FRAME;
    LEAK(1000);
}

UNPROBED static void unprobed_cleanup()
{
    __attribute__((cleanup(tidy))) int guard = 0;
    KEEP(guard);
    dive(3);
}

NOINLINE static void rethrows()
{
    try {
        unprobed_cleanup();
    } catch (...) {
        after(1);
        throw;
    }
}

UNPROBED static void unprobed_catch()
{
    try {
        rethrows();
    } catch (int) {
        after(10);
    }
    CALL(after(20));
}

int main()
{
    for (int i = 0; i < 100; i++)
        unprobed_catch();
    return 0;
}

/* { dg-final { path-is {tidy rethrows main} allocations 100 live_bytes 100000 } } */
/* { dg-final { path-is {after rethrows main} allocations 100 live_bytes 100 } } */
/* { dg-final { path-is {after main} allocations 200 live_bytes 3000 } } */
/* { dg-final { arc-is dive __cxa_throw 100 } } */
