/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Arcs that collide in a small table, and move when they were called only once,
   keep their counts. So do many callees of one site. */
/* { dg-do run } */
/* { dg-variants {{-Os -DMEMPROF_RAM=4096} {-O2 -DMEMPROF_RAM=4096 -DMEMPROF_KEEP_EVENTS=0}} } */
#include "heap.h"

#include <memprof/storage.h>

#define CALLEE(name)                                                                               \
    NOINLINE void name(void)                                                                       \
    {                                                                                              \
        KEEP(0);                                                                                   \
    }
CALLEE(once)
CALLEE(often)
CALLEE(first)
CALLEE(second)
CALLEE(third)

/* The gaps make the sites wrap around the table. */
#define GAP __extension__({ __asm__ volatile("nop\nnop\nnop\nnop\nnop\nnop"); })
#define CALL(name) (name(), GAP, GAP)
#define SIX_TIMES(name) (CALL(name), CALL(name), CALL(name), CALL(name), CALL(name), CALL(name))

int main(void)
{
    static void (*const volatile callees[])(void) = {first, second, third};
    SIX_TIMES(once), SIX_TIMES(once), SIX_TIMES(once), SIX_TIMES(once);
    for (volatile int round = 0; round < 9; round++) {
        SIX_TIMES(often), SIX_TIMES(often);
        callees[round % 3]();
    }
    return 0;
}

/* { dg-final { calls-are main 1 once 24 often 108 first 3 second 3 third 3 } } */
