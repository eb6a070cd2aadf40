/* SPDX-License-Identifier: GPL-3.0-or-later */
/* More sites than portable probes check inline. */
/* { dg-do run } */
/* { dg-variants -O2 } */
#include "programs/leak.h"

#define FIVE_TIMES(statement) statement, statement, statement, statement, statement

static void target(void)
{
    LEAK(1);
}
static void (*volatile pointer)(void) = target;

int main(void)
{
    for (volatile int round = 0; round < 20; round++)
        FIVE_TIMES(FIVE_TIMES(FIVE_TIMES(pointer())));
}
/* { dg-final { arc-is main target 2500 } } */
/* { dg-final { path-is {target main} live_bytes 2500 } } */
