/* SPDX-License-Identifier: GPL-3.0-or-later */
/* lint: GCC only */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
#include "clock.h"

#include <memprof.h>

#define MEMPROF_TRACE_BYTES 2048
#define MEMPROF_RAM 8192
#include <memprof/storage.h>

static const char other_task;

NOINLINE void tick(void)
{
    SPEND(20000);
}

static NOINLINE UNPROBED void untimed(void)
{
    SPEND(10000);
}

NOINLINE void interrupted(void)
{
    for (int i = 0; i < 10; i++)
        untimed();
}

NOINLINE void spend(void)
{
    SPEND(20000);
}

NOINLINE void elsewhere(void)
{
    spend();
}

NOINLINE void yields(void)
{
    memprof_task_switch(&other_task);
    elsewhere();
    memprof_task_switch(NULL);
}

int main(void)
{
    board_timer(tick, 4 * BOARD_TICKS_IN_10000_INSTRUCTIONS);
    interrupted();
    board_timer(NULL, 0);
    memprof_task_create(&other_task, "other");
    yields();
    return 0;
}
/* { dg-final { jq-true "[traced tick calls] >= 2" } } */
/* { dg-final { takes-instructions interrupted total_seconds 100000 } } */
/* { dg-final { takes-instructions elsewhere total_seconds 20000 } } */
/* { dg-final { jq-true "[traced yields total_seconds] < 2e-6" } } */
/* { dg-final { timeline-shows {call("yields") as $call | call("elsewhere") as $other | any(.[]; .name == "(switched out)" and .tid == $call.tid and (.end = .ts + .dur | . as $away | within($call) and ($other | within($away))))} } } */
