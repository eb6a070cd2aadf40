/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A fiber has a peak of its own, and neither it nor a signal stack adds to its thread's. */
/* { dg-do run } */
/* { dg-options "-Wl,--no-warn-rwx-segments" } PowerPC's static makecontext has one. */
/* With the alternate stack taken, a sample would leave its own frame in the paint. */
/* { dg-variants {{-O0 MEMPROF_SAMPLE=off} {-O2 MEMPROF_SAMPLE=off}} } */
#include "paint.h"

#include <signal.h>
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
    char bytes[8000];
    FILL(bytes, sizeof bytes);
}

static void handler(int signal)
{
    (void)signal;
    CALL(deep());
}

NOINLINE static void in_fiber(void)
{
    NOTE_TOP();
    CALL(deep());
}

NOINLINE static void in_main(void)
{
    NOTE_TOP();
    raise(SIGUSR1);
    CALL(shallow());
}

UNPROBED static void run_fiber(void)
{
    measure("fiber", in_fiber);
}

UNPROBED int main(void)
{
    pthread_setname_np(pthread_self(), "main");
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&caller, &fiber);
    measure("main", in_main);
    return 0;
}

/* { dg-final { peaks-match-paint } } */
/* { dg-final { peak-path-is main {shallow in_main}; peak-path-is fiber {deep in_fiber} } } */
