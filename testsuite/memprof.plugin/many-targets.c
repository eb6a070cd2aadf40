/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One site calls more functions than it remembers: in turns, in runs, and at random. */
/* { dg-do run } */
#include "check.h"

#define TARGET(name)                                                                               \
    NOINLINE static void name(void)                                                                \
    {                                                                                              \
        KEEP(#name);                                                                               \
    }
TARGET(a)
TARGET(b)
TARGET(c)
TARGET(d)
TARGET(e)
TARGET(f)
TARGET(g)

static void (*volatile targets[])(void) = {a, b, c, d, e, f, g};
enum { TARGETS = 7, EACH = 1000 };

NOINLINE static void dispatch(int which)
{
    targets[which]();
    KEEP(which);
}

int main(void)
{
    for (int width = 1; width <= TARGETS; width++)
        for (int i = 0; i < width * EACH; i++)
            dispatch(i % width);
    for (int i = 0; i < TARGETS * EACH; i++)
        dispatch(i / EACH);
    /* The stride is coprime to the count, so each target comes up equally often. */
    for (int i = 0; i < TARGETS * EACH; i++)
        dispatch(i * 1703 % (TARGETS * EACH) / EACH);
    return 0;
}

/* { dg-final { calls-are a 9000 b 8000 c 7000 d 6000 e 5000 f 4000 g 3000 } } */
/* { dg-final { arc-is dispatch a 9000; arc-is dispatch b 8000; arc-is dispatch c 7000 } } */
/* { dg-final { arc-is dispatch d 6000; arc-is dispatch e 5000; arc-is dispatch f 4000 } } */
/* { dg-final { arc-is dispatch g 3000 } } */
