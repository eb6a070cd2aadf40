/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A signal handler holds the loader's lock and that of a stream, and stays. Meanwhile another
   thread allocates through a library whose unwind tables nobody has read yet. */
#define _GNU_SOURCE 1
#include "check.h"
#include "library.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static pthread_barrier_t inside, allocated;

static int stay(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)info;
    (void)size;
    (void)data;
    pthread_barrier_wait(&inside);
    pthread_barrier_wait(&allocated);
    return 1;
}

static void hold_locks(int number)
{
    (void)number;
    flockfile(stderr);
    dl_iterate_phdr(stay, NULL);
    funlockfile(stderr);
}

static void *take_signal(void *unused)
{
    raise(SIGUSR1);
    return unused;
}

int main(void)
{
    void *library = dlopen("./one.so", RTLD_NOW);
    CHECK(library);
    callback *allocate = (callback *)dlsym(library, "under_realigned");
    pthread_barrier_init(&inside, NULL, 2);
    pthread_barrier_init(&allocated, NULL, 2);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = hold_locks}, NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, take_signal, NULL) == 0);
    pthread_barrier_wait(&inside);
    allocate(77);
    pthread_barrier_wait(&allocated);
    return pthread_join(thread, NULL);
}
