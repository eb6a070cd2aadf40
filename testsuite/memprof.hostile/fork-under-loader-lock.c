/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Another thread is inside the loader at the fork, so the child finds its lock held for ever. */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options {-pthread -D_GNU_SOURCE} } */
#include "hostile.h"

#include <link.h>
#include <unistd.h>

static pthread_barrier_t inside, forked;

static int stay(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info;
    (void)size;
    (void)data;
    pthread_barrier_wait(&inside);
    pthread_barrier_wait(&forked);
    return 1;
}

static void *enter_loader(void *unused)
{
    dl_iterate_phdr(stay, NULL);
    return unused;
}

int main(void)
{
    pthread_barrier_init(&inside, NULL, 2);
    pthread_barrier_init(&forked, NULL, 2);
    pthread_t thread = start_thread(enter_loader, NULL);
    pthread_barrier_wait(&inside);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        LEAK(200);
        exit(0);
    }
    pthread_barrier_wait(&forked);
    join_thread(thread);
    await_success(child);
    LEAK(7);
}

/* { dg-final { path-is {main:44} bytes_allocated 7 } } */
