/* SPDX-License-Identifier: GPL-3.0-or-later */
/* With too little room, totals stay right or the report says what is missing. */
/* { dg-do run } */
/* { dg-variants {{-Os -DMEMPROF_MAX_STEPS=64 -DMEMPROF_MAX_PATHS=2} {-Os -DMEMPROF_MAX_STEPS=6} {-Os -DMEMPROF_MAX_FRAMES=3} {-Os -DMEMPROF_MAX_ARCS=4} {-Os -DMEMPROF_MAX_BLOCKS=5}} } */
#include "heap.h"

#include <memprof/storage.h>

ALLOCATING(take, 10)

NOINLINE void *descend(int depth)
{
    void *block = depth ? descend(depth - 1) : take();
    KEEP(block);
    return block;
}

int main(void)
{
    void *blocks[6];
    for (int depth = 0; depth < 6; depth++)
        blocks[depth] = descend(5 - depth);
    for (int depth = 1; depth < 6; depth++)
        free(blocks[depth]);
    return 0;
}

/* { dg-final { complete-is false; heap-is live_bytes 10 live_blocks 1; names-full-table } } */
/* { dg-final { if {[variant-has BLOCKS]} { heap-is allocations 5 frees 4; scan-report {2 heap operations} } else { heap-is allocations 6 frees 5 peak_bytes 60 } } } */
/* { dg-final { if {[variant-has ARCS]} { path-is {take descend main} allocations 1 } } } */
