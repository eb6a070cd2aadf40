/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Function numbers of more than a byte, in events and in the callers that start a block. */
/* { dg-do run } */
/* { dg-options -fplugin-arg-memprof-mode=trace-all } */
/* { dg-env MEMPROF_TRACE_MB=1 } */
#include "check.h"

#define FOUR(make, name) make(name##0) make(name##1) make(name##2) make(name##3)
#define SIXTEEN(make, name)                                                                        \
    FOUR(make, name##0) FOUR(make, name##1) FOUR(make, name##2) FOUR(make, name##3)
#define SIXTY_FOUR(make, name)                                                                     \
    SIXTEEN(make, name##0) SIXTEEN(make, name##1) SIXTEEN(make, name##2) SIXTEEN(make, name##3)
#define ALL(make) SIXTY_FOUR(make, a) SIXTY_FOUR(make, b) SIXTY_FOUR(make, c)

#define DEFINE(name)                                                                               \
    static NOINLINE void name(void) {}
#define CALL(name) name();

ALL(DEFINE)

static NOINLINE void call_all(void)
{
    ALL(CALL)
}

static NOINLINE void step(void) {}

static NOINLINE void fill_ring(void)
{
    for (int i = 0; i < 300000; i++)
        step();
    call_all();
}

int main(void)
{
    call_all();
    fill_ring();
    return 0;
}
/* { dg-final { timed-calls-are a000 1 c333 1 call_all 1 fill_ring 0 } } */
/* { dg-final { jq-is {[.functions[] | select(.traced.calls == 1)] | length} 193 } } */
/* { dg-final { lies-within step fill_ring } } */
