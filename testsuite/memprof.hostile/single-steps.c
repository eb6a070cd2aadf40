/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler that makes calls runs after every instruction of the probes and of the runtime. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-variants {-O0 -O2 -Os {-Os -DALL_COLD} {-O2 -mcmodel=large}} } */
#include "hostile.h"

#include <signal.h>
#include <stdio.h>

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
    toggle_stepping();
    for (int round = 0; round < ROUNDS; round++)
        outer();
    toggle_stepping();
    printf("%d", steps);
    return 0;
}

/* { dg-final { path-is {churn outer main} allocations 10 live_blocks 0 } } */
/* { dg-final { calls-are churn 10 on_step $::case(output) count_step $::case(output) } } */
