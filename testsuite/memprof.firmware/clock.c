/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A clock that wraps, as a 24-bit and as a 32-bit counter. */
/* { dg-do run } */
/* { dg-variants {-Os {-Os -DBITS=32 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/port.h>
#include <memprof/storage.h>

#ifndef BITS
#define BITS 24
#endif
/* It wraps once a second. */
#define SECOND ((uint64_t)1 << BITS)
static uint64_t now = SECOND / 2;

uint32_t memprof_port_clock(void)
{
    return (uint32_t)(now << (32 - BITS));
}

uint64_t memprof_port_clock_rate(void)
{
    return SECOND << (32 - BITS);
}

/* The interrupt comes a little late, and later each time. */
NOINLINE void pass_a_wrap(unsigned delay)
{
    now = (now / SECOND + 1) * SECOND + delay;
    memprof_clock_wrapped();
}

ALLOCATING(take, 64)

int main(void)
{
    for (unsigned i = 0; i < 5; i++)
        pass_a_wrap(i);
    now = 5 * SECOND + SECOND / 2;
    memprof_mark("five");
    void *block = take();
    now = 6 * SECOND + 1; /* read before the interrupt is served */
    free(block);
    memprof_clock_wrapped();
    now = 6 * SECOND + SECOND / 2;
    memprof_mark("six");
    return 0;
}

/* { dg-final { jq-is {[.markers[].seconds | . * 1000 | round]} {[5000,6000]} } } */
/* { dg-final { jq-is {[.timeline[] | select(.highest_bytes == 64) | .seconds | . > 4.4 and . <= 5.5] | [length > 0, all]} {[true,true]} } } */
