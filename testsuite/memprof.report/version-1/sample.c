/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The program that wrote the captures in this directory. */
#include <memprof.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noipa))
#ifdef MINIMAL
#include <memprof/minimal.h>
#define memprof_snapshot(name)
#define memprof_tag_push(name)
#define memprof_tag_pop()
#endif

struct link {
    struct link *next;
    char text[24];
};

struct link *volatile chain;
void *volatile kept;
static char pool[64];

#ifndef MINIMAL
MEMPROF_ALLOC(1)
#endif
NOINLINE void *carve(size_t size)
{
    return pool + sizeof pool - size;
}

NOINLINE static void add_link(void)
{
    struct link *link = malloc(sizeof *link);
    link->next = chain;
    chain = link;
}

NOINLINE static void churn(size_t size)
{
    kept = malloc(size);
    kept = realloc(kept, 2 * size);
    free(kept);
}

static void (*volatile by_pointer)(size_t) = churn;

NOINLINE static void *work(void *unused)
{
    memprof_tag_push("work");
    for (size_t size = 100; size <= 300; size += 100)
        by_pointer(size);
    memprof_tag_pop();
    return unused;
}

#ifdef __linux__
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void spin(void)
{
    for (volatile long i = 0; i < 50000000; i++)
        continue;
}

NOINLINE static void go_on(const char *how)
{
    pthread_t thread;
    if (strcmp(how, "threads") == 0) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
        spin();
    } else if (strcmp(how, "fork") == 0 && fork() == 0) {
        work(NULL);
    } else if (strcmp(how, "kill") == 0) {
        raise(SIGKILL);
    }
    wait(NULL);
}
#endif

int main(int count, char **arguments)
{
    for (int i = 0; i < 5; i++)
        add_link();
    memprof_snapshot("linked");
    work(NULL);
    kept = carve(12);
    chain = NULL;
#ifdef __linux__
    go_on(count > 1 ? arguments[1] : "");
#else
    memprof_flush();
#endif
    return 0;
}
