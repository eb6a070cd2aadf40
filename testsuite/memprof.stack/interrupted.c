/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A large frame stays its function's when a signal comes before that function's first call. */
/* { dg-do run } */
#include "hostile.h"

#include <signal.h>
#include <sys/time.h>

static volatile int is_done = 1;

static void handler(int signal)
{
    char bytes[300];
    KEEP(bytes);
    is_done = signal;
}

NOINLINE static void after(void)
{
    KEEP(0);
}

NOINLINE static void waits(void)
{
    char bytes[100000];
    KEEP(bytes);
    while (!is_done) {
    }
    CALL(after());
}

int main(void)
{
    signal(SIGVTALRM, handler);
    waits();
    waits();
    is_done = 0;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    waits();
    return 0;
}

/* { dg-final { jq-is {[.threads[0].stack_peak_frames[].function]} {["handler","waits","main"]} } } */
