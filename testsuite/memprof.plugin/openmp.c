/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-require native } */
/* { dg-options -fopenmp } */
#include "programs/leak.h"

NOINLINE static int work(int item)
{
    LEAK(1);
    return item;
}

int main(void)
{
    int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(3)
    for (int item = 0; item < 100; item++)
        sum += work(item);
    CHECK(sum == 4950);
}
/* { dg-final { calls-are work 100 main 1 } } */
/* { dg-final { path-is {work ...} allocations 100 } } */
/* { dg-final { jq-is {[.paths[].frames | select(.[0].function == "work") | map(.function)] | unique} {[["work","main"]]} } } */
