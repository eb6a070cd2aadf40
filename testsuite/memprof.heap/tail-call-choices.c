/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where several chains of tail calls join two frames, each block has the one that it came by. */
/* { dg-do run } */
/* { dg-require linux } */
/* { dg-variants {-O2 -Os {-O2 -flto} {-O2 -fplugin-arg-memprof-mode=heap}} } */
#include "check.h"

#include <pthread.h>
#include <stdlib.h>

static volatile int effect;

NOINLINE void take(int size)
{
    KEEP(malloc((size_t)size));
}

NOINLINE void shared(int size)
{
    take(size + 1);
}

NOINLINE void left(int size)
{
    shared(size + 10);
}

NOINLINE void right(int size)
{
    shared(size + 20);
}

NOINLINE void fork_in_the_road(int size)
{
    if (size % 200)
        left(size);
    else
        right(size);
}

NOINLINE void on_read(int size)
{
    take(size + 2);
}

NOINLINE void on_write(int size)
{
    shared(size + 3);
}

static void (*volatile handlers[])(int) = {on_read, on_write, take};

NOINLINE void dispatch(int event)
{
    handlers[event](1000);
}

NOINLINE void *work(void *size)
{
    take((int)(size_t)size);
    effect++;
    return NULL;
}

NOINLINE void *thread_start(void *size)
{
    return work((char *)size + 1);
}

static void first_at_exit(void)
{
    left(7000);
}

static void second_at_exit(void)
{
    right(8000);
}

int main(void)
{
    for (volatile int round = 0; round < 100; round++) {
        for (volatile int i = 1; i <= 2; i++)
            fork_in_the_road(100 * i);
        for (volatile int i = 0; i < 3; i++) {
            handlers[i](500);
            dispatch(i);
        }
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, thread_start, (void *)60) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(atexit(first_at_exit) == 0 && atexit(second_at_exit) == 0);
    return 0;
}

/* { dg-final { path-is {take shared left fork_in_the_road main} bytes_allocated 11100 } } */
/* { dg-final { path-is {take shared right fork_in_the_road main} bytes_allocated 22100 } } */
/* { dg-final { path-is {take on_read main} bytes_allocated 50200 } } */
/* { dg-final { path-is {take shared on_write main} bytes_allocated 50400 } } */
/* { dg-final { path-is {take main} bytes_allocated 50000 } } */
/* { dg-final { path-is {take on_read dispatch main} bytes_allocated 100200 } } */
/* { dg-final { path-is {take shared on_write dispatch main} bytes_allocated 100400 } } */
/* { dg-final { path-is {take dispatch main} bytes_allocated 100000 } } */
/* { dg-final { path-is {take work thread_start} bytes_allocated 61 } } */
/* { dg-final { path-is {take shared left first_at_exit} bytes_allocated 7011 } } */
/* { dg-final { path-is {take shared right second_at_exit} bytes_allocated 8021 } } */
