/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A garbage collector stops threads in a signal handler, often inside memprof's heap operations.
   It then maps memory and allocates, and may exit before it lets them go on. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options "-pthread" } */
/* { dg-variants {-O2 {-O2 MEMPROF_RECORD=events}} } */
#include "hostile.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 2, STOPS = 60 };
static sem_t has_stopped, may_go_on, has_begun;

static void *churn(void *unused)
{
    for (int round = 0;; round++) {
        void *volatile block = malloc(24);
        free(block);
        if (round % 2000 == 1999)
            sem_post(&has_begun);
    }
    return unused;
}

static void stop(int signal, siginfo_t *information, void *ucontext)
{
    CHECK(signal == SIGUSR1 && information->si_value.sival_int == 7 && ucontext);
    sem_post(&has_stopped);
    sem_wait(&may_go_on);
}

static NOINLINE void collect(void)
{
    munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
    KEEP(malloc(1000));
}

int main(void)
{
    sem_init(&has_stopped, 0, 0);
    sem_init(&may_go_on, 0, 0);
    sem_init(&has_begun, 0, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = stop, .sa_flags = SA_SIGINFO}, NULL);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, churn, NULL);
        sem_wait(&has_begun);
    }
    for (int i = 0; i < STOPS; i++) {
        usleep(100);
        pthread_sigqueue(threads[i % THREADS], SIGUSR1, (union sigval){7});
        sem_wait(&has_stopped);
        collect();
        if (i + 1 < STOPS)
            sem_post(&may_go_on);
    }
    return 0;
}

/* { dg-final { path-is {collect main} live_bytes 60000; calls-are stop 60 } } */
