/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Three functions with 70, 20 and 10 parts of the work, known by line. */
/* { dg-do run } */
/* { dg-variants {-O0 {-O2 -static}} } */
#include "spin.h"

static NOINLINE void most(void)
{
    SPIN(840);
}

static inline __attribute__((always_inline)) void inlined(void)
{
    SPIN(240);
}

static NOINLINE void least(void)
{
    SPIN(120);
}

int main(void)
{
    most();
    inlined();
    least();
}

/* { dg-final { path-share-is {most:9 main:24} 70 } } */
/* { dg-final { path-share-is {inlined:14 main:25} 20 } } */
/* { dg-final { time-share-is self least 10; time-share-is total main 100 } } */
/* { dg-final { seconds-are 1.2 0.06 } } */
/* { dg-final { scan-report {Time: \d+.*\n.*\n.*%.* 1  most\n} } } */
/* { dg-final { scan-report {most +split.c:9} --view lines --by time } } */
