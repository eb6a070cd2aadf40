/* SPDX-License-Identifier: 0BSD */
/* Two threads with small stacks. One of them prints a number. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdio.h>

static __attribute__((noinline)) void log_load(double load)
{
    if (fprintf(stderr, "load %f\n", load) < 0)
        clearerr(stderr);
}

static void *logger(void *unused)
{
    pthread_setname_np(pthread_self(), "logger");
    log_load(1.5);
    return unused;
}

static void *counter(void *unused)
{
    pthread_setname_np(pthread_self(), "counter");
    volatile int counts[500];
    for (int i = 0; i < 500; i++)
        counts[i] = i;
    return counts[0] ? NULL : unused;
}

static void run(void *(*function)(void *))
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 20 * 1024);
    if (pthread_create(&thread, &attributes, function, NULL) == 0)
        pthread_join(thread, NULL);
}

int main(void)
{
    run(logger);
    run(counter);
    return 0;
}
