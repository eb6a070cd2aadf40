/* SPDX-License-Identifier: GPL-3.0-or-later */
/* On Linux, the probes of cold functions call the runtime instead of working inline. */
/* { dg-do run } */
/* { dg-require linux } */
#include "check.h"

#include <stdlib.h>

#define COLD NOINLINE __attribute__((cold))

void *volatile kept;

static COLD int leaf(int number)
{
    volatile char buffer[20000];
    buffer[number] = 1;
    return buffer[number];
}

static COLD int descend(int depth)
{
    volatile int result = depth > 0 ? descend(depth - 1) : leaf(depth);
    if (depth == 1)
        kept = malloc(10);
    return result;
}

int main(void)
{
    for (volatile int i = 0; i < 3; i++)
        CHECK(descend(2) == 1);
}

/* { dg-final { path-is {descend descend main} allocations 3 bytes_allocated 30 } } */
/* { dg-final { calls-are descend 9 leaf 3; arc-is descend descend 6 } } */
/* { dg-final { jq-true {.threads[0].stack_peak_bytes >= 20000} } } */
