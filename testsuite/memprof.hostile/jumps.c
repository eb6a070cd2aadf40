/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Frames that a jump passes over are gone, whether it lands in probed code or not. */
/* { dg-do run } */
/* { dg-variants {-O0 {-O2 -D_FORTIFY_SOURCE=2} {-Os -static -DALL_COLD}} } */
#include "hostile.h"

#include <setjmp.h>

enum { ROUNDS = 1000 };

static jmp_buf plain;
static sigjmp_buf masked;

NOINLINE static void dive(int depth, int kind)
{
    if (depth > 0)
        CALL(dive(depth - 1, kind));
    else if (kind == 0)
        longjmp(plain, 1);
    else if (kind == 1)
        _longjmp(plain, 1);
    else if (kind == 2)
        siglongjmp(masked, 1);
}

NOINLINE static void after(void)
{
    LARGE_FRAME;
    LEAK(10);
}

#define LAND(kind)                                                                                 \
    if ((kind) < 2) {                                                                              \
        if (setjmp(plain) == 0)                                                                    \
            dive(3, kind);                                                                         \
    } else if (sigsetjmp(masked, 1) == 0) {                                                        \
        dive(3, kind);                                                                             \
    }                                                                                              \
    CALL(after())

NOINLINE static void probed(int kind)
{
    LAND(kind);
}

UNPROBED static void unprobed(int kind)
{
    LAND(kind);
}

int main(void)
{
    for (int i = 0; i < 3 * ROUNDS; i++) {
        probed(i % 3);
        unprobed(i % 3);
    }
    return 0;
}

/* { dg-final { path-is {after probed main} allocations 3000 live_bytes 30000 } } */
/* { dg-final { path-is {after main} allocations 3000 live_bytes 30000 } } */
/* { dg-final { calls-are dive 24000 after 6000; arc-is dive dive 18000 } } */
