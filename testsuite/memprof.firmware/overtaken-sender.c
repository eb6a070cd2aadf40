/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An exit loses nothing, wherever it interrupts a send, and whether or not the sender runs again.
 */
/* { dg-do run } */
/* { dg-options "-Wl,--wrap=memprof_port_emit" } */
/* { dg-variants {-Os {-Os -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

enum { EXITS = 150, LAST_CUT = 50 };

__typeof__(memprof_port_emit) __real_memprof_port_emit;
void exit(int status);
static volatile uint32_t exits, overtakings, is_emitting, is_last, rounds;

DECLARE_POOL

UNPROBED void __wrap_memprof_port_emit(const void *bytes, size_t length)
{
    is_emitting = 1;
    for (size_t at = 0; at < length; at++) {
        if (is_last && at == LAST_CUT) {
            is_last = 0;
            MEMPROF_ABI(end)(); /* not every board has an _exit that does this */
            exit(0);
        }
        __real_memprof_port_emit((const uint8_t *)bytes + at, 1);
    }
    is_emitting = 0;
}

/* As a task would whose _exit lets the others go on. */
static UNPROBED void exit_and_return(void)
{
    board_timer(NULL, 0);
    overtakings += is_emitting;
    MEMPROF_ABI(end)();
    exits++;
}

int main(void)
{
    while (exits < EXITS) {
        uint32_t before = exits;
        board_timer(exit_and_return, (2000 + before * before * 7919 % 40000) *
                                         BOARD_TICKS_IN_10000_INSTRUCTIONS / 10000);
        for (; exits == before; rounds++) {
            pool_give(pool_take(8, 16));
            if (rounds % 16 == 0)
                memprof_flush();
        }
    }
    board_print("\n"); /* the remains of chunks may be on this line */
    board_print_number("rounds", rounds);
    board_print_number("overtakings", overtakings);
    pool_take(5, 16);
    is_last = 1;
    memprof_flush();
    return 1;
}

/* { dg-final { check "exits came inside the transport" {[printed overtakings] > 20} [printed overtakings] } } */
/* { dg-final { path-is main allocations [expr {[printed rounds] + 1}] live_bytes 5 } } */
/* { dg-final { calls-are main 1 pool_give [printed rounds] } } */
