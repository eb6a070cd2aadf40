/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A handler that interrupts a pool is no wrapper nested in it. */
/* { dg-do run } */
#include "hostile.h"

#include <memprof.h>
#include <signal.h>

static char pool[64];
static volatile size_t used;

MEMPROF_ALLOC(1) NOINLINE static void *take(size_t size, int signal)
{
    void *block = pool + used;
    used += size;
    if (signal)
        raise(signal);
    return block;
}

static void handler(int signal)
{
    (void)signal;
    KEEP(take(16, 0));
}

int main(void)
{
    signal(SIGUSR1, handler);
    KEEP(take(8, SIGUSR1));
    return 0;
}

/* { dg-final { jq-is {[.paths[] | select(.heap != "system") | .live_bytes] | sort} {[8,16]} } } */
/* { dg-final { jq-is {[.heaps[] | select(has("lost_bytes")).name]} {["system"]} } } */
