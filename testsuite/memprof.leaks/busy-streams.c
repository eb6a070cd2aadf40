/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Threads that open and close streams during exit lose nothing, and do not hold it up. */
/* { dg-do run } */
/* { dg-options -pthread } */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static sem_t is_ready;

static void *prints(void *unused)
{
    for (FILE *file; (file = fopen("/dev/null", "w")); fclose(file)) {
        fputs("text", file);
        sem_post(&is_ready);
        usleep(50);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&is_ready, 0, 0);
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, prints, NULL);
    for (int i = 0; i < 30; i++)
        sem_wait(&is_ready);
    return 0;
}

/* { dg-final { heap-is leaked_bytes 0 } } */
