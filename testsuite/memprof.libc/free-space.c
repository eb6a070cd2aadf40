/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Freed blocks hide no leak, in any of malloc's sizes. What libc allocates for itself, such as the
   first thread's variables, still holds roots. */
/* { dg-do run } */
#include "check.h"

#include <stdlib.h>

enum { HOLDERS = 40 };

static __thread void *volatile held_by_thread[500];
static void *volatile neighbours[30][HOLDERS / 2];

static NOINLINE void *lose(void)
{
    return calloc(1, 3);
}

static NOINLINE void *keep(void)
{
    return calloc(1, 5);
}

static NOINLINE void free_every_other(int round, size_t size)
{
    void *volatile *volatile holders[HOLDERS];
    for (int i = 0; i < HOLDERS; i++)
        holders[i] = i % 5 ? calloc(1, size) : aligned_alloc(64, (size + 63) / 64 * 64);
    for (int i = 0; i < HOLDERS; i += 2) {
        neighbours[round][i / 2] = (void *)holders[i + 1];
        holders[i][size / sizeof(void *) - 1] = lose();
    }
    for (int i = 0; i < HOLDERS; i += 2)
        free((void *)holders[i]);
}

int main(void)
{
    size_t size = 40;
    for (int round = 0; round < 30; round++, size += size / 3)
        free_every_other(round, size);
    /* Their unwritten parts could hide a leak. */
    for (int round = 0, bytes = 40; round < 30; round++, bytes += bytes / 3)
        for (int i = 2; i < HOLDERS / 2; i += 5)
            __builtin_memset(neighbours[round][i], 0, (size_t)(bytes + 63) / 64 * 64);
    held_by_thread[499] = keep();
    return 0;
}

/* { dg-final { path-is {lose free_every_other main} lost_blocks 600 } } */
/* { dg-final { path-is {keep main} live_blocks 1 lost_blocks 0; heap-is leaked_blocks 600 } } */
