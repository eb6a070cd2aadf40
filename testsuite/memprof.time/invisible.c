/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program that takes every signal and timer, and sleeps between bursts, sees no sample. */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 -static}} } */
#include "spin.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

static volatile int caught[NSIG];

static void count(int number)
{
    caught[number]++;
}

static NOINLINE void handle_everything(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;
        if (sigaction(number, &(struct sigaction){.sa_handler = count}, &old) == 0)
            CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    struct itimerval timer;
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 20000}}, &timer) == 0);
    CHECK(timer.it_value.tv_sec == 0 && timer.it_value.tv_usec == 0);
    errno = EDOM;
    SPIN(100);
    CHECK(*(volatile int *)&errno == EDOM);
    for (int number = 1; number < NSIG; number++)
        CHECK(caught[number] == (number == SIGPROF));
}

/* Long in the kernel before each sleep, which is when a tick could cut it short. */
static NOINLINE void sleep_often(void)
{
    static struct pollfd nothing[900];
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (size_t i = 0; i < sizeof nothing / sizeof *nothing; i++)
        nothing[i] = (struct pollfd){ends[0], POLLIN, 0};
    FOR_MILLISECONDS(100)
    {
        CHECK(poll(nothing, sizeof nothing / sizeof *nothing, 1) == 0);
        CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
    }
}

static NOINLINE void wait_for_everything(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    struct pollfd signals = {signalfd(-1, &all, 0), POLLIN, 0};
    SPIN(100);
    CHECK(poll(&signals, 1, 0) == 0);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

int main(void)
{
    handle_everything();
    sleep_often();
    wait_for_everything();
}

/* { dg-final { time-share-is total handle_everything 33 15 } } */
/* { dg-final { time-share-is total sleep_often 33 20 } } */
/* { dg-final { time-share-is total wait_for_everything 33 20 } } */
