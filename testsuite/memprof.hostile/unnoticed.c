/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The runtime's slow paths leave errno, signal masks, descriptors and arguments alone, and fit
   the smallest stack that a thread can have. */
/* { dg-do run } */
/* { dg-require glibc } */
#include "hostile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>

NOINLINE static double descend(int depth, double a, double b)
{
    CHECK(errno == EDOM);
    LEAK(0);
    errno = EDOM;
    double sum = depth ? descend(depth - 1, b, a) + a : 0;
    CHECK(errno == EDOM);
    return sum;
}

static int open_descriptors(void)
{
    int count = 0;
    for (int i = 0; i < 1024; i++)
        count += fcntl(i, F_GETFD) > 0; /* none that was inherited closes on exec */
    return count;
}

static void *in_small_stack(void *unused)
{
    char most_of_it[6 << 10];
    KEEP(most_of_it);
    errno = EDOM;
    CHECK(descend(2, 1.5, 2.5) == 4);
    return unused;
}

int main(void)
{
    CHECK(errno == 0);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    errno = EDOM;
    CHECK(descend(200, 1.5, 2.5) == 400);
    CHECK(setuid(getuid()) == 0);

    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, in_small_stack, NULL) == 0);
    join_thread(thread);

    sigprocmask(SIG_SETMASK, NULL, &mask);
    for (int signal = 1; signal <= SIGRTMAX; signal++)
        CHECK((sigismember(&mask, signal) == 1) == (signal == SIGUSR2));
    CHECK(open_descriptors() == 0);
    return 0;
}

/* { dg-final { path-is {descend ...} allocations 204 } } */
