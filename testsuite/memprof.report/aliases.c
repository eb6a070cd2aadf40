/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Aliases are one function; static functions of one name in two files are two. */
/* { dg-do run } */
/* { dg-additional-sources {parts/aliased.c} } */
#include <check.h>

void alias(void);
void (*volatile pointer)(void) = alias;

NOINLINE static void helper(void)
{
    KEEP(1);
}

int main(void)
{
    pointer();
    alias();
    helper();
    return 0;
}
/* { dg-final { calls-are real 2; no-function alias } } */
/* { dg-final { arc-is main real 2 } } */
/* { dg-final { jq-is {[.functions[] | select(.name == "helper").calls] | sort} {[1,2]} } } */
