/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Pointers that glibc keeps or copies by the way do not keep a block reachable. */
/* { dg-do run } */
#include "hostile.h"

#include <signal.h>

enum { CACHED = 7 };

static struct sigaction old;

/* The header of a free chunk begins inside the block before it, and a fast bin points there. */
NOINLINE static void lose_before_fast_bin(void)
{
    void *cached[CACHED];
    for (int i = 0; i < CACHED; i++)
        KEEP(cached[i] = malloc(5 * sizeof(long)));
    LEAK(3 * sizeof(long));
    void *next = malloc(5 * sizeof(long));
    KEEP(next);
    for (int i = 0; i < CACHED; i++)
        free(cached[i]);
    CALL(free(next));
}

NOINLINE static void lose_on_stack(void)
{
    void *volatile copies[512];
    copies[0] = malloc(100);
    for (int i = 1; i < 512; i++)
        copies[i] = copies[0];
}

NOINLINE static void *in_other_arena(void *unused)
{
    void *block = malloc(1);
    KEEP(block);
    free(block);
    return unused;
}

int main(void)
{
    CHECK(sigaction(SIGUSR1, NULL, &old) == 0);
    lose_on_stack();
    CHECK(sigaction(SIGUSR1, NULL, &old) == 0);
    join_thread(start_thread(in_other_arena, NULL));
    lose_before_fast_bin();
    return 0;
}

/* { dg-final { path-is {lose_on_stack main} lost_blocks 1 } } */
/* { dg-final { path-is {lose_before_fast_bin main} lost_blocks 1 } } */
