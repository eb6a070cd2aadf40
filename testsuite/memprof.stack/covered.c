/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls that end where probes or the runtime write too. */
/* { dg-do run } */
/* { dg-options -Wl,-z,now } */
/* { dg-variants {-O0 -O2} } */
#include "paint.h"

#include <setjmp.h>

static void *volatile block;
static jmp_buf target;
static volatile int levels = 60;

NOINLINE static void allocates(void)
{
    CALL(free(block = malloc(300)));
}

NOINLINE static void jump(void)
{
    if (levels)
        longjmp(target, 1);
}

NOINLINE static void jumps(void)
{
    if (setjmp(target) == 0)
        jump();
}

UNPROBED NOINLINE static void takes(size_t size)
{
    char *bytes = __builtin_alloca(size);
    FILL(bytes, size);
}

NOINLINE static void recurse(int depth, size_t size)
{
    if (depth > 0)
        CALL(recurse(depth - 1, size));
    else if (size > 0)
        CALL(takes(size));
}

NOINLINE static void takes_a_page(void)
{
    CALL(takes(4096));
}

/* The second call needs more, but ends in the buffer of the first, and writes the same there. */
NOINLINE static void rewrites(void)
{
    CALL(recurse(levels, 2400));
    CALL(takes_a_page());
}

NOINLINE static void large_frames(int depth)
{
    char bytes[200];
    FILL(bytes, sizeof bytes);
    if (depth > 0)
        CALL(large_frames(depth - 1));
}

NOINLINE static void always_calls(void)
{
    CALL(takes(6000));
}

NOINLINE static void small_frames(int depth)
{
    if (depth > 0)
        CALL(small_frames(depth - 1));
    else
        CALL(always_calls());
}

/* The deepest call has no counter, and is not made from the deepest frames that have probes. */
NOINLINE static void uncounted(void)
{
    CALL(large_frames(20));
    CALL(small_frames(levels));
}

/* Most of the recursion's records survive in its frame. */
UNPROBED NOINLINE static void skips(void)
{
    volatile char bytes[4000];
    FILL(bytes, 200);
    FILL(bytes + sizeof bytes - 200, 200);
}

NOINLINE static void survives(void)
{
    CALL(recurse(levels + 40, 0));
    CALL(skips());
}

static const struct test tests[] = {{"rewrites", rewrites},   {"uncounted", uncounted},
                                    {"survives", survives},   {"new_arena", allocates},
                                    {"allocates", allocates}, {"jumps", jumps}};

int main(void)
{
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        run_in_thread(&tests[i], NULL);
    return 0;
}

/* { dg-final { peaks-match-paint } } */
/* { dg-final { peak-path-is allocates {malloc allocates run_test} } } */
