/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Endless recursion faults in the runtime, which notes each new depth. A crash reporter must
   still find its way back through the program. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options -pthread } */
#include "check.h"

#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { FRAMES = 200, STACK_BYTES = 64 << 10 };

__attribute__((no_instrument_function)) static void on_overflow(int signal)
{
    static void *frames[FRAMES];
    int count = backtrace(frames, FRAMES);
    _exit(signal == SIGSEGV && count == FRAMES && frames[FRAMES - 1] == frames[FRAMES - 2] ? 0 : 1);
}

NOINLINE static void descend(long depth)
{
    if (depth >= 0)
        descend(depth + 1);
    KEEP(depth);
}

static void *overflow(void *signal_stack)
{
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = STACK_BYTES}, NULL);
    descend(0);
    return NULL;
}

int main(void)
{
    static char signal_stack[STACK_BYTES];
    void *first;
    backtrace(&first, 1); /* loads the unwinder */
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK},
              NULL);
    pthread_attr_t small_stack;
    pthread_t thread;
    CHECK(pthread_attr_init(&small_stack) == 0);
    CHECK(pthread_attr_setstacksize(&small_stack, STACK_BYTES) == 0);
    CHECK(pthread_create(&thread, &small_stack, overflow, signal_stack) == 0);
    pthread_join(thread, NULL);
    return 2;
}
