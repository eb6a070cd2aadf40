/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Two threads make CALLS calls each. Then the program ends as its second argument says. */
#include "../wait.h"

#include <memprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static long calls;

NOINLINE void early(void) {}
NOINLINE void step(void) {}
NOINLINE void late(void) {}

NOINLINE void *worker(void *result)
{
    for (long i = 0; i < calls; i++)
        step();
    return result;
}

static void freeze(int number)
{
    (void)number;
    memprof_stop();
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    calls = strtol(arguments[1], NULL, 10);
    early();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
    worker(NULL);
    pthread_join(thread, NULL);
    late();
    if (strcmp(arguments[2], "crash") == 0)
        CHECK(raise(SIGSEGV) == 0);
    if (strcmp(arguments[2], "freeze") == 0) {
        CHECK(signal(SIGUSR1, freeze) != SIG_ERR && raise(SIGUSR1) == 0);
        worker(NULL);
    }
    return 0;
}
