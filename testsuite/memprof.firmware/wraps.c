/* SPDX-License-Identifier: GPL-3.0-or-later */
/* No count stops at 2^32. Bytes get there by themselves; the others would take
   hours, so the first round is made to stand for 2^32 - 4 rounds. */
/* { dg-do run } */
/* { dg-variants {-Os -O2} } */
#include "heap.h"

#define MEMPROF_KEEP_EVENTS 0
#include <memprof/storage.h>

#define SKIPPED_ROUNDS (UINT32_MAX - 4)
DECLARE_POOL

NOINLINE void leaf(void)
{
    KEEP(0);
}

NOINLINE int last(int number)
{
    return number + 1;
}

NOINLINE int forwarder(int number)
{
    return last(2 * number);
}

NOINLINE int round_of_calls(void)
{
    leaf();
    pool_give(pool_take(1 << 30, 0x100));
    void *block = malloc(1);
    KEEP(block);
    free(block);
    return forwarder(1);
}

static UNPROBED void skip_totals(struct memprof_totals *totals, size_t count)
{
    for (; count > 0; count--, totals++) {
        if (totals->bytes_allocated == 1) {
            totals->allocations += SKIPPED_ROUNDS;
            totals->frees = totals->temporaries = totals->bytes_allocated = totals->allocations;
        }
    }
}

static UNPROBED void skip_rounds(void)
{
    for (size_t i = 0; i < MEMPROF_ARCS_IN(MEMPROF_RAM); i++)
        if (memprof_layout.arcs[i].callee)
            memprof_layout.arcs[i].countdown -= SKIPPED_ROUNDS;
    for (size_t at = 0; at < memprof_layout.capture_bytes; at += 8) {
        struct memprof_chunk *chunk = (void *)(memprof_layout.capture + at);
        if (chunk->magic[0] != 0x89 || chunk->magic[1] != 'M' || chunk->magic[2] != 'P')
            continue;
        if (chunk->kind == MEMPROF_TOTALS)
            skip_totals((void *)(chunk + 1), chunk->length / sizeof(struct memprof_totals));
        if (chunk->kind == MEMPROF_SIZES)
            ((memprof_count *)(chunk + 1))[1] += SKIPPED_ROUNDS;
    }
}

int main(void)
{
    for (volatile int round = 0; round < 11; round++) {
        KEEP(round_of_calls());
        if (round == 0)
            skip_rounds();
    }
    return 0;
}

/* { dg-final { set ::rounds [expr {2**32 + 6}] } } */
/* { dg-final { calls-are round_of_calls $::rounds leaf $::rounds forwarder $::rounds last $::rounds } } */
/* { dg-final { arc-is forwarder last $::rounds; arc-is round_of_calls forwarder $::rounds; arc-is main last 0 } } */
/* { dg-final { heap-is allocations $::rounds frees $::rounds bytes_allocated $::rounds temporaries $::rounds live_blocks 0 } } */
/* { dg-final { jq-is {[.sizes[].allocations]} "\[$::rounds\]" } } */
/* { dg-final { jq-is {.paths[] | select(.heap == "pool") | .bytes_allocated} [expr {11 << 30}] } } */
