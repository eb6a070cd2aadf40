/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Fibers that the runtime is not told of have their own paths, wherever their stacks are, and
   whichever thread runs them. */
/* { dg-do run } */
#include "parts/unseen-fiber.h"

enum { ROUNDS = 100, STACK = 32 << 10 };

static struct fiber scheduler, fibers[2];

NOINLINE static void take(size_t size)
{
    LEAK(size);
}

/* Each starts the other, so that is the frame which it finds on top. */
#define FIBER(name, own, next, size)                                                               \
    NOINLINE static void pause_##name(void)                                                        \
    {                                                                                              \
        switch_fiber(&fibers[own], next);                                                          \
        LEAK(size);                                                                                \
        switch_fiber(&fibers[own], next);                                                          \
        CALL(take(size));                                                                          \
    }                                                                                              \
    static void name(void)                                                                         \
    {                                                                                              \
        for (;;)                                                                                   \
            pause_##name();                                                                        \
    }
FIBER(ping, 0, &fibers[1], 1000)
FIBER(pong, 1, &scheduler, 7)

NOINLINE static void *schedule(void *rounds)
{
    for (int i = 0; i < *(int *)rounds; i++) {
        switch_fiber(&scheduler, &fibers[0]);
        take(1);
    }
    return NULL;
}

NOINLINE static void run_on(char *first_stack, char *second_stack)
{
    fibers[0] = (struct fiber){.function = ping, .stack_top = first_stack + STACK};
    fibers[1] = (struct fiber){.function = pong, .stack_top = second_stack + STACK};
    schedule(&(int){ROUNDS});
    join_thread(start_thread(schedule, &(int){ROUNDS + 1}));
}

int main(void)
{
    static char side_by_side[2][STACK];
    char in_frame[2][STACK];
    run_on(side_by_side[0], side_by_side[1]);
    run_on(side_by_side[1], side_by_side[0]);
    run_on(malloc(STACK), malloc(STACK));
    run_on(in_frame[0], in_frame[1]);
    return 0;
}

/* { dg-final { path-is {pause_ping ping} allocations 400 live_bytes 400000 } } */
/* { dg-final { path-is {take pause_ping ping} allocations 400 live_bytes 400000 } } */
/* { dg-final { path-is {pause_pong pong} allocations 400 live_bytes 2800 } } */
/* { dg-final { path-is {take pause_pong pong} allocations 400 live_bytes 2800 } } */
/* { dg-final { path-is {take schedule run_on main} allocations 400 } } */
/* { dg-final { path-is {take schedule} allocations 404; calls-are take 1604 } } */
