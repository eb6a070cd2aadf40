/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function that made a tail call is on the path to the peak, but takes no stack. */
/* { dg-do run } */
/* { dg-require linux } */
/* { dg-variants {-O2} } */
#include "check.h"

static NOINLINE int deep(int index)
{
    volatile char bytes[20000];
    bytes[index] = 1;
    return bytes[index];
}

static NOINLINE int taken(int index)
{
    return deep(index + 1);
}

static NOINLINE int passed_over(int index)
{
    return deep(index + 2);
}

static NOINLINE int choose(int index)
{
    return index > 5 ? passed_over(index) : taken(index + 1);
}

int main(void)
{
    int (*volatile start)(int) = choose;
    CHECK(start(1) == 1);
    return 0;
}

/* { dg-final { jq-is {.threads[0].stack_peak_frames | map(.function) | .[index("deep"):index("main") + 1]} {["deep","taken","choose","main"]} } } */
/* { dg-final { jq-is {[.threads[0].stack_peak_frames[] | select(.function | IN("taken", "choose")).bytes]} {[0,0]} } } */
