/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Signals that land in probes and in the runtime spoil no path and no count. */
/* { dg-do run } */
/* { dg-variants {-O2 {-Os -static -DALL_COLD} {-O2 MEMPROF_RECORD=events}} } */
#include "hostile.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { SIGNALS_EACH_WAY = 1500 };

static volatile int handled, rounds;

NOINLINE static void shared(void (*function)(void))
{
    CALL(function());
}

static void count_signal(void)
{
    handled++;
}

static void handler(int signal)
{
    (void)signal;
    CALL(shared(count_signal));
}

static void churn(void)
{
    void *block = malloc(24);
    KEEP(block);
    free(block);
    rounds++;
}

NOINLINE static void endure(void *stack, size_t size)
{
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size, .ss_flags = stack ? 0 : SS_DISABLE},
                NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int end = handled + SIGNALS_EACH_WAY; handled < end;)
        shared(churn);
    CALL(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
}

int main(void)
{
    static char far_stack[64 << 10];
    char near_stack[64 << 10];
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    endure(NULL, 0);
    endure(far_stack, sizeof far_stack);
    endure(near_stack, sizeof near_stack);
    signal(SIGALRM, SIG_IGN);
    printf("%d %d", rounds, handled);
    return 0;
}

/* { dg-final { lassign $::case(output) ::rounds ::handled } } */
/* { dg-final { path-is {churn shared endure main} allocations $::rounds live_blocks 0 } } */
/* { dg-final { calls-are churn $::rounds handler $::handled shared [expr {$::rounds + $::handled}] } } */
/* { dg-final { arc-is shared churn $::rounds; arc-is shared count_signal $::handled } } */
/* { dg-final { jq-is {[.arcs[] | select(.callee == "handler")]} {[]} } } */
