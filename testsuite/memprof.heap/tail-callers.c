/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function that has made a tail call stays in its paths. */
/* { dg-do run } */
/* { dg-require linux } */
/* { dg-variants {-O2 -Os {-O2 -flto} {-O2 -fplugin-arg-memprof-mode=heap}} } */
#include "check.h"

#include <stdlib.h>

static volatile int effect;

NOINLINE void take(int size)
{
    KEEP(malloc((size_t)size));
}

NOINLINE void wrapper(int size)
{
    take(size + 1);
}

NOINLINE void outer_wrapper(int size)
{
    wrapper(size + 10);
}

NOINLINE void allocates_first(int size)
{
    KEEP(malloc(7));
    take(size);
}

NOINLINE void odd(int turns);

NOINLINE void even(int turns)
{
    effect++;
    odd(turns - 1);
}

NOINLINE void odd(int turns)
{
    if (turns > 0)
        even(turns - 1);
    else
        take(5);
}

int main(void)
{
    wrapper(100);
    outer_wrapper(200);
    allocates_first(300);
    take(400);
    even(101);
    effect++;
    return 0;
}

/* { dg-final { path-is {take wrapper:19 main} bytes_allocated 101 } } */
/* { dg-final { path-is {take wrapper outer_wrapper main} bytes_allocated 211 } } */
/* { dg-final { path-is {allocates_first main} bytes_allocated 7 } } */
/* { dg-final { path-is {take allocates_first main} bytes_allocated 300 } } */
/* { dg-final { path-is {take main} bytes_allocated 400 } } */
/* { dg-final { path-is {... even main} bytes_allocated 5 } } */
