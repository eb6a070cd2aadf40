/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
#include "check.h"

/* On ARMv4T, GCC makes no tail call to a public function that it has yet to compile. */
static int odd(int n);

static NOINLINE int even(int n)
{
    return n == 0 ? 1 : odd(n - 1);
}

static NOINLINE int odd(int n)
{
    return n == 0 ? 0 : even(n - 1);
}

int main(void)
{
    CHECK(even(200000));
    return 0;
}
/* { dg-final { timed-calls-are even 100001 odd 100000 } } */
/* { dg-final { jq-true {.threads[0].stack_peak_bytes < 1000} } } */
