/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Spends 30 ms in before, meets the obstacle that its argument names, and spends 90 ms in after.
   Some obstacles spend 90 ms in hidden, where no sample can come. */
#include "../spin.h"

#include <aio.h>
#include <fcntl.h>
#include <mqueue.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

static sem_t done;

static NOINLINE void before(void)
{
    SPIN(30);
}

static NOINLINE void after(void)
{
    SPIN(90);
}

static NOINLINE void hidden(void)
{
    SPIN(90);
}

static void notified(union sigval unused)
{
    (void)unused;
    SPIN(60);
    sem_post(&done);
}

static struct sigevent by_thread = {.sigev_notify = SIGEV_THREAD,
                                    .sigev_notify_function = notified};

static void aio(void)
{
    static char byte;
    struct aiocb request = {open("/dev/zero", O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1};
    CHECK(aio_read(&request) == 0);
    CHECK(aio_suspend(&(const struct aiocb *){&request}, 1, NULL) == 0);
}

static void timer(void)
{
    timer_t id;
    CHECK(timer_create(CLOCK_MONOTONIC, &by_thread, &id) == 0);
    CHECK(timer_settime(id, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    CHECK(sem_wait(&done) == 0);
}

/* libc starts its thread before it finds that there is no such queue. */
static void queue(void)
{
    CHECK(mq_notify(-1, &by_thread) != 0);
}

static void address(void)
{
    struct gaicb request = {"127.0.0.1", NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}};
    CHECK(getaddrinfo_a(GAI_WAIT, &(struct gaicb *){&request}, 1, NULL) == 0);
}

static int nothing(void *unused)
{
    return unused != NULL;
}

static void c11(void)
{
    thrd_t thread;
    CHECK(thrd_create(&thread, nothing, NULL) == thrd_success);
    CHECK(thrd_join(thread, NULL) == thrd_success);
}

static void *sleeps(void *unused)
{
    pause();
    return unused;
}

static void cancel(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, sleeps, NULL) == 0 && setuid(getuid()) == 0);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
}

static void destroy(void *unused)
{
    (void)unused;
    SPIN(60);
}

static void *sets_key(void *key)
{
    CHECK(pthread_setspecific(*(pthread_key_t *)key, key) == 0);
    return NULL;
}

static void destructor(void)
{
    pthread_key_t key;
    pthread_t thread;
    CHECK(pthread_key_create(&key, destroy) == 0);
    CHECK(pthread_create(&thread, NULL, sets_key, &key) == 0 && pthread_join(thread, NULL) == 0);
}

static void reset(void)
{
    static const long default_action[8];
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
}

static void block(void)
{
    uint64_t all = UINT64_MAX, old;
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all) == 0);
    hidden();
    sigset_t none;
    sigemptyset(&none);
    CHECK(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof all) == 0);
}

/* setcontext changes the mask where the runtime cannot see it. */
static void context(void)
{
    static ucontext_t place;
    static volatile int visits;
    getcontext(&place);
    if (++visits == 2)
        hidden();
    memset(&place.uc_sigmask, visits == 1 ? 0xff : 0, sizeof place.uc_sigmask);
    if (visits < 3)
        setcontext(&place);
}

static void in_handler(int number)
{
    (void)number;
    SPIN(3);
}

static void handler(void)
{
    struct sigaction action = {.sa_handler = in_handler};
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    FOR_MILLISECONDS(90)
    CHECK(raise(SIGUSR1) == 0);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*meet)(void);
    } obstacles[] = {
        {"aio", aio},         {"timer", timer},     {"queue", queue},          {"address", address},
        {"c11", c11},         {"cancel", cancel},   {"reset", reset},          {"block", block},
        {"context", context}, {"handler", handler}, {"destructor", destructor}};
    CHECK(count == 2 && sem_init(&done, 0, 0) == 0);
    before();
    for (size_t i = 0; i < sizeof obstacles / sizeof *obstacles; i++)
        if (strcmp(obstacles[i].name, arguments[1]) == 0)
            obstacles[i].meet();
    after();
}
