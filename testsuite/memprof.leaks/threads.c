/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Other threads hold blocks in their registers and live frames, but not in their dead ones. None
   of them notices the search. */
/* { dg-do run } */
/* { dg-options -pthread } */
#define SPARED_WORDS 112
#include "programs/lose.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static sem_t is_ready;
static pthread_key_t key;
static volatile int for_ever = 1;

/* Another block takes the lost one's place in the allocator's registers. */
static inline __attribute__((always_inline)) void lose_and_go_on(void)
{
    lose();
    free(calloc(1, 1));
}

static void *sleeps(void *unused)
{
    void *in_register = calloc(1, 20);
    pthread_setspecific(key, calloc(1, 30));
    lose_and_go_on();
    sem_post(&is_ready);
    pause();
    KEEP(in_register);
    abort();
    return unused;
}

static void *spins(void *unused)
{
    void *in_register = calloc(1, 40);
    lose_and_go_on();
    sem_post(&is_ready);
    while (for_ever)
        KEEP(in_register);
    return unused;
}

static void *ends(void *unused)
{
    lose_and_go_on();
    return unused;
}

int main(void)
{
    static char own_stack[256 << 10] __attribute__((aligned(4096)));
    pthread_t thread;
    pthread_attr_t on_own_stack;
    pthread_attr_init(&on_own_stack);
    pthread_attr_setstack(&on_own_stack, own_stack, sizeof own_stack);
    sem_init(&is_ready, 0, 0);
    pthread_key_create(&key, NULL);
    pthread_create(&thread, NULL, sleeps, NULL);
    pthread_create(&thread, &on_own_stack, sleeps, NULL);
    pthread_create(&thread, NULL, spins, NULL);
    for (int i = 0; i < 3; i++)
        sem_wait(&is_ready);
    /* More than keep a context of their own. */
    pthread_t ended[70];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (int i = 0; i < 70; i++)
        pthread_create(&ended[i], &small, ends, NULL);
    for (int i = 0; i < 70; i++)
        pthread_join(ended[i], NULL);
    return 0;
}

/* { dg-final { heap-is lost_bytes 7300 indirectly_lost_bytes 0 } } */
/* { dg-final { path-is {lose lose_and_go_on ends} lost_blocks 70 } } */
/* { dg-final { judge-lost } } */
