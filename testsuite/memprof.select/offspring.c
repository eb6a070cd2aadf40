/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A name that is excluded takes with it all that GCC makes of the function. */
/* { dg-do run } */
/* { dg-options "-fopenmp -fipa-cp-clone -fplugin-arg-memprof-exclude=cloned -fplugin-arg-memprof-exclude=split -fplugin-arg-memprof-exclude=outer -fplugin-arg-memprof-exclude=parallel" } */
#include "../memprof.plugin/programs/leak.h"

static volatile int wanted = 1;

__attribute__((noinline)) static void cloned(size_t size, int unused)
{
    (void)unused;
    LEAK(size);
}

static void split(int condition)
{
    if (__builtin_expect(!condition, 1))
        return;
    LEAK(4);
    LEAK(4);
    LEAK(4);
    LEAK(4);
}

#ifndef __clang__
static void outer(void)
{
    NOINLINE void nested(void)
    {
        LEAK(32);
    }
    nested();
}
#else
static void outer(void) {}
#endif

static void parallel(void)
{
#pragma omp parallel num_threads(1)
    LEAK(64);
}

int main(void)
{
    cloned(1, 0);
    cloned(1, 1);
    split(wanted);
    split(!wanted);
    split(!wanted);
    outer();
    parallel();
}
/* { dg-final { path-is {main:46} live_bytes 1 } } */
/* { dg-final { path-is {main:48} live_bytes 16 } } */
/* { dg-final { path-is {main:51} live_bytes 32 } } */
/* { dg-final { jq-is {[.paths[].frames[].function] | unique} {["main"]} } } */
/* { dg-final { jq-is {[.functions[] | select(.calls > 0).name | select(test("^(cloned|split|outer|nested|parallel)"))]} {[]} } } */
