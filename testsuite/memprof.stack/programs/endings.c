/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stacks that are still in use when the run ends, and a forked child's. */
#include "hostile.h"

#include <signal.h>
#include <string.h>

static pthread_barrier_t has_worked;

UNPROBED static void takes(size_t size)
{
    volatile char *bytes = __builtin_alloca(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = 1;
}

static void *stays(void *unused)
{
    takes(40000);
    pthread_barrier_wait(&has_worked);
    pause();
    return unused;
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    takes(20000);
    if (fork() == 0) {
        takes(10000);
        _exit(0);
    }
    wait(NULL);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 200 << 10);
    pthread_barrier_init(&has_worked, NULL, 2);
    CHECK(pthread_create(&thread, &attributes, stays, NULL) == 0);
    pthread_barrier_wait(&has_worked);
    takes(30000);
    if (strcmp(arguments[1], "signal") == 0)
        raise(SIGTERM);
    return 0;
}
