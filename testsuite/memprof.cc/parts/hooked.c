/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recursion, an inlined function, a jump and a thread, for -finstrument-functions. */
#include "check.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf back;

static inline void take(void)
{
    KEEP(malloc(12));
}

NOINLINE static void descend(int depth)
{
    char room[2000];
    KEEP(room);
    if (depth)
        descend(depth - 1);
    else
        take();
    take();
}

NOINLINE static void escape(void)
{
    take();
    longjmp(back, 1);
}

static void *in_thread(void *unused)
{
    take();
    return unused;
}

int main(void)
{
    pthread_t thread;
    descend(1);
    if (!setjmp(back))
        escape();
    take();
    pthread_create(&thread, NULL, in_thread, NULL);
    return pthread_join(thread, NULL);
}
