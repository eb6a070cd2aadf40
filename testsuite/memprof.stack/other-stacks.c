/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A fiber has a peak of its own, and neither it nor a signal stack adds to its thread's. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options "-Wl,--no-warn-rwx-segments -Wl,-z,now" } PowerPC's static makecontext has one. */
/* { dg-variants {-O0 -O2 {-O2 -static}} } */
#include "paint.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>

static ucontext_t caller, fiber;
static char fiber_stack[128 << 10], signal_stack[128 << 10];

NOINLINE static void deep(void)
{
    char bytes[20000];
    FILL(bytes, sizeof bytes);
}

NOINLINE static void shallow(void)
{
    char bytes[2000];
    FILL(bytes, sizeof bytes);
}

static void handler(int signal)
{
    (void)signal;
    CALL(deep());
}

NOINLINE static void in_fiber(void)
{
    CALL(deep());
}

NOINLINE static void in_main(void)
{
    raise(SIGUSR1);
    /* Samples come on this stack now, with frames that are not the program's. */
    while (clock() < CLOCKS_PER_SEC / 20)
        continue;
    CALL(shallow());
}

static void run_fiber(void)
{
    MEASURE("fiber", in_fiber());
}

int main(void)
{
    pthread_setname_np(pthread_self(), "main");
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&caller, &fiber);
    MEASURE("main", in_main());
    return 0;
}

/* { dg-final { peaks-match-paint } } */
/* { dg-final { peak-path-is main {shallow in_main main}; peak-path-is fiber {deep in_fiber run_fiber} } } */
