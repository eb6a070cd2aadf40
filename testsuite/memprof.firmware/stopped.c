/* SPDX-License-Identifier: GPL-3.0-or-later */
/* It is no fault to free a block that was made while recording was stopped. */
/* { dg-do run } */
/* { dg-variants {-Os {-Os -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

ALLOCATING(take, 10)

int main(void)
{
    memprof_stop();
    void *unseen = take();
    memprof_start();
    free(unseen);
    free(take());
    return 0;
}

/* { dg-final { heap-is allocations 1 frees 1; jq-is {.faults | length} 0 } } */
