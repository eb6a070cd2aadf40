/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "check.h"
#include "library.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

static NOINLINE void on_event(size_t size)
{
    kept = malloc(size);
    kept = malloc(size);
}

static NOINLINE void through_loop(size_t size)
{
    main_loop(on_event, size, 1);
    KEEP(0);
}

static NOINLINE int compare(const void *left, const void *right)
{
    kept = malloc(9);
    return *(const int *)left - *(const int *)right;
}

static NOINLINE void serve(int turn)
{
    int pair[] = {2, 1};
    handshake(1, turn % 4 == 0);
    by_tail_call(2);
    under_alloca(3);
    under_realigned(4);
    under_large_frame(5);
    under_signal(6);
    copy_name("seven!");
    main_loop(on_event, 8, turn % 4 == 0);
    qsort(pair, 2, sizeof *pair, compare);
    kept = strdup("ten bytes");
    KEEP(0);
}

static NOINLINE void *in_thread(void *unused)
{
    through_loop(11);
    return unused;
}

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1) {
        compute();
        return 0;
    }
    for (int turn = 0; turn < 100; turn++)
        serve(turn);
    under_recursion(12, 300);
    under_recursion(13, 5000);
    pthread_t thread;
    return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL);
}
