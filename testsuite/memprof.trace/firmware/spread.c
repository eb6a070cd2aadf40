/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The shortest, the longest and the percentiles of calls of known lengths. lint: GCC only */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
#include "clock.h"

#define MEMPROF_TRACE_BYTES 2048
#define MEMPROF_RAM 8192
#include <memprof/storage.h>

static NOINLINE UNPROBED void untimed(void)
{
    SPEND(10000);
}

NOINLINE void varied(int rounds)
{
    while (rounds-- > 0)
        untimed();
}

int main(void)
{
    for (int call = 0; call < 100; call++)
        varied(1 + call * 37 % 100);
    return 0;
}
/* { dg-final { takes-instructions varied min_seconds 10000 } } */
/* { dg-final { takes-instructions varied p50_seconds 500000 } } */
/* { dg-final { takes-instructions varied p90_seconds 900000 } } */
/* { dg-final { takes-instructions varied p99_seconds 990000 } } */
/* { dg-final { takes-instructions varied max_seconds 1000000 } } */
