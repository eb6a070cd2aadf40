/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An allocator's hook flushes and returns, jumps out, or exits. A failure counts once, and later
   calls count although the stack still holds the call that was left. */
/* { dg-do run } */
/* { dg-require libc } */
/* { dg-variants {-Os {-O2 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

void _exit(int status);

enum { RETURNS = 100, JUMPS = 200, EXITS = 400 };
static void *target[5];

NOINLINE void on_failure(size_t size)
{
    if (size == JUMPS)
        __builtin_longjmp(target, 1);
    memprof_flush();
    if (size == EXITS)
        _exit(0);
}

NOINLINE MEMPROF_ALLOC(1) void *take(size_t size)
{
    if (size < RETURNS)
        return (void *)size;
    on_failure(size);
    return NULL;
}

NOINLINE void roomy(void)
{
    char untouched[400];
    KEEP(untouched);
    KEEP(take(8));
}

int main(void)
{
    KEEP(take(RETURNS));
    if (!__builtin_setjmp(target))
        KEEP(take(JUMPS));
    roomy();
    KEEP(take(EXITS));
    return 1;
}

/* { dg-final { path-is {roomy main} allocations 1 live_bytes 8 } } */
/* { dg-final { jq-is {[.faults[] | [.count, .bytes]] | sort} {[[1,100],[1,200],[1,400]]} } } */
