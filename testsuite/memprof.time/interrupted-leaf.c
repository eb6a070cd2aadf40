/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler's time is under the function that it interrupted, even one that makes no call. */
/* { dg-do run } */
#include "spin.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char *page;

static void handler(int number, siginfo_t *information, void *ucontext)
{
    SPIN(200);
    CHECK(mprotect((void *)page, 1, PROT_WRITE) == 0);
}

static NOINLINE void store(void)
{
    *page = 1;
}

static void (*volatile pointer)(void) = store;

int main(void)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pointer();
    SPIN(200);
}

/* { dg-final { path-share-is {handler store:20 main:30} 50 10 } } */
