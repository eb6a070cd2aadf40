/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Pausing, tags, snapshots, a declared heap, and who held the heap at a failure. */
/* { dg-do run } */
/* { dg-variants {-Os {-O2 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

ALLOCATING(holder, 100)
ALLOCATING(unseen, 7)
ALLOCATING(tagged, 30)
ALLOCATING(impossible, TOO_MUCH)

static inline MEMPROF_ALLOC(1) void *carve(size_t size)
{
    return (char *)malloc(size + 8) + 8;
}

NOINLINE void carver(void)
{
    KEEP(carve(12));
}

int main(void)
{
    void *held = holder();
    memprof_snapshot("loaded");
    for (volatile int i = 0; i < 10; i++) {
        CHECK(!impossible());
        memprof_flush(); /* events then number their paths afresh */
    }
    memprof_stop();
    void *paused = unseen();
    free(held);
    memprof_start();
    KEEP(paused);
    memprof_tag_push("outer");
    memprof_tag_push("inner");
    KEEP(tagged());
    memprof_tag_pop();
    memprof_tag_pop();
    carver();
    memprof_mark("done");
    return 0;
}

/* { dg-final { heap-is allocations 3 frees 1 live_bytes 50; no-path {unseen main} } } */
/* { dg-final { jq-is {.paths[] | select(.heap == "pool") | [.live_bytes, .frames[].function]} {[12,"carver","main"]} } } */
/* { dg-final { jq-is {.paths[] | select(.frames[0].function == "tagged") | .tag} outer/inner } } */
/* { dg-final { jq-is {[.faults[] | [.count, .bytes, .frames[].function]]} {[[10,2684354560,"impossible","main"]]} } } */
/* { dg-final { jq-is {[.markers[] | [.name, .live_bytes, .frames[0].function]]} {[["loaded",100,null],["",100,"impossible"],["done",50,null]]} } } */
/* { dg-final { jq-is {[.paths[.markers[0, 1].holdings[].path].frames[0].function]} {["holder","holder"]} } } */
/* { dg-final { if {![variant-has KEEP_EVENTS]} { load-report memprof.cap --elf case --from loaded --until done; heap-is allocations 2; jq-is {[.markers[].kind]} {["snapshot","failure","mark"]} } } } */
