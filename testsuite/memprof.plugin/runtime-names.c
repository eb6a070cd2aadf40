/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A call through a pointer reaches an interceptor, which goes by the name that the program used. */
/* { dg-do run } */
/* { dg-options -pthread } */
/* { dg-variants {-O2 {-O2 -static}} } */
#include <check.h>
#include <pthread.h>
#include <stdlib.h>

void *(*volatile allocate)(size_t) = malloc;
void (*volatile release)(void *) = free;

int main(void)
{
    release(allocate(1));
    /* The runtime's code is all that this thread's block has for a caller. */
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, (void *(*)(void *))(void (*)(void))malloc, (void *)77) ==
          0);
    return pthread_join(thread, NULL);
}
/* { dg-final { arc-is main malloc 1; arc-is main free 1 } } */
/* { dg-final { jq-is {.paths[] | select(.live_bytes == 77).origin.function} (memprof) } } */
