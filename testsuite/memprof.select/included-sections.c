/* SPDX-License-Identifier: GPL-3.0-or-later */
/* { dg-do run } */
/* { dg-options "-fplugin-arg-memprof-include-section=.fast*" } */
#include "../memprof.plugin/programs/leak.h"

static void helper(void)
{
    LEAK(1);
}

__attribute__((section(".fast.text"))) static void in_section(void)
{
    helper();
    LEAK(2);
}

int main(void)
{
    in_section();
}
/* { dg-final { path-is {in_section} live_bytes 3 } } */
