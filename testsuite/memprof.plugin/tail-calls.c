/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options -Wl,-z,now } */
/* { dg-variants {-O2 -Os {-O2 -flto}} } */
#include "programs/leak.h"

#if __has_attribute(musttail)
#define MUST_TAIL __attribute__((musttail))
#else
#define MUST_TAIL
#endif

static int is_odd(int number);
static int (*volatile odd_test)(int) = is_odd;

NOINLINE static int is_even(int number)
{
    if (number == 0)
        return 1;
    MUST_TAIL return odd_test(number - 1);
}

NOINLINE static int is_odd(int number)
{
    if (number == 1)
        LEAK(1);
    MUST_TAIL return is_even(number - 1);
}

NOINLINE static void *wrapper(size_t size)
{
    return malloc(size);
}

int main(void)
{
    CHECK(is_even(10000000));
    KEEP(wrapper(2));
}
/* { dg-final { calls-are is_even 5000001 is_odd 5000000 } } */
/* { dg-final { arc-is is_even is_odd 5000000 } } */
/* { dg-final { path-is {is_odd is_even main} live_bytes 1 } } */
/* { dg-final { path-is {wrapper main} live_bytes 2 } } */
/* { dg-final { jq-true {.threads[0].stack_peak_bytes < 1000} } } */
