/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function that has made a tail call stays in the path, where the counts leave no doubt. */
/* { dg-do run } */
/* { dg-variants {-Os {-O2 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

ALLOCATING(take, 8)
ALLOCATING(take_more, 24)

NOINLINE void *passes_on(void)
{
    return take();
}

NOINLINE void *works_first(void)
{
    free(take_more());
    return passes_on();
}

NOINLINE void *sometimes(void)
{
    return take_more();
}

int main(void)
{
    static void *(*const volatile ways[])(void) = {sometimes, take_more};
    KEEP(passes_on());
    KEEP(works_first());
    for (volatile int way = 0; way < 2; way++)
        KEEP(ways[way]());
    return 0;
}

/* { dg-final { path-is {take passes_on:14 main} allocations 1 } } */
/* { dg-final { path-is {take passes_on works_first:20 main} allocations 1 } } */
/* { dg-final { path-is {take_more works_first main} allocations 1 } } */
/* One site has reached take_more both ways. Its own call must not go to the other function. */
/* { dg-final { jq-true {[.paths[] | select([.frames[].function] == ["take_more", "main"]).allocations] | add >= 1} } } */
