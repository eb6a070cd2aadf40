/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A static leaf that a loop calls is counted by its callers. The counts stay exact in loops of any
   length, with early exits and as a tail call, and the deepest stack still ends in the leaf. */
/* { dg-do run } */
/* { dg-variants {-Os -O2 {-Os -DMEMPROF_KEEP_EVENTS=0} {-Os -Wl,-u,memprof_without_exclusives}} } */
#include "heap.h"

#include <memprof/storage.h>

static uint32_t calls, total;

static __attribute__((noinline, noclone)) uint32_t spread(uint32_t seed)
{
    uint32_t words[100];
    for (uint32_t i = 0; i < 100; i++)
        words[i] = seed = seed * 31 + i;
    calls++;
    return words[seed % 100];
}

NOINLINE void sometimes(uint32_t rounds)
{
    for (uint32_t i = 0; i < rounds; i++)
        if (i % 3)
            total += spread(i);
}

NOINLINE void until(uint32_t rounds)
{
    for (uint32_t i = 0; i < rounds; i++) {
        if (spread(i) % 64 == 0)
            return;
    }
    total++;
}

NOINLINE uint32_t passes_on(uint32_t seed)
{
    return spread(seed + 1);
}

int main(void)
{
    static const uint32_t rounds[] = {0, 1, 2, 382, 383, 384, 385, 1000};
    for (unsigned i = 0; i < sizeof rounds / sizeof *rounds; i++)
        sometimes(rounds[i]);
    board_print_number("sometimes", calls);
    for (uint32_t i = 0; i < 100; i++) {
        until(i);
        total += passes_on(i);
    }
    board_print_number("calls", calls);
    KEEP(total);
    return 0;
}

/* { dg-final { calls-are spread [printed calls] sometimes 8 until 100 passes_on 100 } } */
/* { dg-final { arc-is sometimes spread [printed sometimes]; arc-is passes_on spread 100 } } */
/* { dg-final { jq-is {[.call_sites[] | select(.callee == "spread" and .line == 25).calls] | add} [printed sometimes] } } */
/* { dg-final { if {[board-has thumb2]} { scan-file case {__memprof_repeat_thumb2} } } } */
/* { dg-final { stack-is main {spread ...} 400 560 } } */
