/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a block points to is not lost while another thread is inside realloc with it. */
/* { dg-do run } */
/* { dg-options -pthread } */
/* { dg-variants {-O2 {-O2 -static} {-O2 -DRESIZE=reallocarray}} } */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

static sem_t is_ready;

#ifndef RESIZE
#define RESIZE(block, count, size) realloc(block, (count) * (size))
#endif

static void *resizes(void *unused)
{
    void **table = malloc(sizeof *table);
    table[0] = calloc(1, 7);
    for (unsigned round = 0; table; round++) {
        table = RESIZE(table, round % 500 + 1, sizeof *table);
        if (round == 1000)
            sem_post(&is_ready);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&is_ready, 0, 0);
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, resizes, NULL);
    for (int i = 0; i < 3; i++)
        sem_wait(&is_ready);
    return 0;
}

/* { dg-final { heap-is lost_bytes 0 } } */
