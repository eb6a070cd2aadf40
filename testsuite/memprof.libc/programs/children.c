/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each child takes a number of bytes of its own, while a thread of the parent's allocates. */
#include "check.h"

#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static NOINLINE void take(size_t size)
{
    KEEP(calloc(1, size));
}

static void *churn(void *unused)
{
    for (;;) {
        void *block = malloc(24);
        KEEP(block);
        free(block);
    }
    return unused;
}

static void await(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int count, char **words)
{
    if (count > 1) {
        take(40);
        return 0;
    }
    take(1000);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child;
    for (size_t size = 10; size <= 30; size += 10) {
        if ((child = fork()) == 0) {
            CHECK(size != 30 || daemon(1, 1) == 0);
            take(size);
            (size == 20 ? _exit : exit)(0);
        }
        await(child);
    }
    /* The daemon has the other end until it is gone. */
    CHECK(close(ends[1]) == 0 && read(ends[0], &child, 1) == 0);
    CHECK(posix_spawn(&child, words[0], NULL, NULL, (char *[]){words[0], "spawned", NULL},
                      environ) == 0);
    await(child);
    return 0;
}
