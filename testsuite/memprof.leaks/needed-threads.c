/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The last steps of exit wait for a thread, whose sleep the search must never cut short. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options {-pthread -D_GNU_SOURCE} } */
/* { dg-output {^handler served\nstream served\n$} } */
#include "check.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int requests[2];
static sem_t is_served;

static void *serve(void *unused)
{
    for (char byte;;) {
        CHECK(poll(&(struct pollfd){requests[0], POLLIN, 0}, 1, -1) == 1);
        CHECK(read(requests[0], &byte, 1) == 1);
        sem_post(&is_served);
    }
    return unused;
}

static void ask(const char *who)
{
    CHECK(write(requests[1], "", 1) == 1);
    sem_wait(&is_served);
    dprintf(STDOUT_FILENO, "%s served\n", who);
}

static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
    (void)bytes;
    ask(cookie);
    return (ssize_t)size;
}

static void last_handler(int status, void *who)
{
    CHECK(status == 0);
    ask(who);
}

/* As a library's constructor does, this comes before libc has the destructors registered. */
static void register_early(void)
{
    on_exit(last_handler, "handler");
}
static void (*const early)(void) __attribute__((used, section(".preinit_array"))) = register_early;

static void *lose(void *unused)
{
    KEEP(calloc(1, 100));
    return unused;
}

int main(void)
{
    pthread_t thread;
    CHECK(pipe(requests) == 0);
    sem_init(&is_served, 0, 0);
    pthread_create(&thread, NULL, serve, NULL);
    pthread_create(&thread, NULL, lose, NULL);
    pthread_join(thread, NULL);
    CHECK(write(requests[1], "", 1) == 1);
    sem_wait(&is_served);
    fputs("text", fopencookie("stream", "w", (cookie_io_functions_t){.write = write_stream}));
    return 0;
}

/* { dg-final { heap-is lost_bytes 100 } } */
