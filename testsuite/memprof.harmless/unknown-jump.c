/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An allocator leaves by a jump that is written in assembly. The next function has a frame that
   covers all those that were left. Without a result, nothing tells the compiler where it lands. */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-variants {-Os {-O2 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "cortex-m.h"

#include <memprof/storage.h>

static uint32_t buffer[10];
static volatile int has_jumped;

__attribute__((naked)) int mark(__attribute__((unused)) void *where)
{
    __asm__("mov r1, sp\n\tstm r0, {r1, r4-r11, lr}\n\tmovs r0, #0\n\tbx lr");
}

__attribute__((naked)) void go_back(__attribute__((unused)) void *where)
{
    __asm__("ldm r0, {r1, r4-r11, lr}\n\tmov sp, r1\n\tmovs r0, #1\n\tbx lr");
}

NOINLINE MEMPROF_ALLOC(1) void *take(size_t size)
{
    if (size > 50)
        go_back(buffer);
    return (void *)size;
}

NOINLINE void descend(void)
{
    has_jumped = 1;
    KEEP(take(100));
}

NOINLINE void roomy(int uses_pool)
{
    char untouched[300];
    KEEP(untouched);
    KEEP(uses_pool ? take(8) : malloc(4));
}

NOINLINE void seen(void)
{
    if (!mark(buffer))
        descend();
    roomy(1);
    KEEP(0);
}

NOINLINE void unseen(void)
{
    has_jumped = 0;
    mark(buffer);
    if (!has_jumped)
        descend();
    roomy(0);
    KEEP(0);
}

int main(void)
{
    seen();
    unseen();
    return 0;
}

/* { dg-final { path-is {roomy seen main} allocations 1 live_bytes 8 } } */
/* { dg-final { path-is {roomy unseen main} allocations 1 live_bytes 4 } } */
