/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A task that may touch only its stack runs, and the report says that it was left out. */
/* { dg-do run } */
/* { dg-require thumb2 } */
/* { dg-variants {-O0 -Os -O2 {-Os -fplugin-arg-memprof-mode=heap} {-Os -mcpu=cortex-m0plus}} } */
#include "cortex-m.h"

DECLARE_POOL

NOINLINE int leaf(int value)
{
    return value + 1;
}

NOINLINE int passes_on(int value)
{
    return leaf(value);
}

NOINLINE MEMPROF_ALLOC(1) void *take_slowly(size_t size)
{
    return (void *)(size + (size_t)leaf(0));
}

NOINLINE void drop_privilege(void)
{
    KEEP(leaf(0));
    SET_CONTROL(1);
    KEEP(leaf(0));
}

NOINLINE int task(int size)
{
    volatile char bytes[size];
    volatile float half = 0.5F;
    bytes[0] = (char)passes_on((int)(half + half));
    pool_give(pool_take(8, 0x100));
    KEEP(take_slowly(8));
    memprof_tag_push("tag");
    memprof_snapshot("snapshot");
    memprof_tag_pop();
    memprof_flush();
    return bytes[0];
}

void SVC_Handler(void)
{
    SET_MPU(0);
    SET_CONTROL(0);
}

ALLOCATING(afterwards, 8)

int main(void)
{
    SET_REGION(0, 0, 22, ANYONE_READS);
    SET_REGION(1, 0x20000000, 22, PRIVILEGED_ONLY);
    SET_REGION(2, (uintptr_t)__builtin_frame_address(0) & ~0xffffU, 16, ANYONE);
    SET_MPU(1);
    drop_privilege();
    int result = task(4);
    __asm__ volatile("svc 0" : : : "memory");
    CHECK(result == 2);
    KEEP(afterwards());
    return 0;
}

/* { dg-final { complete-is false } } */
/* { dg-final { path-is {afterwards main} allocations 1 } } */
/* { dg-final { scan-report {Unprivileged code was not recorded} } } */
