/* SPDX-License-Identifier: GPL-3.0-or-later */
/* lint: GCC only */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
#include "clock.h"

#define MEMPROF_TRACE_BYTES 512
#define MEMPROF_TRACE_STREAM 1
#include <memprof/storage.h>

NOINLINE void brief(void)
{
    SPEND(1000);
}

NOINLINE void lengthy(void)
{
    SPEND(20000);
    brief();
}

NOINLINE void descend(int levels)
{
    SPEND(900);
    if (levels > 1)
        descend(levels - 1);
    else
        lengthy();
    KEEP(0);
}

int main(void)
{
    for (int i = 0; i < 100; i++) {
        for (int delay = i * i * i % 101; delay > 0; delay--) /* calls start anywhere in a tick */
            KEEP(delay);
        lengthy();
    }
    descend(20);
    return 0;
}
/* { dg-final { timed-calls-are brief 101 lengthy 101 descend 20 main 1 } } */
/* { dg-final { takes-instructions brief self_seconds 101000 } } */
/* { dg-final { takes-instructions lengthy self_seconds 2020000 } } */
/* { dg-final { takes-instructions lengthy total_seconds 2121000 } } */
/* { dg-final { takes-instructions lengthy max_seconds 21000 } } */
/* { dg-final { lies-within descend main } } */
