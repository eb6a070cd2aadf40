/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tasks that run the same code have their own counts, also after one took the room of another. */
/* { dg-do run } */
/* { dg-variants {-Os {-Os -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

NOINLINE void work(int blocks)
{
    while (blocks--) {
        void *block = malloc(10);
        KEEP(block);
        free(block);
    }
}

int main(void)
{
    static const char *const names[] = {"one", "two", "three"};
    static char boss, worker;
    memprof_task_create(&boss, "boss");
    for (volatile int i = 0; i < 3; i++) {
        memprof_task_create(&worker, names[i]);
        memprof_task_switch(&worker);
        work(i + 1);
        memprof_task_switch(&boss);
        memprof_task_delete(&worker);
    }
    return 0;
}

/* { dg-final { complete-is true } } */
/* { dg-final { jq-is {[.threads[] | select(.allocations > 0) | [.allocations, .name]] | sort} {[[1,"one"],[2,"two"],[3,"three"]]} } } */
