/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each thread's own time, also with every signal blocked, after a cancellation, and in threads
   that are shorter than the kernel's tick. */
/* { dg-do run } */
/* { dg-options "-pthread -D_GNU_SOURCE" } */
/* { dg-variants {-O2 {-O2 -static}} } */
#include "spin.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void *blocked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_setname_np(pthread_self(), "blocked");
    SPIN(200);
    return unused;
}

static void *brief(void *unused)
{
    SPIN(2);
    return unused;
}

static void *sleeper(void *unused)
{
    while (!unused) {
#ifdef __powerpc__
        /* Under qemu-ppc, a cancellation by signal aborts the plain build too. */
        pthread_testcancel();
        sched_yield();
#else
        pause();
#endif
    }
    return unused;
}

static NOINLINE void alone(void)
{
    SPIN(100);
}

int main(void)
{
    pthread_t thread, asleep;
    CHECK(pthread_create(&asleep, NULL, sleeper, NULL) == 0);
    CHECK(pthread_create(&thread, NULL, blocked, NULL) == 0);
    /* libc does this with the signal that samples use. */
    CHECK(setgid(getgid()) == 0);
    pthread_join(thread, NULL);
    void *result;
    CHECK(pthread_cancel(asleep) == 0 && pthread_join(asleep, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
    SPIN(20); /* takes the samples that still carry the time of the cancellation */
    alone();
    for (int i = 0; i < 100; i++)
        CHECK(pthread_create(&thread, NULL, brief, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* { dg-final { jq-true {.threads[] | select(.name == "blocked").seconds - 0.2 | fabs < 0.02} } } */
/* { dg-final { jq-true {.functions[] | select(.name == "alone").total_seconds - 0.1 | fabs < 0.03} } } */
/* { dg-final { jq-true {.functions[] | select(.name == "brief").total_seconds > 0.15} } } */
/* { dg-final { scan-report {Time: (19|20|21)\d.* ms} --view time --thread blocked } } */
