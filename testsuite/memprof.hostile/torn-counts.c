/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A fault stops a count between its load and its store, and the handler makes the same call. It
   has first jumped within itself, after a hundred handlers that jumped out. */
/* { dg-do run } */
#include "hostile.h"

#include <memprof/abi.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

enum { ROUNDS = 100, COUNTER_BYTES = 4096 };

extern __thread struct memprof_thread MEMPROF_ABI(thread);
static char *counters;
static volatile int faults;
static sigjmp_buf outside, inside;

NOINLINE static void leaf(void)
{
    KEEP(0);
}

NOINLINE static void step(int protection)
{
    CHECK(mprotect(counters, COUNTER_BYTES, protection) == 0);
    CALL(leaf());
}

UNPROBED static void on_fault(int signal)
{
    (void)signal;
    faults++;
    mprotect(counters, COUNTER_BYTES, PROT_READ | PROT_WRITE);
    if (!sigsetjmp(inside, 0))
        siglongjmp(inside, 1);
    step(PROT_READ | PROT_WRITE);
}

static void jump_out(int signal)
{
    siglongjmp(outside, signal);
}

NOINLINE static void tear(void *stack, size_t size)
{
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size, .ss_flags = stack ? 0 : SS_DISABLE},
                NULL);
    for (volatile int round = 0; round < ROUNDS; round++)
        if (!sigsetjmp(outside, 1))
            raise(SIGUSR1);
    for (int round = 0; round < ROUNDS; round++)
        step(PROT_READ);
}

int main(void)
{
    static char far_stack[64 << 10];
    char near_stack[64 << 10];
    counters = MEMPROF_ABI(thread).counters;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump_out, .sa_flags = SA_ONSTACK}, NULL);
    tear(NULL, 0);
    tear(far_stack, sizeof far_stack);
    tear(near_stack, sizeof near_stack);
    CHECK(faults == 3 * ROUNDS);
    return 0;
}

/* { dg-final { calls-are jump_out 300 step 600 leaf 600; arc-is step leaf 600 } } */
