/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler that makes calls runs after every instruction of the probes and of the runtime. */
/* { dg-do run } */
/* { dg-require native } */
/* A sample teaches the unwinder a frame, which the next allocation follows with signals blocked. */
/* { dg-env MEMPROF_SAMPLE=off } */
/* { dg-variants {-O0 -O2 -Os {-O2 -mcmodel=large}} } */
#include "hostile.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 10 };

static volatile int steps;

/* Other processors give a program no way to step itself. */
UNPROBED NOINLINE static void toggle_stepping(void)
{
#ifdef __x86_64__
    __asm__ volatile("pushfq; xorq $0x100, (%%rsp); popfq" ::: "cc", "memory");
#else
    raise(SIGTRAP);
#endif
}

NOINLINE static void count_step(void)
{
    steps++;
}

static void on_step(int signal)
{
    (void)signal;
    CALL(count_step());
}

NOINLINE static void churn(void)
{
    void *block = malloc(24);
    KEEP(block);
    CALL(free(block));
}

NOINLINE static void outer(void)
{
    CALL(churn());
}

int main(void)
{
    signal(SIGTRAP, on_step);
    /* A thread's first allocations that miss the fast path block signals in the runtime, where a
       trap would be fatal. */
    for (int i = 0; i < 256; i++) {
        void *block = malloc(8 << 20);
        KEEP(block);
        free(block);
    }
    /* So do the first use of the unwinder, and the first two rounds. */
    char *copy = strdup("unwound");
    KEEP(copy);
    free(copy);
    outer();
    outer();
    raise(SIGTRAP);
    toggle_stepping();
    for (int round = 2; round < ROUNDS; round++)
        outer();
    toggle_stepping();
    printf("%d", steps);
    return 0;
}

/* { dg-final { path-is {churn outer main} allocations 10 live_blocks 0 } } */
/* { dg-final { calls-are churn 10 on_step $::case(output) count_step $::case(output) } } */
