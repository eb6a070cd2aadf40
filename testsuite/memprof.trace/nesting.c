/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls that a range cuts to one start and one length are exported with the caller first. */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
/* { dg-env MEMPROF_RECORD=events } */
#include "wait.h"

#include <memprof.h>

NOINLINE void inner(void)
{
    wait_ms(1);
    memprof_mark("first");
    wait_ms(1);
    memprof_mark("second");
    wait_ms(1);
}

NOINLINE void outer(void)
{
    inner();
    KEEP(0);
}

NOINLINE void later(void)
{
    wait_ms(1);
    memprof_mark("third");
}

int main(void)
{
    outer();
    later();
    return 0;
}
/* { dg-final { calls-begin-in-order {main outer inner later} } } */
/* { dg-final { calls-begin-in-order {main outer inner later} --from first --until third } } */
/* { dg-final { calls-begin-in-order {main outer inner} --from first --until second } } */
