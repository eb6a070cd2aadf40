/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each makecontext fiber has paths of its own, even when it moves to another thread. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options "-Wl,--no-warn-rwx-segments" } PowerPC's static makecontext has one. */
#include "parts/fiber.h"

enum { ROUNDS = 100 };

static ucontext_t contexts[2];
static char stacks[2][FIBER_STACK];

NOINLINE static void step(int own, int size)
{
    swapcontext(&contexts[own], &scheduler);
    LEAK((size_t)size);
}

static void ping(int own, int size)
{
    for (int i = 0; i < ROUNDS; i++)
        step(own, size);
}

static void pong(int own, int size)
{
    for (int i = 0; i < ROUNDS; i++)
        step(own, size);
    LEAK(7);
}

NOINLINE static void *schedule(void *rounds)
{
    for (int i = 0; i < 2 * *(int *)rounds; i++) {
        swapcontext(&scheduler, &contexts[i % 2]);
        LEAK(1);
    }
    return NULL;
}

int main(void)
{
    MAKE_FIBER(&contexts[0], stacks[0], FIBER_STACK, &scheduler, ping, 2, 0, 10);
    MAKE_FIBER(&contexts[1], stacks[1], FIBER_STACK, &scheduler, pong, 2, 1, 20);
    schedule(&(int){40});
    join_thread(start_thread(schedule, &(int){30}));
    schedule(&(int){31});
    return 0;
}

/* { dg-final { path-is {step ping} allocations 100 live_bytes 1000 } } */
/* { dg-final { path-is {step pong} allocations 100 live_bytes 2000; path-is pong live_bytes 7 } } */
/* { dg-final { path-is {schedule main} allocations 142; path-is schedule allocations 60 } } */
/* { dg-final { jq-is {[.threads[] | select(.kind == "fiber").ended]} {[true,true]} } } */
