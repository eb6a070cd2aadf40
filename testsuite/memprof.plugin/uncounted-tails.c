/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A tail call that has no site, because it cannot allocate, still ends the frame. */
/* { dg-do run } */
/* { dg-options "-fplugin-arg-memprof-mode=heap" } */
#include "programs/leak.h"

NOINLINE static void harmless(void)
{
    KEEP(0);
}

NOINLINE static void allocates(void)
{
    LEAK(24);
    harmless();
}

int main(void)
{
    for (volatile int round = 0; round < 3; round++)
        allocates();
    return 0;
}

/* { dg-final { path-is {allocates main} allocations 3 } } */
