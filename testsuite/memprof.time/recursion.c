/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recursion counts once. A stack too deep to keep is folded, and its times stay right. */
/* { dg-do run } */
/* { dg-require native } */
#include "spin.h"

static NOINLINE void bottom(void)
{
    SPIN(200);
}

static NOINLINE void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        bottom();
    __asm__ volatile("");
}

int main(void)
{
    descend(10);
    descend(70000);
}

/* { dg-final { program-share-is descend 100 5; program-share-is main 100 5 } } */
/* { dg-final { jq-true {.functions[] | select(.name == "descend").total_seconds >= 0.95 * 0.4} } } */
/* { dg-final { jq-true {[.time_paths[] | select(.frames[0].function == "bottom").frames | length] | max == 13} } } */
