/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Threads far shorter than the kernel's tick keep their time, whoever runs next. So does one that
   runs no probe. */
/* { dg-do run } */
/* { dg-options "-pthread" } */
/* { dg-variants {-O2 {-O2 -static}} } */
/* { dg-require native } */
#include "spin.h"

#include <pthread.h>
#include <threads.h>

static inline __attribute__((always_inline)) void spin_for(long long time)
{
    for (long long end = cpu_microseconds() + time; cpu_microseconds() < end;)
        for (int turn = 0; turn < 20000; turn++)
            __asm__ volatile("");
}

static void *brief(void *unused)
{
    spin_for(400);
    return unused;
}

static void *leaves_early(void *unused)
{
    spin_for(400);
    pthread_exit(unused);
}

static int c11(void *unused)
{
    spin_for(400);
    return unused ? 0 : -7;
}

static void *lasting(void *unused)
{
    SPIN(40);
    return unused;
}

static __attribute__((no_instrument_function)) void *without_probes(void *unused)
{
    spin_for(100000);
    return unused;
}

static void run(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

int main(void)
{
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 100; i++) {
            run(brief);
            run(leaves_early);
            thrd_t thread;
            int result;
            CHECK(thrd_create(&thread, c11, NULL) == thrd_success);
            CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
        }
        run(lasting);
    }
    run(without_probes);
}

/* { dg-final { function-seconds-are brief 0.12 0.03 } } */
/* { dg-final { function-seconds-are leaves_early 0.12 0.04 } } */
/* { dg-final { function-seconds-are c11 0.12 0.03 } } */
/* { dg-final { function-seconds-are lasting 0.12 0.03 } } */
/* { dg-final { function-seconds-are without_probes 0.1 0.02 } } */
