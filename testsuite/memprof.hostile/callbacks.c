/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Code that libc calls back keeps the frames that called libc. */
/* { dg-do run } */
#include "hostile.h"

#include <stdio.h>

static int comparisons;

static int compare(const void *left, const void *right)
{
    comparisons++;
    LEAK(1);
    return *(const int *)left - *(const int *)right;
}

static void once(void)
{
    LEAK(20);
}

static void at_end(void)
{
    LEAK(30);
}

NOINLINE static void sort(void)
{
    int numbers[100];
    for (int i = 0; i < 100; i++)
        numbers[i] = i * 37 % 100;
    qsort(numbers, 100, sizeof *numbers, compare);
}

int main(void)
{
    static pthread_once_t control = PTHREAD_ONCE_INIT;
    sort();
    pthread_once(&control, once);
    atexit(at_end);
    printf("%d", comparisons);
    return 0;
}

/* { dg-final { path-is "compare [if-unwound qsort] sort main" allocations $::case(output) } } */
/* { dg-final { arc-is qsort compare $::case(output) } } */
/* { dg-final { path-is "once [if-unwound pthread_once] main" live_bytes 20 } } */
/* { dg-final { path-is at_end live_bytes 30 } } */
