/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Freeing an arena, a range or a whole heap leaves all other blocks, even those
   of another heap at the same addresses. */
/* { dg-do run } */
/* { dg-variants {-Os -O2 {-Os -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

DECLARE_POOL
#define ARENAS NOINLINE MEMPROF_HEAP("arenas")

ARENAS MEMPROF_ALLOC(2) MEMPROF_ARENA(1) void *take(int arena, size_t size, uintptr_t address)
{
    KEEP(arena + size);
    return (void *)address;
}

ARENAS MEMPROF_REALLOC(1, 2) void *grow(char *block, size_t size)
{
    KEEP(size);
    return block + 0x1000;
}

ARENAS MEMPROF_FREE_ALL MEMPROF_ARENA(1) void clear(int arena)
{
    KEEP(arena);
}

ARENAS MEMPROF_FREE_RANGE(1, 2) void release(char *start, size_t size)
{
    KEEP(start + size);
}

NOINLINE MEMPROF_FREE_ALL void empty_pool(void)
{
    KEEP(0);
}

int main(void)
{
    KEEP(pool_take(1000, 0x100));
    KEEP(pool_take(2000, 0x200));
    KEEP(take(1, 1, 0x100));
    KEEP(grow(take(1, 1, 0x110), 2));
    KEEP(take(2, 4, 0x200));
    KEEP(take(2, 8, 0x210));
    KEEP(take(2, 16, 0x220));
    clear(1);
    KEEP(take(3, 32, 0x100));
    clear(1);
    release((char *)0x200, 0x20);
    release((char *)0x220, 0);
    memprof_snapshot("pool is whole");
    empty_pool();
    return 0;
}

/* { dg-final { complete-is true } } */
/* { dg-final { jq-is {[.markers[0].holdings[].live_bytes] | sort} {[16,32,1000,2000]} } } */
/* { dg-final { jq-is {[.paths[] | select(.live_blocks > 0) | .live_bytes] | sort} {[16,32]} } } */
/* { dg-final { jq-is {.faults | length} 0 } } */
