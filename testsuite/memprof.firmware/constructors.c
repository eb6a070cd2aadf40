/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recording has begun before the first constructor, whatever its priority. */
/* { dg-do run } */
/* { dg-require cortex-m } */
#include "heap.h"

ALLOCATING(take, 10)

__attribute__((constructor(101))) void first(void)
{
    KEEP(take());
}

__attribute__((constructor)) void second(void)
{
    KEEP(take());
}

void earliest(void)
{
    KEEP(take());
}
__attribute__((section(".preinit_array"), used)) static void (*const hook)(void) = earliest;

int main(void)
{
    return 0;
}

/* { dg-final { calls-are take 3 earliest 1 first 1 second 1; path-is {take first} allocations 1 } } */
