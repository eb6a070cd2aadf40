/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Totals, events and the minimal build give the same heap. The buffers are
   small, so events are sent many times and the cache of paths starts again. */
/* { dg-do run } */
/* { dg-variants {-Os {-O2 -DEVENTS} {-Os -DMINIMAL -fplugin-arg-memprof-mode=heap -lmemprof-minimal}} } */
#include "heap.h"

#if defined MINIMAL
#define MEMPROF_EVENT_BYTES 128
#include <memprof/minimal.h>
#elif defined EVENTS
#define MEMPROF_RAM 4096
#include <memprof/storage.h>
#else
#define MEMPROF_KEEP_EVENTS 0
#include <memprof/storage.h>
#endif

ALLOCATING(small, 10)
ALLOCATING(large, 200)
ALLOCATING(impossible, TOO_MUCH)

NOINLINE void use(void *(*source)(void), int depth)
{
    if (depth)
        use(source, depth - 1);
    else
        free(source());
    KEEP(depth);
}

NOINLINE void *resize(void *block, size_t size)
{
    return realloc(block, size);
}

int main(void)
{
    void *kept = small();
    for (int i = 0; i < 30; i++)
        use(i % 2 ? small : large, i % 3);
    memprof_flush();
    CHECK(!impossible() && !resize(kept, TOO_MUCH));
    KEEP(resize(kept, 50));
    free(resize(NULL, 5));
    return 0;
}

/* { dg-final { heap-is allocations 33 frees 32 bytes_allocated 3215 peak_bytes 210 live_bytes 50 } } */
/* { dg-final { path-is {small main} allocations 1 peak_bytes 10 live_bytes 0 } } */
/* { dg-final { path-is {large use main} allocations 5 peak_bytes 200 } } */
/* { dg-final { path-is {small use use main} allocations 5 } } */
/* { dg-final { path-is {large use use use main} allocations 5 peak_bytes 0 } } */
/* { dg-final { path-is {resize main} allocations 2 live_bytes 50 } } */
/* { dg-final { jq-is {[.faults[].frames | map(.function)] | sort} {[["impossible","main"],["resize","main"]]} } } */
