/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Calls, an allocation, a marker and a switch of fibers, on one timeline. */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
/* { dg-env MEMPROF_RECORD=events } */
#include "wait.h"

#include <memprof.h>
#include <stdlib.h>

NOINLINE void allocates(void)
{
    wait_ms(5);
    KEEP(malloc(1000000));
    wait_ms(5);
}

NOINLINE void elsewhere(void)
{
    wait_ms(2);
    memprof_mark("here");
    wait_ms(2);
}

NOINLINE void yields(void)
{
    static const char task;
    memprof_task_create(&task, "other");
    memprof_task_switch(&task);
    wait_ms(1);
    elsewhere();
    wait_ms(1);
    memprof_task_switch(NULL);
}

int main(void)
{
    allocates();
    yields();
    return 0;
}
/* { dg-final { timeline-shows {call("allocates") as $call | first(.[] | select(.args.bytes >= 1e6)) | within($call)} } } */
/* { dg-final { timeline-shows {call("elsewhere") as $call | .[] | select(.name == "here") | within($call) and .tid == $call.tid} } } */
/* { dg-final { timeline-shows {call("(switched out)") as $away | call("elsewhere") | within($away) and .tid != $away.tid} } } */
/* { dg-final { timeline-shows {call("yields") as $call | call("(switched out)") | within($call) and .tid == $call.tid} } } */
