/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Another process keeps stopping, or signalling, one that waits. */
#include "check.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static volatile int handled;

static void note(int signal)
{
    handled = signal;
}

/* Long in the kernel before it sleeps, which is when a tick must come. */
static int waits_wrongly(const char *call)
{
    static struct pollfd many[900];
    static sem_t never;
    enum { COUNT = sizeof many / sizeof *many };
    for (int i = 0; i < COUNT; i++)
        many[i] = (struct pollfd){9, POLLIN, 0};
    struct timespec moment = {0, 300000};
    if (strcmp(call, "poll") == 0)
        return poll(many, COUNT, 1) != 0;
    if (strcmp(call, "ppoll") == 0)
        return ppoll(many, COUNT, &moment, NULL) != 0;
    if (strcmp(call, "others") == 0) {
        int wrong = nanosleep(&moment, NULL) || pselect(0, NULL, NULL, NULL, &moment, NULL);
        clock_gettime(CLOCK_REALTIME, &moment);
        moment.tv_nsec = (moment.tv_nsec + 300000) % 1000000000;
        return wrong || (sem_timedwait(&never, &moment) && errno == EINTR);
    }
    /* With either mask, it must end when a handler has run, and only then. */
    sigset_t none = {0};
    handled = 0;
    int result = ppoll(many, COUNT, &(struct timespec){5, 0}, &none);
    return result != -1 || !handled;
}

int main(int count, char **words)
{
    int ends[2], wrong = 0, is_signalled = strstr(words[1], "signal") != NULL;
    CHECK(count == 3 && pipe(ends) == 0 && dup2(ends[0], 9) == 9);
    signal(SIGUSR1, note);
    sigset_t mask = {0};
    if (strcmp(words[1], "masked-signal") == 0)
        sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_BLOCK, &mask, NULL);
    pid_t parent = getpid();
    if (fork() == 0) {
        while (getppid() == parent && kill(parent, is_signalled ? SIGUSR1 : SIGSTOP) == 0) {
            usleep(50);
            kill(parent, SIGCONT);
            usleep(150);
        }
        _exit(0);
    }
    pthread_t thread;
    if (strcmp(words[2], "threaded") == 0)
        CHECK(pthread_create(&thread, NULL, (void *(*)(void *))(void (*)(void))getpid, NULL) == 0 &&
              pthread_join(thread, NULL) == 0);
    for (time_t start = time(NULL); clock() < CLOCKS_PER_SEC / 10 && time(NULL) < start + 5;)
        wrong += waits_wrongly(words[1]);
    printf("wrong: %d", wrong);
    return 0;
}
