/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Nothing is held by a thread that has ended, by an idle alternate stack or by a finished fiber. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-options "-pthread -Wl,--no-warn-rwx-segments" } PowerPC's static makecontext has one. */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static __thread void *volatile own;
static long unjoined_thread;

static void *joined(void *unused)
{
    (void)unused;
    own = calloc(1, 1);
    return calloc(1, 20);
}

static void *never_joined(void *has_result)
{
    void *result = calloc(1, 5);
    unjoined_thread = syscall(SYS_gettid);
    sem_post(has_result);
    return result;
}

static NOINLINE void lose(size_t size)
{
    void *volatile deep[100] = {calloc(1, size)};
    KEEP(deep);
}

static void handler(int signal)
{
    (void)signal;
    lose(300);
}

static void fiber(void)
{
    lose(4000);
}

int main(void)
{
    static char alternate[64 << 10], fiber_stack[64 << 10];
    static ucontext_t first, second;
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGUSR1,
              &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_SIGINFO},
              NULL);
    raise(SIGUSR1);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);

    getcontext(&second);
    second.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    second.uc_link = &first;
    makecontext(&second, fiber, 0);
    swapcontext(&first, &second);

    pthread_t thread;
    static sem_t has_result;
    sem_init(&has_result, 0, 0);
    pthread_create(&thread, NULL, never_joined, &has_result);
    sem_wait(&has_result);
    /* Until it has ended, its frames are live and may hold old pointers. */
    while (syscall(SYS_tgkill, getpid(), unjoined_thread, 0) == 0)
        usleep(1000);
    pthread_create(&thread, NULL, joined, NULL);
    pthread_join(thread, NULL);
    return 0;
}

/* { dg-final { path-is {joined} lost_bytes 21; path-is {never_joined} lost_bytes 0 } } */
/* { dg-final { path-is {lose handler ...} lost_bytes 300 } } */
/* { dg-final { path-is {lose fiber ...} lost_bytes 4000 } } */
/* { dg-final { heap-is lost_bytes 4321 } } */
