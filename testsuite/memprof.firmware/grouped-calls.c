/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A tiny static leaf is counted by its callers, a group of calls at a time. The counts stay exact
   across branches, loops, early returns, jumps and tail calls. */
/* { dg-do run } */
/* { dg-variants {-Os -O2 {-O3 -funroll-all-loops} {-Os -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

static uint32_t adds, subtractions;
static void *target[5];

static __attribute__((noinline)) void add(uint32_t *sum, uint32_t amount)
{
    *sum += amount;
    adds++;
}

static __attribute__((noinline)) void subtract(uint32_t *sum, uint32_t amount)
{
    *sum -= amount;
    subtractions++;
}

NOINLINE void may_jump(uint32_t round)
{
    if (round % 7 == 0)
        __builtin_longjmp(target, 1);
}

NOINLINE void mix(uint32_t *sum, uint32_t round)
{
    add(sum, 1);
    subtract(sum, 2);
    if (round % 2)
        add(sum, 3);
    else if (round % 3)
        subtract(sum, 4);
    add(sum, 5);
    for (uint32_t i = 0; i < round % 4; i++) {
        subtract(sum, i);
        add(sum, *sum);
    }
    subtract(sum, 6);
    if (round % 5 == 0)
        return;
    add(sum, 7);
    may_jump(round);
    subtract(sum, 8);
}

NOINLINE void passes_on(uint32_t *sum)
{
    add(sum, *sum);
}

/* Only one of the two arms has a probe. */
NOINLINE void either(uint32_t *sum, uint32_t round)
{
    add(sum, 1);
    if (round % 5 == 0)
        add(sum, round);
    else
        subtract(&sum[1], 2);
    add(sum, 3);
}

int main(void)
{
    static uint32_t sum, pair[2];
    for (volatile uint32_t round = 0; round < 700; round++) {
        if (!__builtin_setjmp(target))
            mix(&sum, round);
        passes_on(&sum);
        either(pair, round);
    }
    board_print_number("adds", adds);
    board_print_number("subtractions", subtractions);
    return 0;
}

/* { dg-final { calls-are add [printed adds] subtract [printed subtractions] mix 700 } } */
/* { dg-final { arc-is passes_on add 700; arc-is mix subtract [expr {[printed subtractions] - 560}] } } */
/* { dg-final { arc-is either add 1540; arc-is either subtract 560 } } */
/* { dg-final { jq-is {[.call_sites[] | select(.callee == "add" and .line == 36).calls] | add} 350 } } */
/* { dg-final { if {[board-has thumb2]} { scan-file case {__memprof_group_thumb2} } } } */
