/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampling goes on, and harms nothing, while libc uses its own signals: for a timer that starts a
   thread, to cancel a thread, and to change the user of all. */
/* { dg-do run } */
/* { dg-options -pthread } */
#include "../memprof.time/spin.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t has_expired;

static void on_expiry(union sigval unused)
{
    (void)unused;
    for (int i = 0; i < 1000; i++) {
        void *block = malloc(8);
        KEEP(block);
        free(block);
    }
    sem_post(&has_expired);
}

static void *sleep_for_ever(void *unused)
{
    pause();
    abort();
    return unused;
}

#define PHASE(name)                                                                                \
    static NOINLINE void name(void)                                                                \
    {                                                                                              \
        SPIN(60);                                                                                  \
    }
PHASE(after_timer)
PHASE(after_change_of_user)
PHASE(after_cancel)

int main(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_expiry};
    CHECK(sem_init(&has_expired, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}}, NULL) == 0);
    after_timer();
    CHECK(sem_wait(&has_expired) == 0);

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, sleep_for_ever, NULL) == 0);
    void *result;
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
    after_cancel();

    CHECK(setgid(getgid()) == 0);
    after_change_of_user();
    return 0;
}

/* { dg-final { path-is {on_expiry} allocations 1000 live_blocks 0 } } */
/* { dg-final { jq-is {[.functions[] | select(.name | startswith("after_")).total_seconds > 0.02]} {[true,true,true]} } } */
