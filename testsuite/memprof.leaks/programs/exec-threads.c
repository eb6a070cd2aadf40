/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls exec while other threads run. Each has lost 100 bytes, and holds a block in a register.
   The first calls fail, and no thread may notice those. */
#define SPARED_WORDS 112
#include "lose.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t is_ready;
static int ends[2];
static long sleeper_id;
static atomic_uint turns;

static void *run(void *sleeps)
{
    void *in_register = calloc(1, 20);
    lose();
    free(calloc(1, 1));
    if (sleeps)
        sleeper_id = syscall(SYS_gettid);
    sem_post(&is_ready);
    if (!sleeps)
        for (;; turns++)
            KEEP(in_register);
    for (char byte;; sem_post(&is_ready)) {
        CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1) == 1);
        CHECK(read(ends[0], &byte, 1) == 1);
        KEEP(in_register);
    }
    return NULL;
}

static void await_sleep(void)
{
    char path[64], text[64] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", sleeper_id);
    while (!strstr(text, ") S")) {
        usleep(1000);
        int file = open(path, O_RDONLY);
        CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    }
}

int main(int count, char **words)
{
    pthread_t sleeper, spinner;
    CHECK(sem_init(&is_ready, 0, 0) == 0 && pipe(ends) == 0);
    pthread_create(&sleeper, NULL, run, &sleeper);
    pthread_create(&spinner, NULL, run, NULL);
    sem_wait(&is_ready);
    sem_wait(&is_ready);
    for (int i = 1; i < count; i++) {
        await_sleep();
        CHECK(execlp(words[i], words[i], NULL) == -1 && errno == ENOENT);
        CHECK(write(ends[1], "", 1) == 1);
        sem_wait(&is_ready);
        for (unsigned before = turns; turns == before;)
            usleep(1000);
    }
    return execlp("true", "true", NULL);
}
