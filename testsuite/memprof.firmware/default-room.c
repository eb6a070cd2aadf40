/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The default RAM has room for all of this at once, and leaves room for a program in 16 KiB. */
/* { dg-do run } */
/* { dg-variants {-Os -O2} } */
#include "heap.h"

#include <memprof/storage.h>

DECLARE_POOL
static uintptr_t next_address;

NOINLINE MEMPROF_ALLOC(1) MEMPROF_HEAP("second") void *second_take(size_t size)
{
    return (void *)size;
}

/* Each depth is a path. Their blocks of no bytes belong in a snapshot too. */
NOINLINE void descend(int depth, int blocks)
{
    while (blocks--)
        KEEP(pool_take(depth ? 8 : 0, next_address += 8));
    if (depth)
        descend(depth - 1, 4);
    KEEP(depth);
}

int main(void)
{
    static const char *const tasks[] = {"sensors", "radio", "display", "storage", "housekeeping"};
    for (size_t i = 0; i < 5; i++)
        memprof_task_create(&tasks[i], tasks[i]);
    descend(14, 4);
    descend(14, 4);
    KEEP(second_take(1));
    for (volatile int i = 0; i < 7; i++)
        KEEP(malloc(1));
    memprof_mark("the first of four markers");
    memprof_mark("the second");
    memprof_mark("the third");
    memprof_snapshot("the last");
    return 0;
}

/* { dg-final { complete-is true } } */
/* { dg-final { jq-is {[(.paths, .threads, .markers, .markers[3].holdings | length), ([.paths[].live_blocks] | add)]} {[32,6,4,32,128]} } } */
