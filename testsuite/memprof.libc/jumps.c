/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A jump leaves the frames that it passes, whatever the layout of libc's buffer. */
/* { dg-do run } */
#include "check.h"

#include <memprof.h>
#include <setjmp.h>
#include <stdlib.h>

static sigjmp_buf target;

static NOINLINE void jump(int depth)
{
    if (depth == 0)
        siglongjmp(target, 1);
    if (depth > 0)
        jump(depth - 1);
    KEEP(depth);
}

static NOINLINE MEMPROF_EXCLUDE void land(void)
{
    if (!sigsetjmp(target, 1))
        jump(3);
    KEEP(malloc(9));
}

int main(void)
{
    land();
    KEEP(target);
    return 0;
}

/* { dg-final { jq-is {[.paths[] | select(.bytes_allocated == 9).frames[].function] - ["land"]} {["main"]} } } */
