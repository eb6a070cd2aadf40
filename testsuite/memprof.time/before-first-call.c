/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A library call that GCC makes for a builtin has its caller in the path. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options "-Wl,--no-as-needed -latomic" } */
#include "check.h"

static _Atomic struct wide {
    long words[4];
} shared;

NOINLINE static void after(void)
{
    KEEP(0);
}

NOINLINE static void work(void)
{
    for (int i = 0; i < 2000; i++)
        shared = (struct wide){{i}};
    after();
    KEEP(0);
}

int main(void)
{
    for (int i = 0; i < 10000; i++)
        work();
    return 0;
}

/* { dg-final { time-share-is total work 100 10 } } */
