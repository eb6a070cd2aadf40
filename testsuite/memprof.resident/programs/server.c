/* SPDX-License-Identifier: GPL-3.0-or-later */
/* For each line of its input, it leaks a little, fills a cache of fixed size, and answers. Between
   lines it sleeps in read, and it fails if a signal ever wakes it. */
#include "check.h"

#include <memprof.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUESTS = 100, CACHE_SIZE = 150 };

static NOINLINE void leak(void)
{
    KEEP(malloc(40));
}

static NOINLINE void cache(void)
{
    static void *entries[CACHE_SIZE];
    static unsigned next;
    void **entry = &entries[next++ % CACHE_SIZE];
    free(*entry);
    *entry = malloc(1000);
    KEEP(*entry);
}

static NOINLINE void once(void)
{
    KEEP(malloc(5000));
}

static void quit(int number)
{
    _exit(number);
}

int main(void)
{
    for (int number = 1; number < SIGRTMAX; number++)
        if (number != SIGCHLD)
            signal(number, quit);
    /* The first byte of a line says what else to do. */
    for (char line[2];
         dprintf(STDOUT_FILENO, "%d\n", getpid()), read(STDIN_FILENO, line, 2) == 2;) {
        if (*line == 'm')
            memprof_snapshot("inside");
        if (*line == 'o')
            once();
        if (*line == 'f' && fork() > 0)
            return wait(NULL) < 0;
        for (int i = 0; i < REQUESTS; i++) {
            leak();
            cache();
        }
    }
    return 0;
}
