/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel's own library has no file, which the report must not ask for. */
/* { dg-do run } */
/* { dg-variants {-O2 {-O2 -static}} } */
#include "spin.h"

static NOINLINE void read_clock(void)
{
    struct timespec now;
    FOR_MILLISECONDS(100) clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void)
{
    read_clock();
}

/* { dg-final { jq-true {.functions[] | select(.name == "read_clock").total_seconds > 0.05} } } */
/* { dg-final { jq-is .notes {[]} } } */
