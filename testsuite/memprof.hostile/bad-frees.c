/* SPDX-License-Identifier: GPL-3.0-or-later */
/* libc ends the program at a bad free; by then it is on record, and in no total. */
/* { dg-do run } */
/* { dg-require glibc } */
/* { dg-variants {{-O2 TWICE=1} {-O2 -static} {-O2 TWICE=1 MEMPROF_RECORD=events}} } */
/* { dg-exit-status 134 } */
#include "hostile.h"

NOINLINE static void release(void *block)
{
    CALL(free(block));
}

int main(void)
{
    char *kept = calloc(1, 100), *freed = malloc(20);
    release(freed);
    release(getenv("TWICE") ? freed : kept + 32);
    return 0;
}

/* { dg-final { complete-is false; path-is main allocations 2 frees 1 live_bytes 100 } } */
/* { dg-final { jq-is {[.faults[] | .count, .frames[].function]} {[1,"release","main"]} } } */
/* { dg-final { jq-is {.faults[0].kind} [expr {"TWICE=1" in $::case(environment) ? "double_free" : "unknown_free"}] } } */
