/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Paths are right on a stack that grows by segments. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options "-fsplit-stack" } */
#include "check.h"

#include <stdlib.h>

void *volatile kept;

NOINLINE void descend(int depth)
{
    char room[20000];
    KEEP(room);
    if (depth > 0)
        descend(depth - 1);
    else
        kept = malloc(10);
    KEEP(room);
}

NOINLINE void one(void)
{
    descend(3);
    KEEP(0);
}

NOINLINE void other(void)
{
    descend(3);
    KEEP(0);
}

int main(void)
{
    one();
    other();
    return 0;
}

/* { dg-final { path-is {descend descend descend descend one main} allocations 1 live_bytes 10 } } */
/* { dg-final { path-is {descend descend descend descend other main} allocations 1 live_bytes 10 } } */
